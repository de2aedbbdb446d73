"""A smooth move to joint angles."""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.motion import Motion, Tracking, softness
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.sensing.estimate import Estimate

_LEAST_TIME = 0.4  # s, so that a short move starts gently too
_STILL, _STILL_TIME, _SETTLING_TIME = 0.004, 0.15, 2.0  # rad, s and s
_TOLERANCE = 0.1  # rad; a soft position loop sags by a few degrees


class Move(Behaviour):
    """Moves all joints together to `target` [rad], the fastest at up to `speed` [rad/s].

    A NaN leaves its joint alone. The gripper may stop short, as it does on an object.
    """

    def __init__(
        self, arm: ArmType, target: Array, speed: float, limits: tuple[Array, Array]
    ) -> None:
        for name, angle, lower, upper in zip(arm.joint_names, target, *limits, strict=True):
            if angle < lower or angle > upper:
                raise MotionRefused(
                    f"{name} cannot turn to {angle:.3f}. "
                    f"Give an angle from {lower:.3f} to {upper:.3f}, in radians."
                )
        self._arm, self._target, self._speed = arm, target, speed
        self._tracking: Tracking | None = None
        self._rest, self._rest_time, self._deadline = np.full(len(target), np.nan), 0.0, math.inf

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        idle = np.isnan(self._target)
        if self._tracking is None:
            start = frame.position if frame.goal is None else frame.goal
            end = np.where(idle, start, self._target)
            duration = max(math.pi / 2 * float(abs(end - start).max()) / self._speed, _LEAST_TIME)
            motion = Motion((0.0, duration), np.array([start, end]), ("move", "move"))
            self._tracking = Tracking(self._arm, motion, self._arm.arm_joints)
        result = self._tracking.step(frame, estimate)
        if isinstance(result, Outcome):
            return self._settle(frame) if result.ok else result
        return np.where(idle, np.nan, result)

    def _settle(self, frame: Frame) -> Array | Outcome:
        self._deadline = min(self._deadline, frame.time + _SETTLING_TIME)
        if not abs(frame.position - self._rest).max() < _STILL:
            self._rest, self._rest_time = frame.position, frame.time
        if frame.time < min(self._rest_time + _STILL_TIME, self._deadline):
            return self._target
        error = np.nan_to_num(abs(self._target - frame.position))[self._arm.arm_joints]
        if error.max() < _TOLERANCE * np.max(softness(frame)):
            return Outcome(True, "Arrived.")
        return Outcome(
            False,
            f"{self._arm.joint_names[int(error.argmax())]} stands {math.degrees(error.max()):.0f}° "
            "from its target. Clear the arm's way, or lighten its load.",
        )
