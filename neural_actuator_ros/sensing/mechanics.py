"""What physics alone says about each joint: its motion, and the external torques that fit it.

    external = links − (motor − viscous·speed − armature·acceleration) + slip·friction budget

A moving joint has a known `slip`, so this is an equation. In a stuck one it is anywhere in −1…1,
which leaves an interval. Effort and motion pass the same low-pass filter, so the equation still
holds between them. Speed comes from positions: the servos' own register is late and coarse.
"""

import math

from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.servo import SERVO, balancing_load, loop_duty, motor_torque
from neural_actuator_ros.physics.spatial import ZERO, dot, vector

HISTORY_SIZE = 8
_SMOOTHING = 0.025  # s; time constant of each of two low-pass stages
_RINGING = 0.25  # s for which the links ring after a jolt
_LONG_REST = 1.0  # s
_COAST = 0.07  # s for which a joint counts as moving after its last step
_SQUEEZE = 0.03  # of the jaw's stall torque

_SIGNALS = record(motor=float, velocity=float, least_slip=float, most_slip=float)
JOINT = record(
    position=float,
    goal=float,  # the one in force until the next frame; NaN if unknown
    velocity=float,
    acceleration=float,
    shake=float,  # the recent size of the acceleration
    duty=float,  # measured, or else rebuilt from the position loop; not smoothed
    motor=float,  # torque before friction
    spare=float,  # what the rotor leaves of that for dry friction and the load
    links=float,  # torque that the links' weight and motion need
    jacobian=(float, 3),  # of the tool, in base axes
    least_slip=float,  # shares of the friction budget: both 1 while it moves up its angle
    most_slip=float,
    least=float,  # the external torques that fit
    most=float,
    history=(float, HISTORY_SIZE),
    first_stage=_SIGNALS,
    lowest=float,  # the ends of the play in which the shaft last rocked
    highest=float,
    heading=float,
    moved_at=float,
)
"""In rad, s and N·m.

`history` describes the recent past, with signs relative to the way the joint last moved. The load
and the size of the effort are left out, so that a network cannot learn to expect a usual force.
"""

_PLACED, _ROW = (float, (MAX_JOINTS, links.SLOTS, 6)), (float, MAX_JOINTS)
MECHANICS = record(
    chain=links.CHAIN,  # with any known payload
    servos=(SERVO, MAX_JOINTS),
    arm_joints=int,
    period=float,  # the usual one [s]
    tare=(float, 3),  # a force on the tool that is left out, in base axes [N]
    time=float,  # of the last frame; NaN before the first
    dt=float,
    joints=(JOINT, MAX_JOINTS),
    tool_axes=(float, (3, 3)),
    placed=_PLACED,
    work=_PLACED,
    velocity=_ROW,
    acceleration=_ROW,
    torque=_ROW,
)


@jitable
def squeezes(servo: Record, jaw: Record) -> Record:
    """Return whether something resists the closing jaw."""
    return jaw.least > _SQUEEZE * servo.stall_torque


