"""A command's own node: it listens to a running arm."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message

from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.messages import read_status
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.diagnostics import status_prefix
from neural_actuator_ros.nodes.process import catch_up, ros_context
from neural_actuator_ros.nodes.topics import Topic
from neural_actuator_ros.signals import Interruption

Sink = Callable[[Topic, bytes], None]


class Client:
    """Keeps each topic's newest message as it came, and decodes it only when asked."""

    def __init__(self, node: Node, interruption: Interruption, listen: Sequence[Topic]) -> None:
        self.node, self.interruption = node, interruption
        self.sink: Sink | None = None
        """Gets every message, still serialised."""
        self.counts = dict.fromkeys(listen, 0)
        self._newest: dict[Topic, tuple[float, bytes]] = {}
        self._statuses: dict[str, tuple[float, Status]] = {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        for topic in listen:
            topic.subscribe(node, partial(self._on_message, topic), raw=True)

    @property
    def interrupted(self) -> bool:
        return self.interruption.requested

    def spin(self, timeout: float = 0.05) -> None:
        """Handle one message or request, waiting for it at most `timeout` [s]."""
        self._executor.spin_once(timeout_sec=timeout)

    def wait(self, condition: Callable[[], Any], timeout: float) -> bool:
        """Spin until `condition` holds, and return whether it did before a signal or `timeout`."""
        deadline = time.monotonic() + timeout
        while not (condition() or self.interrupted) and time.monotonic() < deadline:
            self.spin()
        return bool(condition())

    def catch_up(self, topic: Topic) -> None:
        """Handle what is queued on a topic, so that its newest message is of the present."""
        catch_up(self._executor, lambda: self.counts[topic])

    def drain(self) -> None:
        """Take what has arrived from nodes that have ended."""
        deadline, before = time.monotonic() + 10.0, -1
        ours = (topics.TELEMETRY, topics.FORCE_ESTIMATE)
        while (
            total := sum(map(self.counts.__getitem__, ours))
        ) != before and time.monotonic() < deadline:
            before = total
            for _ in range(2 * len(self.counts)):
                self.spin(0.01)

    def raw(self, topic: Topic) -> bytes:
        return self._newest[topic][1]

    def latest(self, topic: Topic, max_age: float = float("inf")) -> Any:
        """Return the topic's newest message, or `None` without one as recent as `max_age` [s]."""
        if topic not in self._newest or self.age(topic) > max_age:
            return None
        return deserialize_message(self.raw(topic), topic.type)

    def age(self, topic: Topic) -> float:
        return time.monotonic() - self._newest.get(topic, (-float("inf"),))[0]

    def statuses(self, node: str, max_age: float = 3.0) -> dict[str, Status]:
        """Return the recent diagnostics of a node in this namespace, by component."""
        prefix, now = status_prefix(self.node, node), time.monotonic()
        return {
            name.removeprefix(prefix): replace(status, name=name.removeprefix(prefix))
            for name, (heard, status) in self._statuses.items()
            if name.startswith(prefix) and now - heard <= max_age
        }

    def _on_message(self, topic: Topic, data: bytes) -> None:
        now = time.monotonic()
        self._newest[topic] = (now, data)
        self.counts[topic] += 1
        if topic is topics.DIAGNOSTICS:
            for status in self.latest(topic).status:
                self._statuses[status.name] = (now, read_status(status))
        if self.sink:
            self.sink(topic, data)


@contextmanager
def open_client(
    name: str, namespace: str, listen: Sequence[Topic], *, use_sim_time: bool = False
) -> Iterator[Client]:
    with ros_context(["--ros-args", "--disable-external-lib-logs"]) as interruption:
        simulated = Parameter("use_sim_time", value=use_sim_time)
        try:
            node = Node(
                name,
                namespace=namespace,
                parameter_overrides=[simulated],
                start_parameter_services=False,
            )
        except InvalidNamespaceException as error:
            raise InputError(
                f"'{namespace}' is no ROS namespace. Use letters, digits, _ and /."
            ) from error
        try:
            yield Client(node, interruption, listen)
        finally:
            node.destroy_node()
