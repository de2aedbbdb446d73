"""A Bayesian filter for the force at the tool, from joints that may be stuck.

    joint j:  least ≤ Jⱼᵀ·force + biasⱼ·slowⱼ + quickⱼ ≤ most
    force:    a random walk, along the axes that the present mode allows
    slowⱼ:    Ornstein-Uhlenbeck of unit variance, so that a flaw in the profile is no evidence
    mode:     a Markov chain over no force, a vertical one and any, the last two steady or changing

A moving joint gives an equation, and a stuck one only an interval, so the filter must remember what
it felt last. It is an interacting multiple model (Blom and Bar-Shalom): one Kalman filter a mode,
weighed by how well each explains the joints.
"""

import math
from dataclasses import asdict, fields

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import ZERO, Vector, add, dot, inverse, vector
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings
from neural_actuator_ros.sensing.joint_error import NETWORK, log_error
from neural_actuator_ros.sensing.mechanics import squeezes

_FREE, _WEIGHT, _LIFTING, _PUSH, _PUSHING = range(5)
_AXES = np.array([[0, 0, 0], [0, 0, 1], [0, 0, 1], [1, 1, 1], [1, 1, 1]], dtype=np.float64)
_MODES = len(_AXES)
_START_WEIGHTS = np.array([0.9, 0.05, 0.0, 0.05, 0.0]) + 1e-6
_START_FORCE = 3.0  # N; spread of a force that is already there at the first frame
_NOISE_TIME = 0.05  # s over which the smoothed torques share their quick error
_LONGEST_STEP = 0.1  # s; keeps each mode's chance of ending below 1
_HABIT_TIME = 0.5  # s
_SMALL_SHAKE = 0.2  # rad/s²; about what one encoder step makes
_LEAST_NOVELTY = 0.02
_ANY_FORCE = 1 / 10.0**2  # 1/N²; caps the hidden force at a singularity
_JAW_IDLE, _JAW_SQUEEZING, _JAW_LETTING_GO = range(3)
_GRASP_TIME = 0.3  # s of squeezing that make a grasp
_RELEASE_TIME = 0.6  # s

_SIZE = 3 + MAX_JOINTS
_MODE = record(weight=float, mean=(float, _SIZE), covariance=(float, (_SIZE, _SIZE)))
_ROW = (float, MAX_JOINTS)
FILTER = record(
    **{f.name: float for settings in (FilterSettings, ErrorSettings) for f in fields(settings)},
    rates=(float, (3, _MODES, _MODES)),  # by the jaw's state, to each row's mode from each column's
    network=NETWORK,
    started=bool,
    modes=(_MODE, _MODES),  # over the force and then each joint's slow error
    mixed=(_MODE, _MODES),
    squeezed_for=float,
    released_for=float,
    usual_motor=_ROW,
    quick=_ROW,  # the joints' errors [N·m]
    slow=_ROW,
    spread=(float, _SIZE),
    force=(float, 3),  # in base axes [N]
    sigma=(float, 3),
    loaded=float,  # the probability that there is any force
)


def configure_filter(f: Record, settings: FilterSettings, errors: ErrorSettings) -> None:
    for name, value in (asdict(settings) | asdict(errors)).items():
        f[name] = value
    f["rates"] = [_mode_rates(settings, jaw) for jaw in range(3)]


def _mode_rates(settings: FilterSettings, jaw: int) -> Array:
    """Return the rate of going to each row's mode from each column's."""
    rates = np.zeros((_MODES, _MODES))
    rates[[_LIFTING, _PUSHING], _FREE] = settings.onset_rate
    rates[_PUSHING, _WEIGHT] = rates[_WEIGHT, _PUSH] = settings.onset_rate
    rates[_LIFTING, _WEIGHT] = rates[_PUSHING, _PUSH] = settings.change_rate
    rates[_WEIGHT, _LIFTING] = rates[_PUSH, _PUSHING] = settings.settle_rate
    rates[_FREE, [_LIFTING, _PUSHING]] = settings.end_rate
    if jaw == _JAW_SQUEEZING:
        rates[_LIFTING, _FREE] = settings.gripped_onset_rate
        rates[_FREE, _LIFTING] = settings.gripped_end_rate
    if jaw == _JAW_LETTING_GO:
        rates[_FREE, [_WEIGHT, _LIFTING]] = settings.release_rate
    return rates - np.diag(rates.sum(axis=0))


