"""A second of an arm's mechanics, gathered cheaply and then judged at once."""

import math

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.links import tool_position
from neural_actuator_ros.physics.servo import balancing_load, friction_budget
from neural_actuator_ros.physics.spatial import Vector, dot, vector

BLOCK_TIME = 1.0  # s
MAX_SAMPLES = 24
_SAMPLE_TIME = 0.045  # s; smoothed torques say nothing new any sooner
_SETTLING_TIME = 0.203  # s that the smoothing needs at a start; on no usual rate's frame
_SLIDING = 0.9  # of the friction budget, from which a joint counts as moving
_CREEPING = 0.6  # the least share of its time in which it must advance
# Beyond these, servos ramp their goals and saturate in ways that the laws leave out.
_FASTEST = 0.4  # of the free speed
_BEYOND = 1.2  # times the fastest that the baseline covers
_SHARPEST = 2.5  # rad/s²
_NUDGE = 0.01  # of the stall torque
_SHAKEN = 2.5  # rad/s² of late, from which a shaft rings in its play
_SUPPORT, _TABLE_SUPPORT = 2.5, 0.3  # N upwards: anywhere, and near the plane of the base
_TABLE = 0.02  # m
_LEAST_LEVER = 0.1  # m
_LEAST_LEVERAGE = 0.1

SAMPLE = record(
    time=float,
    position=float,
    velocity=float,
    motor=float,
    heading=float,  # 1 or -1 in a joint that moves, and 0 in one that may be stuck
    trusted=bool,  # whether the servo's laws hold, and no grasp or table can interfere
    excess=float,  # the torque that the motor spends beyond what the profile explains
    leeway=float,  # how far that may be off either way, because the joint is stuck
    leverage=float,  # the excess per unit of load, which also changes the friction in the gears
    effort=float,  # the friction, dry and viscous, that the profile expects
    jacobian=(float, 3),
)
"""One joint at one instant. Torques are in N·m."""
BLOCK = record(
    count=int, samples=(SAMPLE, (MAX_SAMPLES, MAX_JOINTS)), tool_height=(float, MAX_SAMPLES)
)
SAMPLER = record(block=BLOCK, full=bool, due=float)
"""`due` is the time of the next sample, or NaN after a fresh start."""


@jitable
def moves(sample: Record) -> Record:
    """Return whether a joint gives an equation that can be trusted."""
    return sample.trusted & (sample.heading != 0)


@jitable
def sample_mechanics(sampler: Record, m: Record, force: Vector) -> None:
    """Add a frame to the block, if one is due, given the likely force on the tool [N]."""
    if math.isnan(sampler.due):
        sampler.due, sampler.block.count = m.time + _SETTLING_TIME, 0
    if m.time < sampler.due:
        return
    block = sampler.block
    for i in range(m.chain.count):
        sample = block.samples[block.count, i]
        sample.time = m.time
        _sample(sample, m.joints[i], m.servos[i], force)
        sample.trusted &= i < m.arm_joints or sample.heading > 0  # A closing jaw may grasp.
    block.tool_height[block.count] = tool_position(m.chain, m.placed)[2]
    block.count += 1
    sampler.due = m.time + _SAMPLE_TIME
    sampler.full = sampler.due - block.samples[0, 0].time >= BLOCK_TIME


@jitable
def _sample(sample: Record, joint: Record, servo: Record, force: Vector) -> None:
    motor, speed, middle = joint.motor, joint.velocity, (joint.least_slip + joint.most_slip) / 2
    # A creeping joint sticks between its steps, but always at the same end of its budget.
    up = middle > _CREEPING and joint.most_slip > _SLIDING
    down = middle < -_CREEPING and joint.least_slip < -_SLIDING
    sample.heading = heading = 1.0 if up else -1.0 if down else 0.0
    sample.position, sample.velocity, sample.motor = joint.position, speed, motor
    nudge = _NUDGE * servo.stall_torque
    spare = motor - servo.viscous * speed - servo.armature * joint.acceleration
    # Friction bends at zero load, so its slope is taken at the load that is expected.
    external = dot(force, vector(joint.jacobian))
    load = external - joint.known
    budget = friction_budget(servo, motor, load, speed)
    slope = heading * (friction_budget(servo, motor, load + nudge, speed) - budget) / nudge
    sample.leverage = leverage = max(1 - slope, _LEAST_LEVERAGE)
    if heading:
        sample.excess, sample.leeway = spare + load - heading * budget - leverage * external, 0.0
    else:
        least = balancing_load(servo, motor, spare, speed, joint.least_slip)
        spread = (balancing_load(servo, motor, spare, speed, joint.most_slip) - least) / 2
        sample.excess, sample.leeway = -(joint.known + least + spread), abs(spread)
    sample.effort = budget + servo.viscous * abs(speed)
    for axis in range(3):
        sample.jacobian[axis] = joint.jacobian[axis]
    # A joint that is starting or turning is neither stuck nor sliding.
    settled = heading != 0 or joint.most_slip - joint.least_slip > 2 * _SLIDING
    saturated = abs(motor) >= 0.9 * servo.max_duty * servo.stall_torque
    calm = abs(speed) < _FASTEST * servo.free_speed and joint.shake < _SHAKEN
    sample.trusted = settled and calm and not saturated


@jitable
def screen_block(block: Record, joints: int, usual_friction: Record, usual_speed: Record) -> None:
    """Take off the usual friction. Distrust jolts, new speeds, and a tool that is borne up.

    Dragging it over a table looks just like friction.
    """
    for row in range(block.count):
        upwards, levers = 0.0, _LEAST_LEVER**2
        for i in range(joints):
            sample, before = block.samples[row, i], block.samples[max(row - 1, 0), i]
            if row and abs(sample.velocity - before.velocity) >= _SHARPEST * (
                sample.time - before.time
            ):
                sample.trusted = before.trusted = False
            sample.trusted &= abs(sample.velocity) < _BEYOND * usual_speed[i]
            sample.excess -= sample.heading * usual_friction[i]
            lever = sample.jacobian[2] * sample.leverage
            upwards -= lever * (
                sample.excess - min(max(sample.excess, -sample.leeway), sample.leeway)
            )
            levers += lever * lever
        if upwards >= levers * (_TABLE_SUPPORT if block.tool_height[row] < _TABLE else _SUPPORT):
            for near in range(max(row - 2, 0), min(row + 3, block.count)):
                for i in range(joints):
                    block.samples[near, i].trusted = False
