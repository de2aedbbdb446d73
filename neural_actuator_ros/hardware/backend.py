"""What the driver needs from an arm, be it serial, simulated or replayed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.errors import InputError


@dataclass(frozen=True)
class ArmDescription:
    """What `arm_info` publishes: the source, and one `ServoInfo` a joint by name."""

    hardware: str
    servos: Mapping[str, ServoInfo] = field(default_factory=dict)
    calibration: str = ""
    identity: str = ""

    def values(self, arm: ArmType, name: str) -> Array:
        """Return one field of `ServoInfo` for each joint."""
        servos = (self.servos.get(joint, ServoInfo()) for joint in arm.joint_names)
        return np.array([getattr(servo, name) for servo in servos])

    def limits(self, arm: ArmType) -> tuple[Array, Array]:
        """Return the least and the greatest angles that both type and servos allow [rad]."""
        lower, upper = self.values(arm, "lower"), self.values(arm, "upper")
        return np.fmax(arm.lower, lower), np.fmin(arm.upper, upper)


@dataclass(frozen=True)
class Reading:
    """One cycle's telemetry, with the true force in base axes [N] where the source knows it."""

    frame: Frame
    force_label: Array | None = None


class Backend(ABC):
    """A source of telemetry that takes goals."""

    arm_type: ArmType
    takes_goals = True
    """False for a recording, whose frames the driver passes on untouched."""

    @abstractmethod
    def connect(self) -> ArmDescription:
        """Open the arm without moving it, or raise `InputError`."""

    @abstractmethod
    def read(self, time: float) -> Reading | None:
        """Return the telemetry at `time` [s], or `None` if this cycle has nothing fresh."""

    @abstractmethod
    def write(self, goal: Array) -> None:
        """Send one goal a joint [rad]."""

    @abstractmethod
    def set_torque(self, enabled: bool) -> None:
        """Power the servos at the pose they are in, or let them go limp."""

    def push(self, duty: Array) -> None:  # noqa: B027 (only a leader with motors can)
        """As a leader, press against the hand with these duties. Zero leaves a joint limp."""

    def script(self) -> Array | None:
        """Return goals [rad] for the driver to follow until somebody else commands the arm."""
        return None

    def unload(self) -> None:  # noqa: B027 (only a simulated arm has any)
        """End the script's pushes, loads and faults, for good."""

    def arrange(self, things: str) -> None:
        """Put things around a simulated arm, as in "wall x 0.3, object 0.02"."""
        raise InputError("Only a simulated arm has a scene.")

    def statuses(self) -> list[Status]:
        """Return what only this kind of arm knows: entries named "bus" or after a joint."""
        return []

    def close(self) -> None:  # noqa: B027 (most arms hold nothing to release)
        """Release the connection and leave the servos as they are."""
