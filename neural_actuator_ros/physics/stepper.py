"""One step of servo-driven arms, for identification, training data and the environment."""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.command import (
    FIRMWARE,
    SENT,
    arrived_goal,
    cut_back,
    ramp_goal,
    send_goal,
    start_goals,
)
from neural_actuator_ros.physics.compiling import Record, blank, compiled, jitable, record
from neural_actuator_ros.physics.model import load_chain
from neural_actuator_ros.physics.servo import (
    SERVO,
    friction_budget,
    gear_load,
    gear_twist,
    loop_duty,
    motor_torque,
    servo_records,
)
from neural_actuator_ros.physics.spatial import ZERO, vector

STOP_MARGIN = 0.2  # rad from the URDF's limits to the hard stops
_LONGEST_STEP = 0.0055  # s
_COUPLING_TIME = 0.01  # s; without this smoothing, the joints would shake each other apart
_DRAG, _BEARING = 0.02, 0.06  # shares of `viscous` and `coulomb` that act outside the gears

SHAFT = record(
    position=float,
    velocity=float,
    acceleration=float,  # of the rotor, smoothed
    twist=float,  # by how much it leads the rotor
    rotor_speed=float,
    load=float,  # in the gears
    duty=float,
    motor=float,
    firmware=FIRMWARE,
    voltage=float,
    least_duty=float,  # limits a gripper's squeeze
    lower=float,  # its stops
    upper=float,
    disturbance=float,  # adds to its load
    resolution=float,  # to which its loop reads the position; exactly if 0
)
"""One joint's state, and what acts on it, in rad, s, V and N·m."""


def shafts_at(servos: Record, position: Array) -> Record:
    """Return free joints at rest, with exact encoders, on the servos' usual supply."""
    shafts = blank(SHAFT, *np.shape(position))
    shafts.position, shafts.voltage, shafts.load = position, servos.supply_voltage, np.nan
    shafts.least_duty, shafts.lower, shafts.upper = -1.0, -np.inf, np.inf
    return shafts


@jitable
def step_shaft(
    servo: Record, shaft: Record, goal: float, load: float, inertia: float, step: float
) -> None:
    """Advance one joint by `step` [s], under a `load` [N·m], with its links' `inertia` [kg·m²].

    A shaft whose own `load` is NaN starts with its gears settled.
    """
    velocity, speed, load = shaft.velocity, shaft.rotor_speed, load + shaft.disturbance
    bearing = _BEARING * servo.coulomb
    if math.isnan(shaft.load):
        shaft.load = load - bearing * np.sign(velocity)
        shaft.twist = gear_twist(servo, shaft.load)
        shaft.rotor_speed = speed = velocity
    read = shaft.position + velocity * step / 2
    if shaft.resolution:
        read = np.rint(read / shaft.resolution) * shaft.resolution
    error = ramp_goal(servo, shaft.firmware, goal, step) - read
    duty = max(loop_duty(servo, error, velocity), shaft.least_duty)
    shaft.duty = cut_back(servo, shaft.firmware, duty, velocity, step)
    shaft.motor = motor = motor_torque(servo, shaft.duty, shaft.voltage)

    # Implicit in the spring and all damping, the loop's included, so that long steps stay stable.
    loop_damping = servo.stall_torque * (servo.velocity_gain + servo.position_gain * step / 2)
    rate, drag = servo.armature / step + loop_damping, _DRAG * servo.viscous
    rotor_mobility, mobility = 1 / (rate + servo.viscous - drag), 1 / (inertia / step + drag)
    pushed, pulled = rate * speed + motor, inertia / step * velocity + load
    budget = friction_budget(servo, motor, shaft.load, speed) - bearing
    # A stop that appears inside a joint, as an object does in a closed jaw, does not eject it.
    least = min(shaft.lower - shaft.position, 0.0) / step
    most = max(shaft.upper - shaft.position, 0.0) / step
    for attempt in range(3):
        net, outer = pushed + shaft.load, pulled - shaft.load
        free = (outer - min(max(outer, -bearing), bearing)) * mobility
        speed = (net - min(max(net, -budget), budget)) * rotor_mobility
        shaft.velocity = min(max(free, least), most)
        twist = shaft.twist + step * (shaft.velocity - speed)
        if attempt < 2:
            give = step * (rotor_mobility + mobility * (shaft.velocity == free))
            shaft.load = gear_load(servo, twist + give * shaft.load, give)
    surge = (speed - shaft.rotor_speed) / step
    shaft.acceleration += (surge - shaft.acceleration) * step / (step + _COUPLING_TIME)
    shaft.twist, shaft.rotor_speed = twist, speed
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
        self._sent, self._time = np.zeros(position.shape, SENT), 0.0

    @property
    def records(self) -> tuple[Record, ...]:
        """The whole state, as `advance_arms` takes it."""
        return tuple(map(np.asarray, (self.chains, self.servos, self.shafts, self._sent)))

    def advance(self, goal: Array, duration: float, force_in_base: Array | float = 0.0) -> None:
        """Hold each arm's goals [rad], and a force on its tool [N], for `duration` [s]."""
        goals, forces = np.empty(self.shafts.shape), np.empty((len(self.shafts), 3))
        goals[:], forces[:] = goal, force_in_base
        advance_arms(self.records, goals, forces, self._time, duration)
        self._time += duration


@compiled
def advance_arms(
    records: tuple[Record, ...], goal: Array, force: Array, time: float, duration: float
) -> None:
    chains, servos, shafts, sent = records
    size, steps = goal.shape[1], math.ceil(duration / _LONGEST_STEP)
    placed, work = np.empty((size, links.SLOTS, 6)), np.empty((size, links.SLOTS, 6))
    position, velocity, still = np.empty(size), np.empty(size), np.zeros(size)
    bias, offset, mass = np.empty(size), np.zeros(size), np.empty((size, size))
    for arm in range(len(goal)):
        chain = chains[arm]
        for i in range(size):
            position[i], velocity[i] = shafts[arm, i].position, shafts[arm, i].velocity
            if not time:
                start_goals(sent[arm, i], shafts[arm, i].firmware, position[i])
            send_goal(sent[arm, i], time, goal[arm, i])
        links.place(chain, position, placed)
        links.inverse_dynamics(chain, placed, vector(force[arm]), velocity, still, work, bias)
        if servos[arm, 0].senses_torque:  # Such an arm makes up for its own links.
            links.inverse_dynamics(chain, placed, ZERO, velocity, still, work, offset)
        links.mass_matrix(chain, placed, mass)
        for index in range(steps):
            step = duration / steps
            for i in range(size):
                servo, shaft, now = servos[arm, i], shafts[arm, i], time + index * step
                # The other joints' latest accelerations stand in for those being solved for.
                load = offset[i] - bias[i]
                for j in range(size):
                    load -= mass[i, j] * shafts[arm, j].acceleration * (i != j)
                arrived = arrived_goal(servo, sent[arm, i], now, now + step)
                step_shaft(servo, shaft, arrived, load, mass[i, i], step)
                shaft.motor += offset[i]
