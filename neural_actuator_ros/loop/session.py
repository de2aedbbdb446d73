"""A running arm as the commands see it, be its loop in this process or in a ROS node."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.errors import InputError, TelemetryLost
from neural_actuator_ros.hardware.causes import by_cause
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.recordings.bags.writer import BagWriter

FRESH = 0.5
"""The age up to which a frame or an estimate shows the present [s]."""
SILENCE = 2.0
"""The time without a frame after which the telemetry has stopped [s]."""
SILENT = "The arm's telemetry has stopped. Check its cable and its power."


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What there is to show. `cycle` has the newest frame, and a fresh estimate if any."""

    title: str
    names: Sequence[str]
    cycle: Cycle


class Session(ABC):
    """Use it from one thread, which calls `spin` whenever it waits.

    Attributes:
        limits: The least and the greatest angle of each joint [rad].
    """

    arm: ArmType
    limits: tuple[Array, Array]

    @abstractmethod
    def spin(self) -> None:
        """Wait a moment. Raises what a recording has failed with."""

    @abstractmethod
    def silence(self) -> float:
        """Return the time since the last frame [s]."""

    @abstractmethod
    def snapshot(self) -> Snapshot | None:
        """Return the present state, or `None` before the first frame."""

    @abstractmethod
    def statuses(self, part: str) -> Mapping[str, Status]:
        """Return the diagnostics of "hardware" or "estimator", by component."""

    @abstractmethod
    def enable(self) -> None:
        """Switch torque on, as after a power cut."""

    @abstractmethod
    def perform(self, behaviour: Behaviour, progress: Callable[[], None]) -> Outcome:
        """Run a behaviour, calling `progress` meanwhile. An error there cancels it."""

    @abstractmethod
    def recording(self, bag: BagWriter) -> AbstractContextManager[None]:
        """Record during the block."""

    @abstractmethod
    def set_label(self, force: Array) -> None:
        """Label the frames that are recorded from now on with this force [N, base axes]."""

    def problems(self) -> list[Status]:
        parts = map(self.statuses, ("hardware", "estimator"))
        return [status for part in parts for status in part.values() if status.level]

    def causes(self, joints: Sequence[str]) -> list[Status]:
        """Return the problems for people to read: one for each cause."""
        return by_cause(self.problems(), joints)

    def catch_up(self) -> None:  # noqa: B027 (only ROS has a queue)
        """Take in the frames that are waiting."""

    def offer(self, name: str, action: Callable[[bool], None]) -> None:  # noqa: B027
        """Let other programs call an action, where there is a way to."""

    def take_over(self) -> None:
        """Get ready to `perform`, or raise `InputError`."""
        self.enable()

    def try_to_enable(self) -> str:
        """Switch torque on, and return what to tell the user who asked for it."""
        try:
            self.enable()
        except InputError as error:
            return str(error)
        return "Torque is switched on."

    def frame(self) -> Frame:
        """Return the present frame, or raise `TelemetryLost`."""
        if self.silence() > FRESH or (snapshot := self.snapshot()) is None:
            raise TelemetryLost(SILENT)
        return snapshot.cycle.frame
