"""What physics alone says about each joint: its motion, and the external torque on it.

    external = links + the load in the gears − Jᵀ·tare

Effort and motion pass the same low-pass filter, so the equations of motion still hold between them.
Speed comes from positions: the servos' own register is late and coarse.
"""

import math

from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.servo import SERVO, motor_torque, warmth
from neural_actuator_ros.physics.spatial import ZERO, dot, vector
from neural_actuator_ros.sensing.drive import DRIVE, follow_goals, rebuilt_duty
from neural_actuator_ros.sensing.gears import GEARS, follow_gears, start_gears

HISTORY_SIZE = 8
_SMOOTHING = 0.019  # s; time constant of each of two low-pass stages
_RINGING = 0.25  # s for which the links ring after a jolt
_LONG_REST = 1.0  # s
_COAST = 0.07  # s for which a joint counts as moving after its last step
_SQUEEZE = 0.03  # of the jaw's stall torque
_WARMING = 2.0  # °C/s; a reading that changes faster is a glitch

_SIGNALS = record(
    load=float, motor=float, velocity=float, goal_speed=float, least_slip=float, most_slip=float
)
JOINT = record(
    position=float,
    goal=float,  # the one in force until the next frame; NaN if unknown
    velocity=float,
    acceleration=float,
    shake=float,  # the recent size of the acceleration
    goal_speed=float,  # of the goal that the servo's loop follows
    duty=float,  # measured, or else rebuilt; not smoothed
    temperature=float,
    motor=float,  # torque before friction
    links=float,  # torque that the links' weight and motion need
    known=float,  # the part of the external torque that the gears do not carry
    jacobian=(float, 3),  # of the tool, in base axes
    gears=GEARS,
    external=float,
    load=float,  # in the gears
    last_motor=float,  # not smoothed
    last_speed=float,
    least_slip=float,  # both 1 while the shaft turns beyond its play, up its angle
    most_slip=float,
    history=(float, HISTORY_SIZE),
    first_stage=_SIGNALS,
    lowest=float,  # the ends of the play in which the shaft last rocked
    highest=float,
    heading=float,
    moved_at=float,
)
"""In rad, s, °C and N·m.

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
    hand_mass=float,  # what has been learned, at the tool frame [kg]
    time=float,  # of the last frame; NaN before the first
    age=float,  # since the first [s]
    dt=float,
    joints=(JOINT, MAX_JOINTS),
    drives=(DRIVE, MAX_JOINTS),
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
    return jaw.external > _SQUEEZE * servo.stall_torque


@jitable
def update_mechanics(m: Record, frame: Record) -> None:
    """Take a frame that has passed its checks."""
    first = math.isnan(m.time)
    m.dt, m.time = m.period if first else frame.time - m.time, frame.time
    m.age = 0.0 if first else m.age + m.dt
    for i in range(m.chain.count):
        _follow(m, frame, i, first)
        m.velocity[i], m.acceleration[i] = m.joints[i].velocity, m.joints[i].acceleration

    axes = links.place(m.chain, frame.position, m.placed)
    weight = 0.0, 0.0, -links.GRAVITY * m.hand_mass
    links.inverse_dynamics(m.chain, m.placed, weight, m.velocity, m.acceleration, m.work, m.torque)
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
        gears, motor = joint.gears, joint.last_motor
        joint.known = joint.links - m.torque[i] - dot(vector(m.tare), vector(joint.jacobian))
        if first:
            start_gears(gears, servo, motor, -joint.known)
        if sensed:
            gears.load, gears.hidden = -motor, 0.0
        else:
            # Before the smoothing, which would hide the peaks at which the rotor slips.
            spare = motor - servo.armature * joint.acceleration
            follow_gears(gears, servo, motor, spare, joint.last_speed, m.dt)
        share, stage = _share(m, first), joint.first_stage
        stage.load += share * (gears.load - stage.load)
        joint.load += share * (stage.load - joint.load)
        joint.external = joint.known + joint.load


@jitable
def _share(m: Record, first: bool) -> float:
    return 1.0 if first else m.dt / (m.dt + _SMOOTHING)


@jitable
def _motor(m: Record, frame: Record, i: int, speed: float) -> float:
    """Return one motor's torque since the last frame [N·m]."""
    joint, servo, drive = m.joints[i], m.servos[i], m.drives[i]
    held = frame.goal[i] if math.isnan(joint.goal) else joint.goal
    follow_goals(drive, servo, held, m.time - m.dt, m.dt, joint.position, frame.position[i])
    voltage = servo.supply_voltage if math.isnan(frame.voltage[i]) else frame.voltage[i]
    joint.duty = frame.duty[i]
    if math.isnan(joint.duty):
        joint.duty = rebuilt_duty(drive, servo, frame.current[i], voltage, speed)
    if 0 < frame.temperature[i] < 100:
        reach = _WARMING * m.dt if m.age > _LONG_REST else math.inf
        joint.temperature += min(max(frame.temperature[i] - joint.temperature, -reach), reach)
    if not math.isnan(frame.effort[i]):
        return frame.effort[i]
    return motor_torque(servo, joint.duty, voltage) * warmth(servo, joint.temperature)


@jitable
def _follow(m: Record, frame: Record, i: int, first: bool) -> None:
    """Smooth one joint's effort, speed and direction alike."""
    joint, servo, dt, position = m.joints[i], m.servos[i], m.dt, frame.position[i]
    if first:
        joint.position = joint.lowest = joint.highest = position
        joint.goal, joint.shake, joint.heading, joint.moved_at = math.nan, 0.0, 1.0, -math.inf
        joint.temperature, m.drives[i].started = servo.temperature, False
    speed = (position - joint.position) / dt
    motor = _motor(m, frame, i, speed)
    joint.position, joint.goal = position, frame.goal[i]

    play = servo.backlash
    if position - joint.lowest > play or joint.highest - position > play:
        joint.heading, joint.moved_at = 1.0 if position - joint.lowest > play else -1.0, m.time
    # Slightly inside the play, so that only a further step counts again.
    joint.lowest = min(max(joint.lowest, position - 0.99 * play), position)
    joint.highest = max(min(joint.highest, position + 0.99 * play), position)
    moving = joint.moved_at > m.time - _COAST

    share, stage, before = _share(m, first), joint.first_stage, joint.velocity
    joint.last_motor, joint.last_speed = motor, speed
    stage.motor += share * (motor - stage.motor)
    stage.velocity += share * (speed - stage.velocity)
    stage.goal_speed += share * (m.drives[i].inner_speed - stage.goal_speed)
    stage.least_slip += share * ((joint.heading if moving else -1.0) - stage.least_slip)
    stage.most_slip += share * ((joint.heading if moving else 1.0) - stage.most_slip)
    joint.motor += share * (stage.motor - joint.motor)
    joint.velocity += share * (stage.velocity - joint.velocity)
    joint.goal_speed += share * (stage.goal_speed - joint.goal_speed)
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