@jitable
def update_filter(f: Record, m: Record, doubt: Record) -> None:
    """Take a frame's mechanics, and the torque error that suspected faults add [N·m]."""
    size, step = 3 + m.arm_joints, min(m.dt, _LONGEST_STEP)
    if not f.started:
        _start(f, size)
    novelty = _weigh_joints(f, m, doubt)
    _mix(f, size, _jaw_state(f, m), math.sqrt(novelty) * step)
    total = 0.0
    for index in range(_MODES):
        _predict(f, index, size, step)
        mode = f.modes[index]
        mode.weight *= _observe(f, index, m, step) ** novelty
        total += mode.weight
    force = square = ZERO
    for index in range(_MODES):
        mode = f.modes[index]
        mode.weight = mode.weight / total + 1e-12
        (x, y, z), covariance = vector(mode.mean), mode.covariance
        second = covariance[0, 0] + x * x, covariance[1, 1] + y * y, covariance[2, 2] + z * z
        force, square = add(force, (x, y, z), mode.weight), add(square, second, mode.weight)
    unseen = add(ZERO, _hidden_variance(f, m), f.hidden_share**2)
    for axis in range(3):
        variance = square[axis] - force[axis] ** 2 + f.scale_share**2 * dot(force, force)
        f.force[axis], f.sigma[axis] = force[axis], math.sqrt(variance + unseen[axis])
    f.loaded = 1 - f.modes[_FREE].weight


@jitable
def _start(f: Record, size: int) -> None:
    f.started, f.squeezed_for, f.released_for = True, 0.0, _RELEASE_TIME
    for i in range(MAX_JOINTS):
        f.usual_motor[i] = 0.0
    for index in range(_MODES):
        mode = f.modes[index]
        mode.weight = _START_WEIGHTS[index]
        for i in range(size):
            for j in range(size):
                mode.covariance[i, j] = 0.0
            mode.mean[i] = 0.0
            mode.covariance[i, i] = _AXES[index, i] * _START_FORCE**2 if i < 3 else 1.0


@jitable
def _weigh_joints(f: Record, m: Record, doubt: Record) -> float:
    """Set the joints' errors. Return how much is going on, from 0 to 1.

    The same reading over and over is no new evidence, and would wear a held weight away.
    """
    stir = 0.0
    for i in range(m.chain.count):
        joint, servo = m.joints[i], m.servos[i]
        quick = f.noise * servo.torque_noise
        if f.network.loaded:
            quick *= math.exp(log_error(f.network, joint.history))
        else:
            quick += servo.armature * joint.shake
        f.quick[i] = quick + f.noise_per_torque * abs(joint.motor) + doubt[i]
        f.slow[i] = f.bias * servo.torque_noise + doubt[i]
        change = joint.motor - f.usual_motor[i]
        f.usual_motor[i] += change * m.dt / (m.dt + _HABIT_TIME)
        stir = max(stir, abs(change) / servo.torque_noise + joint.shake / _SMALL_SHAKE)
    return min(stir * stir + _LEAST_NOVELTY, 1.0)


@jitable
def _jaw_state(f: Record, m: Record) -> int:
    """Return what the gripper is doing, as a hint about when a weight may come or go."""
    jaw = m.arm_joints
    squeezing = jaw < m.chain.count and squeezes(m.servos[jaw], m.joints[jaw])
    f.squeezed_for = (f.squeezed_for + m.dt) * squeezing
    f.released_for = (f.released_for + m.dt) * (f.squeezed_for < _GRASP_TIME)
    if squeezing:
        return _JAW_SQUEEZING
    return _JAW_LETTING_GO if f.released_for < _RELEASE_TIME else _JAW_IDLE