@jitable
def update_mechanics(m: Record, frame: Record) -> None:
    """Take a frame that has passed its checks."""
    first = math.isnan(m.time)
    m.dt, m.time = m.period if first else frame.time - m.time, frame.time
    for i in range(m.chain.count):
        _follow(m, frame, i, first)
        m.velocity[i], m.acceleration[i] = m.joints[i].velocity, m.joints[i].acceleration

    axes = links.place(m.chain, frame.position, m.placed)
    links.inverse_dynamics(m.chain, m.placed, ZERO, m.velocity, m.acceleration, m.work, m.torque)
    for axis in range(3):
        m.tool_axes[axis, 0], m.tool_axes[axis, 1], m.tool_axes[axis, 2] = axes[axis]
    for i in range(m.chain.count):
        joint = m.joints[i]
        joint.links, m.torque[i], m.acceleration[i] = m.torque[i], 0.0, 0.0
        column = links.tool_motion(m.chain, m.placed, i)
        joint.jacobian[0], joint.jacobian[1], joint.jacobian[2] = column
    sensed = not math.isnan(frame.effort[0])
    if m.servos[0].senses_torque and not sensed:  # Such an arm makes up for its own links.
        links.inverse_dynamics(
            m.chain, m.placed, ZERO, m.velocity, m.acceleration, m.work, m.torque
        )

    for i in range(m.chain.count):
        joint, servo = m.joints[i], m.servos[i]
        known = joint.links - m.torque[i] - dot(vector(m.tare), vector(joint.jacobian))
        motor, speed = joint.motor, joint.velocity
        if sensed:
            joint.spare, joint.least, joint.most = motor, known - motor, known - motor
            continue
        joint.spare = spare = motor - servo.viscous * speed - servo.armature * joint.acceleration
        joint.least = known + balancing_load(servo, motor, spare, speed, joint.least_slip)
        joint.most = known + balancing_load(servo, motor, spare, speed, joint.most_slip)


@jitable
def _follow(m: Record, frame: Record, i: int, first: bool) -> None:
    """Smooth one joint's effort, speed and direction alike."""
    joint, servo, dt, position = m.joints[i], m.servos[i], m.dt, frame.position[i]
    if first:
        joint.position = joint.lowest = joint.highest = position
        joint.goal, joint.shake, joint.heading, joint.moved_at = math.nan, 0.0, 1.0, -math.inf
    step = position - joint.position
    speed, motor, joint.duty = step / dt, frame.effort[i], frame.duty[i]
    if math.isnan(motor):
        if math.isnan(joint.duty):  # The mean since the last frame, whose goal was in force.
            held = frame.goal[i] if math.isnan(joint.goal) else joint.goal
            joint.duty = loop_duty(servo, held - joint.position - step / 2, speed)
        voltage = servo.supply_voltage if math.isnan(frame.voltage[i]) else frame.voltage[i]
        motor = motor_torque(servo, joint.duty, voltage)
    joint.position, joint.goal = position, frame.goal[i]

    play = servo.backlash
    if position - joint.lowest > play or joint.highest - position > play:
        joint.heading, joint.moved_at = 1.0 if position - joint.lowest > play else -1.0, m.time
    # Slightly inside the play, so that only a further step counts again.
    joint.lowest = min(max(joint.lowest, position - 0.99 * play), position)
    joint.highest = max(min(joint.highest, position + 0.99 * play), position)
    moving = joint.moved_at > m.time - _COAST

    share, stage, before = (
        1.0 if first else dt / (dt + _SMOOTHING),
        joint.first_stage,
        joint.velocity,
    )
    stage.motor += share * (motor - stage.motor)
    stage.velocity += share * (speed - stage.velocity)
    stage.least_slip += share * ((joint.heading if moving else -1.0) - stage.least_slip)
    stage.most_slip += share * ((joint.heading if moving else 1.0) - stage.most_slip)
    joint.motor += share * (stage.motor - joint.motor)
    joint.velocity += share * (stage.velocity - joint.velocity)
    joint.least_slip += share * (stage.least_slip - joint.least_slip)
    joint.most_slip += share * (stage.most_slip - joint.most_slip)
    joint.acceleration = 0.0 if first else (joint.velocity - before) / dt
    joint.shake += (abs(joint.acceleration) - joint.shake) * dt / (dt + _RINGING)

    history, heading = joint.history, joint.heading
    history[0], history[1] = heading * joint.velocity, heading * stage.velocity
    history[2] = heading * (stage.motor - joint.motor) / servo.stall_torque
    history[3] = heading * (2 * position - joint.lowest - joint.highest) / play
    history[4] = heading * (joint.most_slip + joint.least_slip)
    history[5], history[6] = joint.most_slip - joint.least_slip, joint.shake
    history[7] = min(m.time - joint.moved_at, _LONG_REST)
