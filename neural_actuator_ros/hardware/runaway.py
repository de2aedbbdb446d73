"""Notices a joint that runs away from its goal, whatever the cause."""

import math
from collections import deque
from dataclasses import dataclass, field

from neural_actuator_ros.arm.servo_family import ServoFamily

_LAG = 0.1  # s for which a servo may still be heading for an earlier goal, if it has no ramp
_USUAL_SPEED = 3.0  # rad/s from which a ramp must brake
_SURGE, _UNCALLED_FOR = 0.2, 0.6  # duty gained in one cycle, and duty beyond the loop's
_DRIVEN_MARGIN, _DRIVEN_DUTY = 0.015, 0.1  # rad past the goal, with the motor still pushing on
_EASING = 0.02  # duty; over that margin, the softest usual loop eases off by 0.04
_FORCED_MARGIN, _FORCED_SPEED = 0.015, 0.5  # rad past the goal, and rad/s gained there
# Turning the gears back this fast, or more slowly against the motor, takes a blow of over 10 N.
_UNBEARABLE_SPEED, _UNBEARABLE_DUTY = 1.4, 1.1
# Cutting the torque of a joint that was only struck would drop the arm, and a motor that has
# followed its loop this far [rad] is hardly reversed. It then takes twice the blow.
_PROOF = 0.05
_RATED_VOLTAGE = 12.0  # V


def looks_reversed(
    family: ServoFamily, duty: float, velocity: float, current: float, voltage: float
) -> bool:
    """Return whether one reading shows a motor that turns against its duty by its own power.

    One that is turned by force draws more current than when it is held, and a reversed one less.
    A shaft that only winds up its gears leaves the motor still, and the current as it was.
    """
    back_emf = abs(velocity) / family.free_speed
    most = family.stall_current * (abs(duty) * voltage / _RATED_VOLTAGE - back_emf / 3)
    # An unsigned current is that of the supply, which flows only while the bridge is on.
    most *= 1.0 if family.signed_current else abs(duty)
    return velocity * duty < 0 and abs(velocity) > _FORCED_SPEED and abs(current) <= most


@dataclass
class _Side:
    """One direction of a joint. Angles, speeds and duties are positive that way."""

    sign: int
    bound: float  # how far the goals entitle the joint to go
    speed: float = 0.0
    duty: float = 0.0
    speed_at_bound: float = 0.0
    duty_at_bound: float = 0.0
    goals: deque[tuple[float, float]] = field(default_factory=deque)


class RunawayWatch:
    """Follows one powered joint. Angles are in radians, and continuous across the seam.

    A working loop pushes in proportion to its error, and eases off as its joint passes the goal.
    One that surges without cause, or does not ease off, has miscounted a turn. A joint that gains
    speed while the loop pulls it back has a reversed motor or encoder, if the servo's own
    reading agrees: a shove or a late cycle gives the same angles.
    """

    def __init__(self, time: float, position: float, gain: float, acceleration: float) -> None:
        """`gain` is the loop's duty per radian, and `acceleration` that of its ramp [rad/s²]."""
        self._memory, self._followed = _LAG + _USUAL_SPEED / acceleration, 0.0
        self._time, self._position, self._gain = time, position, gain
        self._sides = [_Side(1, position), _Side(-1, -position)]

    def runs_away(
        self, time: float, position: float, goal: float, duty: float, suspect: bool
    ) -> bool:
        """`suspect` says whether the reading `looks_reversed`."""
        travel = math.remainder(position - self._position, math.tau)
        speed = travel / max(time - self._time, 1e-3)
        self._time, self._position = time, self._position + travel
        self._followed += abs(travel) * (travel * duty > 0)
        up, down = (self._leaves(side, speed, goal, duty, suspect) for side in self._sides)
        return up or down

    def _leaves(self, side: _Side, speed: float, goal: float, duty: float, suspect: bool) -> bool:
        position, speed, duty = side.sign * self._position, side.sign * speed, side.sign * duty
        # Only a goal that no later one has passed can be the furthest, so that is the first.
        while side.goals and side.goals[-1][1] <= side.sign * goal:
            side.goals.pop()
        side.goals.append((self._time, side.sign * goal))
        furthest = side.goals[0][1]
        while self._time - side.goals[0][0] > self._memory:
            side.goals.popleft()
        side.bound = max(furthest, side.bound if speed > 0 else position)
        excess = position - side.bound
        if excess <= 0:
            side.speed_at_bound, side.duty_at_bound = max(speed, 0.0), duty

        called_for = self._gain * max(-excess, 0.0)
        surges = duty > max(side.duty + _SURGE, called_for + _UNCALLED_FOR) and speed > side.speed
        driven = excess > _DRIVEN_MARGIN and duty > max(_DRIVEN_DUTY, side.duty_at_bound - _EASING)
        blow = speed / _UNBEARABLE_SPEED - duty / _UNBEARABLE_DUTY
        unbearable = duty < 0 and blow > (2 if self._followed > _PROOF else 1)
        gains = speed >= max(side.speed, side.speed_at_bound + _FORCED_SPEED)
        forced = excess > _FORCED_MARGIN and gains and unbearable and suspect
        side.speed, side.duty = speed, duty
        return surges or driven or forced
