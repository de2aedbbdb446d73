"""Telemetry whose channels contradict each other, or the arm's own weight."""

import math
from itertools import combinations

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import ZERO
from neural_actuator_ros.sensing.frame_check import Problem

_LONGEST_PERIOD = 0.11  # s
_PAST_LIMITS = 0.6  # rad; more than any calibration shifts a joint
_FULL_TURN = 5.0  # rad of range, from which a joint has no stops and no common zero
_OPPOSED = -0.6  # correlation
_GAIN_RANGE = 10.0  # times the duty that the goals call for
_LEAST_LAG = 0.01  # s by which any servo trails its goal
_CLEAR_LEAD, _FIRST_MOTION = 0.04, 0.01  # s, and the s·(rad/s)² in which that much shows
# The sums forget as they grow, so that rest keeps a verdict. Each has a least and a most size.
_DUTY_SUMS = (2e-5, 0.05)  # s·duty²
_SPEED_SUMS = (0.15, 1.0)  # s·(rad/s)²
_ORDER_PERIOD, _ORDER_TIMES = 0.2, (2.0, 12.0)  # s of motion
_MOVING = 0.05  # rad/s
_STALLED = 0.9  # duty
_CALM = 2.0  # rad/s²
# Correlations of the loads with the links' weight, which neither a payload nor weak servos spoil.
_LIKELY, _CERTAIN, _BETTER = 0.7, 0.85, 0.3
_MOST_ORDERS = MAX_JOINTS * (MAX_JOINTS - 1) // 2 + 3

_SUMS = record(xx=float, xy=float, yy=float)
_ROW = (float, MAX_JOINTS)
PLAUSIBILITY = record(
    lower=_ROW,
    upper=_ROW,
    period=float,
    duty=_SUMS,  # of the duty that the goals call for, and the measured one
    power=_SUMS,  # of the speed and the measured duty
    lead=_SUMS,  # of the speed and the position error
    goal_lead=_SUMS,  # of the goal's speed and the position error
    orders=(int, (_MOST_ORDERS, MAX_JOINTS)),  # for each joint, the column that might hold it
    order_count=int,
    fits=(_SUMS, _MOST_ORDERS),  # of the links' weight in each order, and the loads
    moved_for=float,
    looks=int,
    swapped=bool,
    disordered=bool,
    ordered=bool,  # once the order is settled
    pose=_ROW,
    still=_ROW,
    placed=(float, (MAX_JOINTS, links.SLOTS, 6)),
)


def set_plausibility(p: Record, arm: ArmType) -> None:
    count = len(arm.joints)
    margin = np.where(arm.upper - arm.lower < _FULL_TURN, _PAST_LIMITS, np.inf)
    margin[arm.arm_joints.stop :] *= 2
    p["lower"][:count], p["upper"][:count] = arm.lower - margin, arm.upper + margin
    given = list(range(count))
    orders = [given, given[::-1], np.argsort(np.argsort(arm.joint_names)).tolist()]
    # Not with the gripper: its load is not checked, so any faulty joint would fit in there.
    for first, second in combinations(given[arm.arm_joints], 2):
        orders.append([{first: second, second: first}.get(joint, joint) for joint in given])
    p["order_count"], p["orders"][: len(orders), :count] = len(orders), orders


