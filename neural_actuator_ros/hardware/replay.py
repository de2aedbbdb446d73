"""A recording behind the `Backend` interface."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.backend import ArmDescription, Backend, Reading


class ReplayArm(Backend):
    """Gives every row once, with its own time and label, as soon as that time has come."""

    takes_goals = False

    def __init__(self, trajectory: Trajectory) -> None:
        if not len(trajectory) or not np.isfinite(trajectory.time).all():
            raise InputError(f"{trajectory.source} lacks timestamps, so it cannot be replayed.")
        self.arm_type = trajectory.arm
        self.trajectory = trajectory
        self._rewind()

    @property
    def finished(self) -> bool:
        return self._row == len(self.trajectory)

    def connect(self) -> ArmDescription:
        self._rewind()
        gains, identity = self.trajectory.p_gain, self.trajectory.identity
        if gains is None:
            return ArmDescription("replay", identity=identity)
        named = zip(self.arm_type.joint_names, gains.tolist(), strict=True)
        servos = {name: ServoInfo(p_gain=gain) for name, gain in named}
        return ArmDescription("replay", servos, identity=identity)

    def read(self, time: float) -> Reading | None:
        """Return the next row if it is due at `time`, on the recording's own clock [s]."""
        row, labels = self._row, self.trajectory.force
        if self.finished or self.trajectory.time[row] > time:
            return None
        self._row += 1
        return Reading(next(self._frames), None if labels is None else labels[row])

    def write(self, goal: Array) -> None:
        raise InputError("A recording cannot be moved. Use a simulated or a serial arm.")

    def set_torque(self, enabled: bool) -> None:
        raise InputError("A recording has no torque to switch. Use a simulated or a serial arm.")

    def _rewind(self) -> None:
        self._frames, self._row = self.trajectory.frames(), 0
