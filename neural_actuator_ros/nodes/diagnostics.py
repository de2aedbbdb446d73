"""A node's statuses on /diagnostics, as REP 107 lays them out."""

import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.loop.messages import diagnostics_message
from neural_actuator_ros.nodes import topics

_CHECK_PERIOD = 0.25  # s
_PUBLISH_PERIOD = 1.0  # s
_LOG_PAUSE = 30.0  # s before a problem that comes and goes is logged again


class Diagnostics:
    """Publishes once a second and when a level changes, and logs each problem as it begins."""

    def __init__(self, node: Node, hardware_id: str, statuses: Callable[[], list[Status]]) -> None:
        self._node, self._hardware_id, self._statuses = node, hardware_id, statuses
        self._prefix = status_prefix(node, node.get_name())
        self._publisher = topics.DIAGNOSTICS.publisher(node)
        self._levels: dict[str, Level] = {}
        self._quiet_until: dict[tuple[str, Level], float] = {}
        self._due = 0.0
        # On the steady clock, because a simulated one that has stopped is worth reporting too.
        node.create_timer(
            _CHECK_PERIOD, self._update, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _update(self) -> None:
        statuses, now = self._statuses(), time.monotonic()
        changed = [item for item in statuses if item.level != self._levels.get(item.name, Level.OK)]
        if not changed and now < self._due:
            return
        self._due = now + _PUBLISH_PERIOD - _CHECK_PERIOD / 2
        self._levels = {status.name: status.level for status in statuses}
        for status in changed:
            self._log(status, now)
        stamp = self._node.get_clock().now().nanoseconds
        self._publisher.publish(
            diagnostics_message(statuses, self._prefix, self._hardware_id, stamp)
        )

    def _log(self, status: Status, now: float) -> None:
        key = (status.name, status.level)
        if status.level in (Level.WARN, Level.ERROR) and now >= self._quiet_until.get(key, now):
            self._quiet_until[key] = now + _LOG_PAUSE
            self._node.get_logger().warning(f"{status.name}: {status.message}")


def status_prefix(node: Node, name: str) -> str:
    """Return how the statuses of the node `name` in `node`'s namespace begin: "left/name: "."""
    return f"{node.get_namespace()}/{name}: ".lstrip("/")
