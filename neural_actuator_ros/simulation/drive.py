"""What lies between a goal and MuJoCo's links: firmware, motor, rotor and gears, compiled."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.command import (
    FIRMWARE,
    SENT,
    arrived_goal,
    cut_back,
    ramp_goal,
    send_goal,
    start_goals,
)
from neural_actuator_ros.physics.compiling import Record, compiled, jitable, record
from neural_actuator_ros.physics.servo import (
    friction_budget,
    gear_load,
    gear_twist,
    loop_duty,
    motor_torque,
    warmth,
)
from neural_actuator_ros.simulation.faults import JointFaults

_GEAR_DAMPING_TIME = 0.002  # s; the gears' damping over their stiffness
_OUTER_FRICTION = 0.1  # share of `load_friction` on the link's side; it ends a load's ringing
_RIPPLES = 14.0  # in a radian of the shaft
_TOOTH_REPEATS, _TOOTH_WIDTH = 9, 0.1  # in a turn of the shaft; rad

DRIVE = record(
    **dict.fromkeys(("goal", "sent_at", "duty_limit", "temperature", "home"), float),
    **dict.fromkeys(vars(JointFaults.none(0)), float),
    **dict.fromkeys(("flex", "ripple", "phase", "drift"), float),
    **dict.fromkeys(("rotor_inertia", "rotor_viscous", "bearing"), float),
    powered=bool,
    twist=float,  # by how much the link leads the rotor
    rotor_speed=float,
    last_step=float,  # 0 until the first
    load=float,  # in the gears
    duty=float,  # summed over steps
    sent=SENT,
    firmware=FIRMWARE,
)
"""One joint's inputs and state, in rad, s, °C and N·m."""
PUSH = record(body=int, root=int, joints=int, point_in_body=(float, 3), force_in_base=(float, 3))
"""A force on a MuJoCo body, which the first `joints` joints carry."""


@compiled
def drive_links(
    servos: Record,
    drives: Record,
    pushes: Record,
    data: tuple[Array, ...],
    voltage: float,
    time: float,
    step: float,
) -> None:
    """Move the rotors on for `step` [s], and give MuJoCo the torque on each link."""
    position, velocity, bias, applied, friction, xpos, xmat, subtree_com, cdof = data
    for i in range(len(servos)):
        servo, drive, speed = servos[i], drives[i], velocity[i]
        external = -drive.stiffness * (position[i] - drive.home)
        for push in pushes:
            if i < push.joints:
                external += _push_torque(push, xpos, xmat, subtree_com[push.root], cdof[i])
        steady = external - bias[i]
        if not drive.last_step and abs(steady) > drive.bearing:
            drive.twist = gear_twist(servo, steady) + drive.flex * steady
        # The twist is the state, not the rotor's angle, so that a link can be put anywhere.
        drive.twist += drive.last_step * (speed - drive.rotor_speed)
        spring = gear_load(servo, drive.twist, drive.flex)
        shaft = position[i] - drive.flex * spring - drive.slip
        duty = _duty(servo, drive, shaft, speed, time, step)
        motor = motor_torque(servo, duty, voltage) * warmth(servo, drive.temperature)
        motor *= 1 - drive.weakness
        drive.duty, drive.last_step = drive.duty + duty, step
        if servo.senses_torque:  # Such a joint is rigid, and makes up for its own links.
            drive.load, applied[i] = steady, motor + bias[i] + external
            friction[i] = _friction(servo, drive, motor + bias[i], shaft, speed)
            continue
        damping = _GEAR_DAMPING_TIME * (speed - drive.rotor_speed) / (servo.compliance + drive.flex)
        drive.load = (spring + damping) * ((spring + damping) * spring > 0)  # Teeth cannot pull.
        friction[i] = drive.bearing + _OUTER_FRICTION * servo.load_friction * abs(spring)
        budget = max(_friction(servo, drive, motor, shaft, drive.rotor_speed) - friction[i], 0.0)
        rate = drive.rotor_inertia / step
        net = rate * drive.rotor_speed + motor + drive.load
        drive.rotor_speed = (net - min(max(net, -budget), budget)) / (rate + drive.rotor_viscous)
        applied[i] = external - drive.load


@jitable
def _duty(
    servo: Record, drive: Record, shaft: float, speed: float, time: float, step: float
) -> float:
    read = np.rint(shaft / servo.position_step) * servo.position_step
    if not (drive.powered and drive.last_step):
        start_goals(drive.sent, drive.firmware, read)
    if not drive.powered:
        return 0.0
    send_goal(drive.sent, drive.sent_at, drive.goal)
    goal = ramp_goal(
        servo, drive.firmware, arrived_goal(servo, drive.sent, time, time + step), step
    )
    duty = min(max(loop_duty(servo, goal - read, speed), -drive.duty_limit), drive.duty_limit)
    return cut_back(servo, drive.firmware, duty, speed, step)


@jitable
def _friction(servo: Record, drive: Record, motor: float, shaft: float, speed: float) -> float:
    share = 1 + drive.drift + drive.ripple * math.sin(_RIPPLES * shaft + drive.phase)
    apart = (shaft + drive.phase) % (math.tau / _TOOTH_REPEATS)
    bump = drive.tooth * math.sin(math.pi * min(apart / _TOOTH_WIDTH, 1.0)) ** 2
    return share * friction_budget(servo, motor, drive.load, speed) + drive.friction + bump


@jitable
def _push_torque(push: Record, xpos: Array, xmat: Array, center: Array, motion: Array) -> float:
    """Return the torque in a joint whose spatial `motion` about `center` is given."""
    torque, force = 0.0, push.force_in_base
    for x in range(3):
        y, z, lever = (x + 1) % 3, (x + 2) % 3, xpos[push.body, x] - center[x]
        for column in range(3):
            lever += xmat[push.body, 3 * x + column] * push.point_in_body[column]
        torque += motion[3 + x] * force[x] + lever * (force[y] * motion[z] - force[z] * motion[y])
    return torque
