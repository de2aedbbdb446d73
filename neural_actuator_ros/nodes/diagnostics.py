"""A node's statuses on /diagnostics, as REP 107 lays them out."""

import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.loop.messages import diagnostics_message
from neural_actuator_ros.loop.news import News
from neural_actuator_ros.nodes import topics

_CHECK_PERIOD = 0.25  # s
_PUBLISH_PERIOD = 1.0  # s


class Diagnostics:
    """Publishes once a second and when a level changes, and logs each problem as it begins."""

    def __init__(self, node: Node, hardware_id: str, statuses: Callable[[], list[Status]]) -> None:
        self._node, self._hardware_id, self._statuses = node, hardware_id, statuses
        self._prefix = status_prefix(node, node.get_name())
        self._publisher = topics.DIAGNOSTICS.publisher(node)
        self._levels: dict[str, Level] = {}
        self._news = News()
        self._due = 0.0
        # On the steady clock, because a simulated one that has stopped is worth reporting too.
        node.create_timer(
            _CHECK_PERIOD, self._update, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _update(self) -> None:
        statuses, now = self._statuses(), time.monotonic()
        changed = any(item.level != self._levels.get(item.name, Level.OK) for item in statuses)
        if not changed and now < self._due:
            return
        self._due = now + _PUBLISH_PERIOD - _CHECK_PERIOD / 2
        self._levels = {status.name: status.level for status in statuses}
        for status in self._news.among(statuses):
            self._node.get_logger().warning(f"{status.name}: {status.message}")
        stamp = self._node.get_clock().now().nanoseconds
        self._publisher.publish(
            diagnostics_message(statuses, self._prefix, self._hardware_id, stamp)
        )


def status_prefix(node: Node, name: str) -> str:
    """Return how the statuses of the node `name` in `node`'s namespace begin: "left/name: "."""
    return f"{node.get_namespace()}/{name}: ".lstrip("/")