@jitable
def _mix(f: Record, size: int, jaw: int, duration: float) -> None:
    """Fill `mixed` with each mode's share of the others, as second moments."""
    for target in range(_MODES):
        mixed = f.mixed[target]
        mixed.weight = 0.0
        for i in range(size):
            mixed.mean[i] = 0.0
            for j in range(size):
                mixed.covariance[i, j] = 0.0
        for source in range(_MODES):
            mode = f.modes[source]
            share = mode.weight * ((source == target) + f.rates[jaw, target, source] * duration)
            if not share:
                continue
            mixed.weight += share
            for i in range(size):
                mean = mode.mean[i]
                mixed.mean[i] += share * mean
                for j in range(i + 1):
                    mixed.covariance[i, j] += share * (mode.covariance[i, j] + mean * mode.mean[j])


@jitable
def _predict(f: Record, index: int, size: int, step: float) -> None:
    """Move a mode on by `step` [s], and keep its new mean in `mixed` too."""
    mode, mixed, kept = f.modes[index], f.mixed[index], f.spread
    mode.weight, scale = mixed.weight, 1 / mixed.weight
    drift = f.changing_drift if index in (_LIFTING, _PUSHING) else f.steady_drift
    for i in range(size):
        kept[i] = _AXES[index, i] if i < 3 else 1 - step / f.bias_time
        mode.mean[i] = mixed.mean[i] = mixed.mean[i] * scale * kept[i]
        for j in range(i + 1):
            value = mixed.covariance[i, j] * scale * kept[i] * kept[j] - mode.mean[i] * mode.mean[j]
            mode.covariance[i, j] = mode.covariance[j, i] = value
        mode.covariance[i, i] += step * (kept[i] * drift**2 if i < 3 else 2 / f.bias_time)


@jitable
def _observe(f: Record, index: int, m: Record, step: float) -> float:
    """Update a mode by one joint after another. Return how well it explains them."""
    mode, prior, spread = f.modes[index], f.mixed[index].mean, f.spread
    size, distance, sharpness = 3 + m.arm_joints, 0.0, 1.0
    for j in range(m.arm_joints):
        joint, slow, own = m.joints[j], f.slow[j], 3 + j
        lever = x, y, z = vector(joint.jacobian)
        expected = dot(lever, vector(prior)) + slow * prior[own]
        observed = min(max(expected, joint.least), joint.most)
        # Deep inside its interval, a stuck joint says next to nothing.
        depth = min(max(joint.least - expected, expected - joint.most), 0.0)
        scatter = (f.quick[j] ** 2 + f.slack * depth * depth) * _NOISE_TIME / step
        covariance = mode.covariance
        for i in range(size):
            spread[i] = x * covariance[0, i] + y * covariance[1, i] + z * covariance[2, i]
            spread[i] += slow * covariance[own, i]
        precision = 1 / (dot(lever, vector(spread)) + slow * spread[own] + scatter)
        surprise = observed - dot(lever, vector(mode.mean)) - slow * mode.mean[own]
        for i in range(size):
            gain = spread[i] * precision
            mode.mean[i] += gain * surprise
            for k in range(size):
                covariance[i, k] -= gain * spread[k]
        distance += surprise * surprise * precision
        sharpness *= scatter * precision
    return math.sqrt(sharpness) * (f.tail + distance) ** (-f.tail / 2 - 1)


@jitable
def _hidden_variance(f: Record, m: Record) -> Vector:
    """Return the variance [N²] of the forces that stay within every joint's interval."""
    x, y, z = (_ANY_FORCE, 0.0, 0.0), (0.0, _ANY_FORCE, 0.0), (0.0, 0.0, _ANY_FORCE)
    for j in range(m.arm_joints):
        joint = m.joints[j]
        felt = add(ZERO, vector(joint.jacobian), 1 / (joint.most - joint.least + 2 * f.quick[j]))
        x, y, z = add(x, felt, felt[0]), add(y, felt, felt[1]), add(z, felt, felt[2])
    x, y, z = inverse((x, y, z))[0]
    return x[0], y[1], z[2]
