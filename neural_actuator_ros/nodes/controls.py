"""The controls of an arm in ROS: the services and actions of its nodes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from neural_actuator_ros.action import Weigh
from neural_actuator_ros.behaviours.weigh import Weight
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.controls import Progress
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import Client
from neural_actuator_ros.srv import SetScene

_PATIENCE = 30.0  # s
_STOP_TIME = 1.5  # s
_HEARTBEAT = 0.2  # s
_DIAGNOSTICS_LAG = 3.0  # s
_NO_ANSWER = "The arm's nodes do not answer. See whether they are running."


class RemoteControls:
    def __init__(self, client: Client) -> None:
        self._client, node = client, client.node
        # A node of its own, so that a stop is confirmed whatever the client's thread is doing.
        stopper = Node(
            f"{node.get_name()}_stop",
            namespace=node.get_namespace(),
            start_parameter_services=False,
        )
        self._stop = stopper.create_client(SetBool, "hardware/stop")
        self._stop_executor, self._stopping = SingleThreadedExecutor(), threading.Lock()
        self._stop_executor.add_node(stopper)
        self._attendance = topics.ATTENDANCE.publisher(node)
        self._guide = node.create_client(SetBool, "hardware/guide")
        self._scene = node.create_client(SetScene, "hardware/set_scene")
        self._zero = node.create_client(Trigger, "estimator/zero")
        self._weigh = ActionClient(node, Weigh, "hardware/weigh")
        client.wait(self._stop.service_is_ready, _PATIENCE)

    def stop(self) -> None:
        if not self._set_stopped(True):
            raise InputError(f"The stop is NOT confirmed: cut the arm's power. {_NO_ANSWER}")

    def clear_stop(self) -> None:
        if not self._set_stopped(False):
            raise InputError(_NO_ANSWER)

    def tare(self) -> None:
        self._call(self._zero)

    def weigh(self, progress: Progress) -> Weight:
        with self._attending():
            return self._weighed(progress)

    def guide(self, progress: Progress) -> str:
        with self._attending():
            return self._guided(progress)

    def arrange(self, thing: str) -> None:
        self._call(self._scene, things=thing)

    @contextmanager
    def _attending(self) -> Iterator[None]:
        """Have the hardware node end the block's motion if this process is killed or hangs."""

        def beat() -> None:
            self._attendance.publish(Bool(data=True))

        if not self._client.wait(self._attendance.get_subscription_count, _STOP_TIME):
            raise InputError(_NO_ANSWER)
        beat()
        timer = self._client.node.create_timer(_HEARTBEAT, beat)
        try:
            yield
        finally:
            self._client.node.destroy_timer(timer)
            self._attendance.publish(Bool(data=False))

    def _set_stopped(self, stopped: bool) -> bool:
        """Return whether the hardware node has confirmed it in time."""
        with self._stopping:
            answer = self._stop.call_async(SetBool.Request(data=stopped))
            self._stop_executor.spin_until_future_complete(answer, _STOP_TIME)
            return bool(answer.done() and answer.result().success)

    def _weighed(self, progress: Progress) -> Weight:
        if not self._weigh.server_is_ready():
            raise InputError(_NO_ANSWER)
        goal = self._answer(self._weigh.send_goal_async(Weigh.Goal()))
        ending = goal.get_result_async()
        try:
            while not ending.done():
                self._client.spin()
                progress()
        except BaseException:
            self._answer(goal.cancel_goal_async())
            raise
        result = ending.result().result
        return Weight(result.success, result.message, result.mass, result.sigma)

    def _guided(self, progress: Progress) -> str:
        client = self._client
        try:
            self._call(self._guide, data=True)
            start = monotonic()
            while True:
                client.spin()
                progress()
                status = client.statuses("hardware").get("commands")
                idle = status and status.values.get("source") == "none"
                if status and idle and monotonic() - start > _DIAGNOSTICS_LAG:
                    return status.message
        finally:
            self._call(self._guide, data=False)

    def _call(self, service: Any, **request: Any) -> None:
        if not service.service_is_ready():
            raise InputError(_NO_ANSWER)
        answer = self._answer(service.call_async(service.srv_type.Request(**request)))
        if not answer.success:
            raise InputError(answer.message)

    def _answer(self, future: Any) -> Any:
        """Wait in spite of a signal, which must not leave a behaviour running."""
        deadline = monotonic() + _PATIENCE
        while not future.done():
            if monotonic() > deadline:
                raise InputError(_NO_ANSWER)
            self._client.spin()
        return future.result()
