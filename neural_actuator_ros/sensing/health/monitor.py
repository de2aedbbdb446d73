"""The health of each motor, gathered from its readings and its mechanics."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.hardware.interface import ServoInfo
from neural_actuator_ros.hardware.servo_watch import ServoWatch
from neural_actuator_ros.sensing.mechanics import Mechanics


class HealthMonitor:
    """Follows the motors of one arm."""

    def __init__(self, arm: ArmType, profile: Profile) -> None:
        self._names = arm.joint_names
        self._watches = [ServoWatch(i, ServoInfo(), arm.servo) for i in range(len(arm.joints))]
        self._motor = np.full(len(arm.joints), np.nan)
        self.condition = np.full(len(arm.joints), np.nan)

    def watch(self, frame: Frame) -> None:
        """Take any frame, even one that gives no estimate."""
        if len(frame.position) == len(self._watches):
            for watch in self._watches:
                watch.update(frame)

    def update(self, frame: Frame, mechanics: Mechanics) -> None:
        """Take a frame that passed its checks."""
        self._motor = mechanics.motor

    def interrupt(self) -> None:
        """Mark that the next frame does not follow on from the last."""
        self._motor = np.full(len(self._names), np.nan)

    def statuses(self) -> list[Status]:
        return [
            Status.of(name, watch.findings(), {**watch.values(), "load [N·m]": f"{motor:.2f}"})
            for name, watch, motor in zip(self._names, self._watches, self._motor, strict=True)
        ]
