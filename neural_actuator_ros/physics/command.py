"""What becomes of a goal inside a servo, and of the duty when the servo protects itself.

A goal arrives after `delay`, and is clamped to the stored range. An inner goal then follows it with
limited acceleration and speed, and it is that which the position loop sees.
"""

import math

from neural_actuator_ros.physics.compiling import Record, jitable, record

_KEPT = 16  # goals
_TOP_SPEED = 5.0  # rad/s
_OVERLOAD_TIME = 2.0  # s
_OVERLOAD_TRAVEL = 0.077  # rad; a shaft that turns further is not overloaded

SENT = record(times=(float, _KEPT), goals=(float, _KEPT), newest=int)
"""The latest goals that were sent to one servo."""
FIRMWARE = record(goal=float, speed=float, strain=float, strained_for=float, travel=float)
"""The inner goal and its speed, and the direction, age and travel of a strain."""


@jitable
def start_goals(sent: Record, firmware: Record, goal: float) -> None:
    """Begin as if this goal had always been in force."""
    for slot in range(_KEPT):
        sent.times[slot], sent.goals[slot] = -math.inf, goal
    firmware.goal = goal
    firmware.speed = firmware.strain = 0.0


@jitable
def send_goal(sent: Record, time: float, goal: float) -> None:
    """Note a goal. It replaces one that was sent at the same time."""
    if goal != sent.goals[sent.newest]:
        sent.newest = (sent.newest + (time != sent.times[sent.newest])) % _KEPT
        sent.times[sent.newest], sent.goals[sent.newest] = time, goal


@jitable
def arrived_goal(servo: Record, sent: Record, start: float, end: float) -> float:
    """Return the mean goal that the servo holds between two times."""
    start, end = start - servo.delay, end - servo.delay
    total, until, slot = 0.0, end, sent.newest
    for _ in range(_KEPT - 1):
        if sent.times[slot] <= start:
            break
        since = min(sent.times[slot], until)
        total, until = total + sent.goals[slot] * (until - since), since
        slot = (slot - 1) % _KEPT
    return (total + sent.goals[slot] * (until - start)) / (end - start)


@jitable
def ramp_goal(
    servo: Record, firmware: Record, goal: float, step: float, top_speed: float = _TOP_SPEED
) -> float:
    """Move the inner goal on for `step` [s], speeding up while there is room to brake."""
    goal = min(max(goal, servo.least_goal), servo.most_goal)
    if not servo.ramp:
        firmware.goal = goal
        return goal
    change, distance = step / servo.ramp, goal - firmware.goal
    braking = math.sqrt(change * change / 4 + 2 * abs(distance) / servo.ramp) - change / 2
    wanted = math.copysign(min(braking, abs(distance) / step, top_speed), distance)
    firmware.speed += min(max(wanted - firmware.speed, -change), change)
    firmware.goal += firmware.speed * step
    return firmware.goal


@jitable
def cut_back(servo: Record, firmware: Record, duty: float, speed: float, step: float) -> float:
    """Return the duty that overload protection lets through."""
    if firmware.strain * duty < servo.protective_duty:
        firmware.strain = math.copysign(1.0, duty) * (abs(duty) > servo.overload_duty)
        firmware.strained_for = firmware.travel = 0.0
        return duty
    if firmware.strained_for > _OVERLOAD_TIME:
        return firmware.strain * servo.protective_duty
    firmware.strained_for, firmware.travel = (
        firmware.strained_for + step,
        firmware.travel + speed * step,
    )
    firmware.strain *= abs(firmware.travel) < _OVERLOAD_TRAVEL
    return duty
