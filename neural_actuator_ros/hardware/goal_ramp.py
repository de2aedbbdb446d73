"""Moves goals towards targets within the joint limits and the speed limit."""

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.hardware.settings import DriverSettings

_NEAR = 0.03  # rad; a source that starts this close needs no approach
# A joint overshoots the speed of a goal that starts at once, so the last part comes gradually.
_INSTANT_SHARE, _RISE_TIME = 0.6, 0.3  # of max_speed, and s from rest to all of it
_STOP_LEAD = 0.3  # rad; at LeRobot's gains, enough for any load that a servo can keep up


class GoalRamp:
    """The goal that each servo holds and the target that it is on its way to [rad].

    A joint moves at the approach speed until it has reached its target once.
    """

    def __init__(self, goal: Array, lower: Array, upper: Array, settings: DriverSettings) -> None:
        self.goal = goal.copy()
        self.target = goal.copy()
        self.caught_up: Mask = np.zeros(len(goal), dtype=bool)
        self._lower, self._upper = lower, upper
        self.settings = settings
        self._velocity = np.zeros(len(goal))
        self._commanded: Mask = np.zeros(len(goal), dtype=bool)

    def limit(self, wanted: Array) -> Array:
        """Clip to the limits. A joint that stands outside them may stay or come back."""
        above = np.maximum(wanted, np.minimum(self._lower, self.goal))
        return np.minimum(above, np.maximum(self._upper, self.goal))

    def aim(self, wanted: Array) -> None:
        """Set the targets of the joints for which `wanted` is not NaN."""
        given = ~np.isnan(wanted)
        self.target = np.where(given, self.limit(wanted), self.target)
        self.caught_up |= given & ~self._commanded & (abs(self.target - self.goal) < _NEAR)
        self._commanded |= given

    def hold(self) -> None:
        """Forget the targets, and approach the next ones gently."""
        self.target = self.goal.copy()
        self.start_over()

    def rein_in(self, position: Array, joints: slice) -> None:
        """Quickly bring back the goals that have run far ahead of these joints."""
        near = np.clip(self.goal, position - _STOP_LEAD, position + _STOP_LEAD)
        self.target[joints] = near[joints]
        self.caught_up |= self.target != self.goal

    def start_over(self) -> None:
        """Approach the next targets gently."""
        self.caught_up[:] = self._commanded[:] = False

    def step(self, dt: float, target: Array) -> Array:
        """Move the goals for `dt` [s] towards `target`, which the guards made of `self.target`."""
        distance, fast = target - self.goal, self.settings.max_speed
        rising = np.sign(distance) * self._velocity + fast * dt / _RISE_TIME
        speed = np.minimum(np.maximum(rising, _INSTANT_SHARE * fast), fast)
        reach = (
            np.where(self.caught_up, speed, np.minimum(speed, self.settings.approach_speed)) * dt
        )
        travel = np.minimum(np.maximum(distance, -reach), reach)
        self.goal, self._velocity = self.goal + travel, travel / max(dt, 1e-6)
        self.caught_up |= self._commanded & (abs(self.target - self.goal) <= reach)
        return self.goal
