"""How far each joint's external torque may be off, quickly and slowly.

The slow error has two parts. A bias wanders while the joint moves. A leftover is what the friction
law got wrong in the rotor's last slide: it is large around standstill, stays while the rotor
sticks, and is gone after some ticks of travel. So a still joint whose load is only roughly known
still shows how that load changes.
"""

import math
from dataclasses import fields

import numpy as np

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import Vector, add, dot, vector
from neural_actuator_ros.sensing.error_network import NETWORK, log_error
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings

_START_TIME = 0.1  # s in which the smoothing catches up with an arm that was already moving
_MOVING = 0.03  # rad/s
_DRIVEN, _DRIVEN_TIME = 0.01, 0.3  # rad/s of a goal, and s for which it counts
_SATURATION = 0.7  # duty from which supplies sag and the laws are little known
_LOCKING = 0.9

ERROR = record(
    quick=float,
    slow=float,
    kept=float,  # the slow one's correlation with that of the last frame
    bias=float,
    leftover=float,
    driven=float,  # whether its goal has just moved, from 0 to 1
    strain=float,  # by how much the pose has changed its load since it last slid
    known=float,  # as at the last frame
    jacobian=(float, 3),
)
"""One joint's standard deviations [N·m], and what they depend on."""
ERRORS = record(
    **{f.name: float for settings in (FilterSettings, ErrorSettings) for f in fields(settings)},
    network=NETWORK,
    joints=(ERROR, MAX_JOINTS),
)


@jitable
def update_errors(
    e: Record, m: Record, doubt: Record, force: Vector, unknown: bool, step: float
) -> None:
    """Take what suspected faults add [N·m], the last force, and whether the arm has no profile."""
    unsettled = math.exp(-m.age / _START_TIME) if m.age < 10 * _START_TIME else 0.0
    for i in range(m.arm_joints):
        error, joint, servo = e.joints[i], m.joints[i], m.servos[i]
        speed, effort = abs(joint.velocity), abs(joint.motor)
        quick = e.noise * servo.torque_noise
        if e.network.loaded:
            quick *= math.exp(log_error(e.network, joint.history))
        share = e.noise_per_torque + unsettled + max(abs(joint.duty) - _SATURATION, 0.0)
        error.quick = quick + share * effort + doubt[i]

        # A load that drives the gears backwards raises their friction, and with it every error.
        driving = np.sign(joint.gears.load * joint.velocity)
        leverage = 1 / math.sqrt(1 - min(servo.load_friction, _LOCKING) * driving)
        bias = e.bias * servo.torque_noise + e.bias_per_speed * servo.viscous * speed
        bias = (bias + e.unknown_share * effort * unknown) * leverage + doubt[i]
        if not (m.age and error.bias):  # The very first frames may have been refused.
            error.bias, error.leftover = bias, joint.gears.hidden / math.sqrt(e.slack)
            error.driven, error.strain, error.known = 0.0, 0.0, joint.known
        stays = _staying(e, error, joint, servo, m.drives[i].started, step)
        fresh = e.leftover_share * joint.gears.budget + e.leftover * servo.torque_noise
        fresh *= leverage / (1 + (speed / e.leftover_speed) ** 2)
        blurred = error.leftover**2 + _blur(e, error, joint, servo, force, stays, step)
        leftover = math.sqrt(fresh**2 + stays**2 * (blurred - fresh**2))

        renewal = min(speed / _MOVING + e.stuck_share, 1.0) * step / e.bias_time
        shared = (1 - renewal) * bias * error.bias + stays * error.leftover**2
        error.slow = math.sqrt(bias**2 + leftover**2)
        error.kept = shared / (error.slow * math.sqrt(error.bias**2 + error.leftover**2))
        error.bias, error.leftover = bias, leftover


@jitable
def _staying(
    e: Record, error: Record, joint: Record, servo: Record, has_goal: bool, step: float
) -> float:
    """Return the share of the leftover that lasts through this step."""
    # Unless its goal has moved or the arm shakes, a shaft that turns a little only winds up.
    driven = abs(joint.goal_speed) / _DRIVEN + joint.shake / e.shaken if has_goal else 1.0
    error.driven = max(min(driven, 1.0), error.driven * (1 - step / _DRIVEN_TIME))
    travel = max(abs(joint.velocity) * step, joint.gears.slid) * max(error.driven, e.undriven_share)
    return math.exp(-travel / (e.slide * servo.position_step))


@jitable
def _blur(
    e: Record, error: Record, joint: Record, servo: Record, force: Vector, stays: float, step: float
) -> float:
    """Return the variance that the gears' play and spring add to the leftover in this step."""
    crossed = abs(joint.velocity) * step / (servo.play + servo.position_step)
    flank = e.play_error * servo.position_step / (servo.compliance + 1e-3)
    # Under load, real gears wind up less than their compliance says when the pose changes.
    turned = dot(force, add(vector(joint.jacobian), vector(error.jacobian), -1.0))
    strain = stays * error.strain + turned - joint.known + error.known
    grown = max(strain**2 - error.strain**2, 0.0)
    error.strain, error.known = strain, joint.known
    error.jacobian[0], error.jacobian[1], error.jacobian[2] = vector(joint.jacobian)
    return crossed * (not joint.gears.load) * flank**2 + grown * e.strain_error**2


@jitable
def margin(error: Record) -> float:
    """Return a bound that the error seldom passes [N·m]."""
    return 2 * error.slow + error.quick
