"""How hard a leader presses against the hand, from the force on its follower."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.hardware.force_limit import ForceReport

MAX_DUTY = 0.2
"""Under the 25% at which LeRobot's gripper settings trip, and easy to overpower."""

_DEAD_ZONE = 1.0  # N; the estimate's own error in free motion
_SPRING = 1.0  # duty per radian by which the leader is ahead of the follower
_RISE = 1.0  # duty per second
_LEAST_DUTY = 0.005


class ForceFeedback:
    """Gives the leader a share of the duty that the contact costs the follower.

    An estimate comes late, and a late push against a stiff wall makes a leader bounce. So the push
    is also bounded by a soft spring between the two arms, which knows no delay: it only ever acts
    towards the follower, and ends when the leader is back at the wall.
    """

    def __init__(self, arm: ArmType) -> None:
        self._arm = arm
        self._duty_per_torque = 1 / load_profile(arm).servos.stall_torque
        self._strength = np.zeros(len(arm.joints))

    def duty(self, report: ForceReport | None, share: float, lead: Array, dt: float) -> Array:
        """Return the leader's duties. `lead` is its angles less the follower's [rad]."""
        torque = np.zeros(len(lead))
        if report is not None:
            arm = self._arm.arm_joints
            felt = 1 - _DEAD_ZONE / max(float(np.linalg.norm(report.force)), _DEAD_ZONE)
            torque[arm] = felt * report.external_torque[arm]
            if self._arm.gripper is not None and report.grip_effort > 0:
                torque[self._arm.gripper] = report.grip_effort
        direction = np.sign(torque)
        bounds = (
            share * abs(torque) * self._duty_per_torque,
            -_SPRING * direction * lead,
            self._strength + _RISE * dt,
        )
        self._strength = np.clip(np.min(bounds, axis=0), 0.0, MAX_DUTY)
        return np.where(self._strength >= _LEAST_DUTY, direction * self._strength, 0.0)
