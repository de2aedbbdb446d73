"""A load's mass from frames in which joints carried it, best both up and down."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.physics.servo import friction_budget, motor_torque, warmth

LEAST_LEVER = 0.05
"""The horizontal distance [m] from the tool below which a joint tells too little of a weight."""
_SMOOTHING = 0.04  # s
_SLIDING = 0.06  # rad/s; any slower, stiction and the gears' wind-up count
_MEMORY = 0.1  # s for which an error in the torque lasts
_FRICTION_DOUBT = 0.1  # share by which a joint's friction may be off the profile's
_ZERO_SHARE = 0.25  # of a joint's `torque_noise` that is the same both ways
_DISCORD_SHARE = 0.5  # of the joints' disagreement that stays in their mean
_GRASP = 0.002  # m by which a load's centre may be off without the joints disagreeing
_OTHER_POSE = 0.05  # m of change in a lever, after which a tare no longer cancels that


class Reading(NamedTuple):
    """What each joint makes of the load, on the profile's scale; NaN if it has not carried it.

    Attributes:
        masses: In kg.
        noises: Their standard deviations, from the motion and from friction alone [kg].
        levers: The mean horizontal distance to the tool [m].
    """

    masses: Array
    noises: Array
    levers: Array

    @property
    def shares(self) -> Array:
        """Each joint's say. It depends on the pose alone, so that a tare cancels what it should."""
        squares = np.nan_to_num(self.levers) ** 2
        return squares / (squares.sum() or np.nan)

    def times(self, factor: float) -> "Reading":
        return self._replace(masses=self.masses * factor, noises=self.noises * factor)


def net_mass(
    model: ArmModel, reading: Reading, tare: Reading | None = None, scale_error: float | None = None
) -> tuple[float, float]:
    """Return the mass beyond the tare's, and its standard deviation [kg].

    `scale_error` stands in for the profile's.
    """
    shares = reading.shares
    masses, noises, levers = np.nan_to_num(reading)
    mass, noise, uncancelled = shares @ masses, np.linalg.norm(shares * noises), 1.0
    if tare:
        tared, tare_noises, tare_levers = np.nan_to_num(tare)
        mass, masses = mass - tare.shares @ tared, masses - tared
        noise = np.hypot(noise, np.linalg.norm(tare.shares * tare_noises))
        uncancelled = min(abs(levers - tare_levers).max() / _OTHER_POSE, 1.0)
    zero = uncancelled * _ZERO_SHARE * (shares @ model.laws["torque_noise"]) / (shares @ levers)
    # As when the load's centre is not at the tool frame, or one motor has weakened.
    discord = np.sqrt(shares @ (masses - shares @ masses) ** 2)
    scale = model.profile.scale_error if scale_error is None else scale_error
    share = math.hypot(scale, _GRASP / (shares @ levers))
    return float(mass), math.hypot(noise, zero / GRAVITY, _DISCORD_SHARE * discord, share * mass)


def read_load(model: ArmModel, take: Trajectory, selected: Mask | bool = True) -> Reading:
    """Fit a mass at the tool frame and a factor on friction to each joint's sliding frames.

    The two can be told apart because friction changes sides when the joint turns round.
    """
    laws, width = model.laws, _SMOOTHING / take.period

    def smooth(values: Array) -> Array:
        return np.asarray(gaussian_filter1d(values, width, axis=0, mode="nearest"))

    def rate(values: Array) -> Array:
        return np.asarray(np.gradient(values, axis=0) / np.gradient(smooth(take.time))[:, None])

    speed = rate(position := smooth(take.position))
    links = model.body.at(position, speed, acceleration := rate(speed))
    tool_acceleration = rate(rate(links.tool_position)) + np.array([0.0, 0.0, GRAVITY])
    per_kg = np.einsum("tij,ti->tj", links.jacobian, tool_acceleration)
    assert take.duty is not None
    heat = None if take.temperature is None else np.median(take.temperature, axis=0)
    motor = smooth(take.duty * torque_per_duty(model, take.voltage, heat))
    spare = motor - laws["viscous"] * speed - laws["armature"] * acceleration - links.torque
    levers = abs(links.jacobian[:, 2])
    used = minimum_filter1d(abs(speed), 2 * round(width) + 1, axis=0) > _SLIDING
    used &= (levers > LEAST_LEVER) & np.isfinite(spare) & np.reshape(selected, (-1, 1))

    reading = Reading(*np.full((3, len(laws)), np.nan))
    for j in np.flatnonzero(used.sum(axis=0) * take.period > _MEMORY):
        rows, law = used[:, j], laws[j]
        noise = law["torque_noise"] * np.sqrt(_MEMORY / take.period)
        prior, fitted = np.diag([0.0, (noise / _FRICTION_DOUBT) ** 2]), np.zeros(2)
        for _ in range(4):  # Friction grows with the load that is being solved for.
            mass, excess = fitted
            loads = -links.torque[rows, j] - np.outer([mass, mass + 1e-3], per_kg[rows, j])
            budgets = friction_budget(law, motor[rows, j], loads, speed[rows, j])
            friction, heavier = np.sign(speed[rows, j]) * budgets
            error = spare[rows, j] - mass * per_kg[rows, j] - (1 + excess) * friction
            slopes = np.array([per_kg[rows, j] + (heavier - friction) / 1e-3, friction])
            inverse = np.linalg.inv(slopes @ slopes.T + prior)
            fitted = fitted + inverse @ (slopes @ error - prior @ fitted)
        scatter = error.std() * np.sqrt(_MEMORY / take.period)
        gain = (inverse @ slopes)[0]
        unknown = gain @ friction * _FRICTION_DOUBT  # What is left of it after a one-way lift.
        reading.masses[j], reading.levers[j] = fitted[0], levers[rows, j].mean()
        reading.noises[j] = np.hypot(scatter * np.linalg.norm(gain), unknown)
    return reading


def safe_duty(model: ArmModel) -> Array:
    """Return the duties that leave the servos' overload protection unarmed."""
    return np.asarray(0.95 * np.minimum(model.laws["overload_duty"], model.laws["max_duty"]))


def torque_per_duty(model: ArmModel, voltage: Array | None, temperature: Array | None) -> Array:
    """Return each motor's torque at full duty [N·m]. The profile fills in a missing reading."""
    laws = model.laws

    def known(readings: Array | None, usual: Array) -> Array:
        return usual if readings is None else np.where(readings > 0, readings, usual)

    motor = motor_torque(laws, 1.0, known(voltage, laws["supply_voltage"]))
    return np.asarray(motor * warmth(laws, known(temperature, laws["temperature"])))