@jitable
def check_plausibility(p: Record, m: Record, frame: Record) -> tuple[Problem, float]:
    """Take a frame after its mechanics. Return what is wrong with the telemetry of late."""
    outside = 0
    for i in range(m.chain.count):
        outside |= (not p.lower[i] < frame.position[i] < p.upper[i]) << i
    p.period = m.dt if m.age <= m.dt else p.period + 0.2 * (m.dt - p.period)
    if outside:
        return Problem.OUTSIDE, float(outside)
    if p.period > _LONGEST_PERIOD:
        return Problem.SLOW, 1 / p.period
    if m.servos[0].senses_torque:
        return Problem.NONE, 0.0
    _gather(p, m, frame)
    measured, duty = not math.isnan(frame.duty[0]), p.duty
    opposed = measured and _opposed(duty, _DUTY_SUMS[0])
    # A hand that guides the arm also leads its goal, but the duty then agrees with the error.
    # So may a servo with an I gain, whose current then gives the torque.
    by_goals = not measured and math.isnan(frame.current[0])
    p.swapped = (opposed or by_goals) and _leads(p.lead) and (p.swapped or _leads(p.goal_lead))
    if p.swapped:
        return Problem.SWAPPED, 0.0
    if opposed or (measured and not duty.xx and _opposed(p.power, 2 * _SPEED_SUMS[0])):
        return Problem.DUTY_SIGN, 0.0
    called_for = max(duty.xx, _DUTY_SUMS[0])  # Any duty is many times next to nothing.
    if measured and duty.xy > _GAIN_RANGE * called_for and _correlation(duty) > -_OPPOSED:
        return Problem.DUTY_SCALE, duty.xy / duty.xx
    _try_orders(p, m, frame)
    return Problem.ORDER if p.disordered else Problem.NONE, 0.0


@jitable
def _gather(p: Record, m: Record, frame: Record) -> None:
    for i in range(m.arm_joints):
        joint, looped = m.joints[i], m.drives[i].looped
        _add(p.duty, looped, frame.duty[i], m.dt, _DUTY_SUMS[1])
        _add(p.power, joint.velocity, frame.duty[i], m.dt, _SPEED_SUMS[1])
        error = frame.goal[i] - frame.position[i]
        _add(p.lead, joint.velocity, error, m.dt, _SPEED_SUMS[1])
        _add(p.goal_lead, joint.goal_speed, error, m.dt, _SPEED_SUMS[1])


@jitable
def _add(sums: Record, x: float, y: float, dt: float, most: float) -> None:
    if not math.isnan(x + y):
        kept = 1 / (1 + x * x * dt / most)
        sums.xx, sums.xy = (sums.xx + x * x * dt) * kept, (sums.xy + x * y * dt) * kept
        sums.yy = (sums.yy + y * y * dt * (x != 0)) * kept


@jitable
def _correlation(sums: Record) -> float:
    return sums.xy / (math.sqrt(sums.xx * sums.yy) + 1e-12)


@jitable
def _opposed(sums: Record, least: float) -> bool:
    return sums.xx > least and _correlation(sums) < _OPPOSED


@jitable
def _leads(sums: Record) -> bool:
    least = _LEAST_LAG if sums.xx > _SPEED_SUMS[0] else -_CLEAR_LEAD
    return sums.xx > _FIRST_MOTION and sums.xy < least * sums.xx


@jitable
def _try_orders(p: Record, m: Record, frame: Record) -> None:
    """See whether another order of the columns explains far better what the joints carry."""
    moving = stalled = False
    for i in range(m.arm_joints):
        joint = m.joints[i]
        moving |= min(abs(joint.velocity), abs(joint.goal_speed)) > _MOVING and joint.shake < _CALM
        stalled |= abs(joint.duty) > _STALLED
    # In a single pose, a press on the table can look like anything.
    p.moved_for += m.dt * (moving and not stalled)
    if p.ordered or p.moved_for < (p.looks + 1) * _ORDER_PERIOD:
        return
    p.looks, best = p.looks + 1, 0.0
    for index in range(p.order_count):
        order = p.orders[index]
        for i in range(m.chain.count):
            p.pose[i] = frame.position[order[i]]
        links.place(m.chain, p.pose, p.placed)
        links.inverse_dynamics(m.chain, p.placed, ZERO, p.still, p.still, m.work, m.torque)
        for i in range(m.arm_joints):
            weight, load, sums = -m.torque[i], m.joints[order[i]].load, p.fits[index]
            sums.xx, sums.yy = sums.xx + weight**2, sums.yy + load**2
            sums.xy += weight * load
        best = max(best, _correlation(p.fits[index]))
    given = _correlation(p.fits[0])
    if p.moved_for > _ORDER_TIMES[0]:
        p.disordered &= given < _LIKELY
        p.disordered |= best > _LIKELY and best - given > _BETTER
        p.ordered = not p.disordered and (given > _CERTAIN or p.moved_for > _ORDER_TIMES[1])
