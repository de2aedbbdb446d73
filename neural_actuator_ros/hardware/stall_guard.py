"""Backs off the goal of a joint that pushes without moving, but never lets its load fall."""

import math
from dataclasses import dataclass

from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Code, Finding, Level

STALL_TIME = 1.0
"""[s]. With the back-off, it stays under the 2 s after which a Feetech servo trips."""
HOT_SHARE = 0.6
"""Of the usual duties, for a hot servo."""

_STILL = 0.02  # rad; a joint that stays within this has not moved
_MIN_ERROR = 0.005  # rad
_NEW_INTENT = 0.1  # rad further into the stall that earn another try
_EASING_TIME = 0.25  # s
_PROBING_SPEED = 0.08  # rad/s; also unwinds an integrating servo, whose error is tiny
_YIELD, _RELIEF = 0.006, 0.025  # rad, and the share of its duty that a springy obstacle frees in it
_TRIP_DUTY = 0.8  # a load that takes more is lowered slowly, or the servo would trip and drop it


@dataclass
class _Stall:
    direction: float
    position: float
    target: float
    goal: float
    yielded_to: float
    springy_duty: float = math.inf  # the most that it would strain at its next yield to a spring
    easing: bool = True
    carries_load: bool = False


class StallGuard:
    """Watches one arm joint. Angles are in radians.

    The goal is eased towards the joint until the duty is one that the motor can keep up. An arm
    joint that yields meanwhile and strains no less for it is holding a weight, so its goal stays.
    """

    def __init__(self) -> None:
        self.stall_duty = self.holding_duty = 1.0
        self._stall: _Stall | None = None
        self._rest = math.nan
        self._strained_for = 0.0
        self._tripping = False
        self.patience = STALL_TIME
        self.servo = ServoInfo()

    @property
    def stalled(self) -> bool:
        return self._stall is not None

    @property
    def busy(self) -> bool:
        """Whether the joint strains and its back-off has not finished."""
        return self._stall.easing if self._stall else not math.isnan(self._rest)

    def reset(self) -> None:
        self._stall, self._rest, self._strained_for = None, math.nan, 0.0

    def limit(
        self, dt: float, position: float, duty: float, goal: float, target: float, hot: bool
    ) -> float:
        """Return the target that the joint may follow in this cycle."""
        share = HOT_SHARE if hot else 1.0
        strained = abs(duty) > share * self.stall_duty
        # The servo's own clock runs on until the duty has been far below where it started.
        threshold = (
            self.servo.protective_duty - 1e-6 if self._tripping else self.servo.overload_duty
        )
        self._tripping = abs(duty) > threshold
        if self._stall is None:
            self._watch(dt, position, strained, goal, target)
        stall = self._stall
        if stall is None:
            return target
        advance = stall.direction * (position - stall.position)
        retreats = stall.direction * (target - stall.goal) < -_MIN_ERROR
        insists = stall.direction * (target - stall.target) > _NEW_INTENT
        if retreats or advance > _STILL or (insists and not hot):
            self.reset()
            self._watch(dt, position, strained, goal, target)  # It may still be `busy`.
            return target
        if stall.direction * (stall.yielded_to - position) > _YIELD:
            stall.carries_load |= abs(duty) > stall.springy_duty
            first = math.isinf(stall.springy_duty)
            stall.springy_duty = (1 - _RELIEF) * (abs(duty) if first else stall.springy_duty)
            stall.yielded_to = position
        lead = stall.direction * (goal - position)
        strains = stall.direction * duty > share * self.holding_duty or self._tripping
        bearable = stall.carries_load and abs(duty) < _TRIP_DUTY
        stall.easing = strains and not bearable and lead > -_STILL
        if stall.easing:
            speed = lead / _EASING_TIME
            # Printed links bend, and probing their spring would outlast the servo's patience.
            hurries = self._tripping and not stall.carries_load
            if speed < _PROBING_SPEED or (math.isfinite(stall.springy_duty) and not hurries):
                speed = _PROBING_SPEED
            stall.goal = goal - stall.direction * speed * dt
        return stall.goal

    def _watch(self, dt: float, position: float, strains: bool, goal: float, target: float) -> None:
        if not strains or abs(goal - position) < _MIN_ERROR:
            self.reset()
        elif not abs(position - self._rest) < _STILL:
            self._rest, self._strained_for = position, 0.0
        else:
            self._strained_for += dt
            if self._strained_for >= self.patience:
                direction = math.copysign(1.0, goal - position)
                self._stall = _Stall(direction, position, target, goal, yielded_to=position)

    def findings(self) -> list[Finding]:
        if self._stall is None:
            return []
        if self._stall.carries_load:
            text = (
                "Stalled under a heavy load, which it holds while it can. Lighten or fold the arm."
            )
        else:
            text = "Stalled: its goal is backed off. Clear the obstacle or move away from it."
        return [Finding(Level.WARN, Code.STALLED, text)]
