"""One step of servo-driven arms, for identification, training data and the environment."""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import Record, blank, compiled, jitable, record
from neural_actuator_ros.physics.model import load_chain
from neural_actuator_ros.physics.servo import (
    SERVO,
    friction_budget,
    loop_duty,
    motor_torque,
    servo_records,
)
from neural_actuator_ros.physics.spatial import ZERO, vector

STOP_MARGIN = 0.2  # rad from the URDF's limits to the hard stops
_LONGEST_STEP = 0.0055  # s

SHAFT = record(
    position=float,
    velocity=float,
    acceleration=float,
    duty=float,
    motor=float,
    voltage=float,
    least_duty=float,
    lower=float,
    upper=float,
    disturbance=float,
    resolution=float,
)
"""One joint's state, and what acts on it.

`lower` and `upper` are its stops [rad], `least_duty` limits a gripper's squeeze, and `disturbance`
adds to its load [N·m]. Its loop reads the position to `resolution` [rad], or exactly if that is 0.
"""


def shafts_at(servos: Record, position: Array) -> Record:
    """Return free joints at rest, with exact encoders, on the servos' usual supply."""
    shafts = blank(SHAFT, *np.shape(position))
    shafts.position, shafts.voltage = position, servos.supply_voltage
    shafts.least_duty, shafts.lower, shafts.upper = -1.0, -np.inf, np.inf
    return shafts


@jitable
def step_shaft(
    servo: Record, shaft: Record, goal: float, load: float, inertia: float, step: float
) -> None:
    """Advance one joint by `step` [s], under a `load` [N·m], with its links' `inertia` [kg·m²]."""
    velocity = shaft.velocity
    read = shaft.position + velocity * step / 2
    if shaft.resolution:
        read = np.rint(read / shaft.resolution) * shaft.resolution
    shaft.duty = max(loop_duty(servo, goal - read, velocity), shaft.least_duty)
    shaft.motor = motor = motor_torque(servo, shaft.duty, shaft.voltage)
    load += shaft.disturbance
    # Implicit in the damping, the loop's included, so that long steps stay stable.
    loop_damping = servo.stall_torque * (servo.velocity_gain + servo.position_gain * step / 2)
    rate = (inertia + servo.armature) / step + loop_damping
    net, budget = rate * velocity + motor + load, friction_budget(servo, motor, load, velocity)
    free = (net - min(max(net, -budget), budget)) / (rate + servo.viscous)
    # A stop that appears inside a joint, as an object does in a closed jaw, does not eject it.
    least, most = min(shaft.lower - shaft.position, 0.0), max(shaft.upper - shaft.position, 0.0)
    shaft.velocity = min(max(free, least / step), most / step)
    shaft.acceleration = (shaft.velocity - velocity) / step
    shaft.position += shaft.velocity * step


class Stepper:
    """Many arms of one type. Change any of the records below between steps.

    Attributes:
        chains: One `CHAIN` an arm.
        servos, shafts: `SERVO` and `SHAFT` records, of shape (arms, joints).
    """

    def __init__(self, arm: ArmType, profile: Profile, position: Array) -> None:
        """Start at rest, at positions of shape (arms, joints) [rad]."""
        self.chains = blank(links.CHAIN, len(position))
        self.chains[:] = load_chain(arm, profile)
        self.servos = blank(SERVO, *position.shape)
        self.servos[:] = servo_records(profile.servos, arm.servo)
        self.shafts = shafts_at(self.servos, position)
        self.shafts.lower, self.shafts.upper = arm.lower - STOP_MARGIN, arm.upper + STOP_MARGIN

    def advance(self, goal: Array, duration: float, force_in_base: Array | float = 0.0) -> None:
        """Hold each arm's goals [rad], and a force on its tool [N], for `duration` [s]."""
        goals, forces = np.empty(self.shafts.shape), np.empty((len(self.shafts), 3))
        goals[:], forces[:] = goal, force_in_base
        _advance(self.chains, self.servos, self.shafts, goals, forces, duration)


@compiled
def _advance(
    chains: Record, servos: Record, shafts: Record, goal: Array, force: Array, duration: float
) -> None:
    size, steps = goal.shape[1], math.ceil(duration / _LONGEST_STEP)
    placed, work = np.empty((size, links.SLOTS, 6)), np.empty((size, links.SLOTS, 6))
    position, velocity, still = np.empty(size), np.empty(size), np.zeros(size)
    bias, offset, mass = np.empty(size), np.zeros(size), np.empty((size, size))
    for arm in range(len(goal)):
        chain = chains[arm]
        for i in range(size):
            position[i], velocity[i] = shafts[arm, i].position, shafts[arm, i].velocity
        links.place(chain, position, placed)
        links.inverse_dynamics(chain, placed, vector(force[arm]), velocity, still, work, bias)
        if servos[arm, 0].senses_torque:  # Such an arm makes up for its own links.
            links.inverse_dynamics(chain, placed, ZERO, velocity, still, work, offset)
        links.mass_matrix(chain, placed, mass)
        for _ in range(steps):
            for i in range(size):
                # The other joints' latest accelerations stand in for those being solved for.
                load = offset[i] - bias[i]
                for j in range(size):
                    load -= mass[i, j] * shafts[arm, j].acceleration * (i != j)
                step_shaft(
                    servos[arm, i], shafts[arm, i], goal[arm, i], load, mass[i, i], duration / steps
                )
                shafts[arm, i].motor += offset[i]
