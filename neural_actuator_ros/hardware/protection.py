"""What stands between a target and a servo: the force limit, stall guards and jaw guard."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.hardware.force_limit import ForceLimit, ForceReport
from neural_actuator_ros.hardware.goal_ramp import GoalRamp
from neural_actuator_ros.hardware.jaw_guard import JawGuard
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.hardware.stall_guard import StallGuard

_HOLDING_SHARE = 0.6  # of stall_duty


class Protection:
    """The guards of one arm."""

    def __init__(self, arm: ArmType, settings: DriverSettings) -> None:
        self.force_limit, self._gripper = ForceLimit(), arm.gripper
        self.guards, self.jaw = [StallGuard() for _ in arm.joints], JawGuard(arm)
        self.configure(settings)

    def configure(self, settings: DriverSettings) -> None:
        self._guards_stalls = settings.stall_protection
        self.force_limit.force = settings.force_limit
        self.jaw.grip_duty, self.jaw.caps = settings.grip_duty, settings.stall_protection
        for guard in self.guards:
            guard.stall_duty = settings.stall_duty
            guard.holding_duty = settings.stall_duty * _HOLDING_SHARE
            if not self._guards_stalls:
                guard.reset()

    def target(
        self, ramp: GoalRamp, frame: Frame, report: ForceReport | None, hot: list[bool], dt: float
    ) -> Array:
        """Return what the ramp may follow now. A joint that was held back restarts gently."""
        target = self._unstalled(ramp, frame, hot, dt)
        if self._gripper is not None:
            target[-1] = self.jaw.limit(ramp, frame, hot[-1], dt)
        # Last, because a stall guard must see the whole way to the target, and not a slowed step.
        return self.force_limit.limit(ramp, target, frame, report, dt)

    def _unstalled(self, ramp: GoalRamp, frame: Frame, hot: list[bool], dt: float) -> Array:
        target = ramp.target.copy()
        if not self._guards_stalls or frame.duty is None:
            return target
        states = np.array([frame.position, frame.duty, ramp.goal, target]).T.tolist()
        for index, guard in enumerate(self.guards[: self._gripper]):
            position, duty, goal, wanted = states[index]
            was_stalled = guard.stalled
            target[index] = guard.limit(dt, position, duty, goal, wanted, hot[index])
            if guard.stalled:
                ramp.caught_up[index] = True  # Backing off must not dawdle.
            elif was_stalled and (wanted - goal) * (goal - position) > 0:
                ramp.caught_up[index] = False
        return target
