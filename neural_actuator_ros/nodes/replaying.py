"""Plays a recording to the graph in its own time, losing no row at either end."""

import logging

from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.hardware.replay import ReplayArm
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.messages import NANOSECONDS
from neural_actuator_ros.nodes.arm_publisher import ArmPublisher

_log = logging.getLogger(__name__)

_LEAD = 1.0  # s from arm_info to the first row, in which listeners finish subscribing
_MAX_STEP = 0.1  # s of rows in one cycle: after a pause, a burst would overflow the queues


class Replaying:
    """Waits for the listeners, then stamps each row with its own time after `time_origin`."""

    def __init__(
        self,
        arm: ReplayArm,
        loop: ArmLoop,
        description: ArmDescription,
        publisher: ArmPublisher,
        listeners: tuple[str, ...],
    ) -> None:
        self._arm, self._loop, self._description = arm, loop, description
        self._publisher, self._listeners = publisher, listeners
        self._missing = list(listeners)
        self._origin: int | None = None
        self._first = float(arm.trajectory.time[0])
        self._file_time = self._first - _LEAD
        self._offset = 0.0

    @property
    def finished(self) -> bool:
        return self._arm.finished

    def advance(self, time: float, stamp: int) -> None:
        """Publish the rows that are due at the driver's `time` [s], whose stamp is given [ns]."""
        if self._origin is None:
            self._missing = self._publisher.missing_listeners(self._listeners)
            if self._missing:
                return
            self._offset = self._file_time - time
            self._origin = stamp - round(self._file_time * NANOSECONDS)
            self._publisher.describe(self._description, self._arm.trajectory.period, self._origin)
            _log.info("Replaying %s.", self._arm.trajectory.source)
        self._file_time = min(time + self._offset, self._file_time + _MAX_STEP)
        while cycle := self._loop.cycle(self._file_time):
            self._publisher.publish(cycle, self._origin + round(cycle.frame.time * NANOSECONDS))

    def statuses(self, time: float) -> list[Status]:
        if self._file_time >= self._first:
            return self._loop.statuses(self._file_time)
        waiting = f"Waiting for {', '.join(self._missing)} to subscribe to servo_telemetry."
        return [Status("bus", Level.STALE, waiting if self._missing else "Starting the replay.")]
