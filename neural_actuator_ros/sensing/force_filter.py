"""A Bayesian filter for the force on the arm, from the torques that its joints show.

    joint j:  external = Jⱼᵀ·force + slowⱼ·errorⱼ + effectsⱼ·traits + quickⱼ·white noise
    force:    a random walk, at the site and along the axes that the present mode allows
    errorⱼ:   Ornstein-Uhlenbeck of unit variance, and all but frozen while the joint sticks
    traits:   constants of an arm that is still being learned; see `adaptation.py`
    mode:     a Markov chain; see `force_modes.py`

It is an interacting multiple model (Blom and Bar-Shalom): one Kalman filter a mode, weighed by how
well each explains the joints. `slow` includes the width of the joint's interval, so a joint whose
load is unknown still shows how that load changes.
"""

import math
from dataclasses import asdict, fields

import numpy as np

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import add, apply, dot, matrix, vector
from neural_actuator_ros.sensing import adaptation
from neural_actuator_ros.sensing import force_modes as modes
from neural_actuator_ros.sensing.adaptation import TRAITS
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings
from neural_actuator_ros.sensing.force_modes import AXES, MODES, SITE
from neural_actuator_ros.sensing.joint_error import NETWORK, log_error
from neural_actuator_ros.sensing.mechanics import squeezes
from neural_actuator_ros.sensing.sites import SITES, is_held, locate_sites

_START_FORCE = 3.0  # N; spread of a force that is already there at the first frame
_START_TIME = 0.1  # s in which the smoothing catches up with an arm that was already moving
_NOISE_TIME = 0.05  # s over which the smoothed torques share their quick error
_LONGEST_STEP = 0.1  # s; keeps each mode's chance of ending below 1
_NEGLIGIBLE = (1e-7, 3e-4)  # weights under which a changing and a steady mode are not run
_MOVING = 0.03  # rad/s
_DRIVEN, _DRIVEN_TIME = 0.01, 0.3  # rad/s of a goal, and s for which it counts
_SATURATION = 0.7  # duty from which supplies sag and the laws are little known
_GRASP_TIME = 0.3  # s of squeezing that make a grasp
_RELEASE_TIME = 0.6  # s

# The state is the force, each joint's error, and the traits. Rows of one length vectorise.
_SIZE = (3 + MAX_JOINTS - 1 + TRAITS + 3) // 4 * 4
_VECTOR, _ROW = (float, _SIZE), (float, MAX_JOINTS)
_MODE = record(weight=float, mean=_VECTOR, covariance=(float, (_SIZE, _SIZE)))
FILTER = record(
    **{f.name: float for settings in (FilterSettings, ErrorSettings) for f in fields(settings)},
    rates=(float, (4, MODES, MODES)),
    network=NETWORK,
    places=SITES,
    learned=adaptation.ADAPTATION,
    started=bool,
    modes=(_MODE, MODES),
    mixed=(_MODE, MODES),
    squeezed_for=float,
    released_for=float,
    heard=(int, MAX_JOINTS),  # the joints that tell of the force
    quick=_ROW,  # their errors [N·m]
    slow=_ROW,
    steady=_ROW,  # the two parts of the slow one
    transient=_ROW,
    strain=_ROW,
    known=_ROW,
    levers=(float, (MAX_JOINTS, 3)),
    force=(float, 3),
    driven=_ROW,  # whether their goals have just moved, from 0 to 1
    kept=_VECTOR,
    diffusion=_VECTOR,
    spread=_VECTOR,
    traits=(float, TRAITS),
)


def configure_filter(f: Record, settings: FilterSettings, errors: ErrorSettings) -> None:
    """Call it once the filter's `places` are set."""
    for name, value in (asdict(settings) | asdict(errors)).items():
        f[name] = value
    f["rates"] = [modes.mode_rates(settings, doing, f["places"]["count"]) for doing in range(4)]


@jitable
def update_filter(f: Record, m: Record, doubt: Record) -> None:
    """Take a frame's mechanics, and the torque error that suspected faults add [N·m]."""
    step, learning = min(m.dt, _LONGEST_STEP), f.learned.active
    size = 3 + m.arm_joints + TRAITS * learning
    if not f.started:
        _start(f, m.arm_joints, size)
    locate_sites(f.places, m)
    if learning:
        adaptation.find_effects(f.learned, m)
    _weigh_joints(f, m, doubt, step)
    doing, total = _doing(f, m), 0.0
    for index in range(MODES):
        _mix(f, index, size, doing, step)
    for index in range(MODES):
        mode = f.modes[index]
        mode.weight = f.mixed[index].weight
        if mode.weight:
            if index == modes.FREE:
                _unload(f, m, 1.0 if doing == modes.LETTING_GO else f.spring_error)
            _predict(f, index, size, step)
            mode.weight *= _observe(
                f, index, m, size, size if doing == modes.IDLE else 3 + m.arm_joints
            )
            total += mode.weight
    for mode in f.modes:
        mode.weight /= total
    if learning:
        _learn(f, m, 3 + m.arm_joints)


@jitable
def _start(f: Record, joints: int, size: int) -> None:
    f.started, f.squeezed_for, f.released_for = True, 0.0, _RELEASE_TIME
    for index in range(MODES):
        mode = f.modes[index]
        mode.weight = modes.START_WEIGHTS[index]
        for i in range(_SIZE):
            for j in range(_SIZE):
                mode.covariance[i, j] = 0.0
            mode.mean[i] = 0.0
        for i in range(3 + joints):
            mode.covariance[i, i] = AXES[index, i] * _START_FORCE**2 if i < 3 else 1.0
        for i in range(3 + joints, size):
            for j in range(3 + joints, size):
                mode.covariance[i, j] = f.learned.covariance[i - 3 - joints, j - 3 - joints]


@jitable
def _weigh_joints(f: Record, m: Record, doubt: Record, step: float) -> None:
    """Set each joint's errors, and how much of its slow one lasts through this step."""
    for i in range(_SIZE):
        f.kept[i], f.diffusion[i] = 1.0, 0.0
    unsettled = math.exp(-m.age / _START_TIME) if m.age < 10 * _START_TIME else 0.0
    for i in range(m.arm_joints):
        joint, servo = m.joints[i], m.servos[i]
        quick = f.noise * servo.torque_noise
        if f.network.loaded:
            quick *= math.exp(log_error(f.network, joint.history))
        else:
            quick += f.noise_per_shake * servo.viscous * joint.shake
        share = f.noise_per_torque + unsettled + max(abs(joint.duty) - _SATURATION, 0.0)
        f.quick[i] = quick + share * abs(joint.motor) + doubt[i]
        f.heard[i] = not is_held(f.places, joint, i)
        _age_errors(f, i, m, doubt[i], step)


@jitable
def _age_errors(f: Record, i: int, m: Record, doubt: float, step: float) -> None:
    """A slow error is a bias, and what the friction law got wrong in the rotor's last slide."""
    joint, servo, gears = m.joints[i], m.servos[i], m.joints[i].gears
    speed = abs(joint.velocity)
    # A load that drives the gears backwards also raises their friction.
    leverage = 1 / (1 - min(servo.load_friction, 0.9) * np.sign(gears.load * joint.velocity))
    bias = f.bias * servo.torque_noise + f.bias_per_speed * servo.viscous * speed
    bias += f.unknown_share * abs(joint.motor) * f.learned.primed
    bias = (bias + f.bias_per_friction * gears.budget) * leverage**f.levered + doubt
    if not m.age:
        f.steady[i], f.transient[i], f.driven[i] = bias, gears.hidden / math.sqrt(f.slack), 0.0
    # Unless its goal has moved, a shaft that turns a little only winds the gears up.
    driven = min(abs(joint.goal_speed) / _DRIVEN, 1.0) if m.drives[i].started else 1.0
    driven = min(driven + f.shaken_share * joint.shake, 1.0)
    f.driven[i] = max(driven, f.driven[i] * (1 - step / _DRIVEN_TIME))
    travel = max(speed * step, gears.slid) * max(f.driven[i], f.undriven_share)
    kept = math.exp(-travel / (f.slide * servo.position_step))
    fresh = f.transient_share * gears.budget + f.transient_noise * servo.torque_noise
    fresh *= leverage**f.levered / (1 + (speed / f.transient_speed) ** 2)
    # The play is only known roughly, so crossing it blurs where the other flank begins.
    crossed = speed * step * (not gears.load) / (servo.play + servo.position_step)
    blurred = crossed * (f.play_error * servo.position_step / (servo.compliance + 1e-3)) ** 2
    # Under load, real gears wind up less than their compliance says when the pose changes.
    moved = dot(vector(f.force), add(vector(joint.jacobian), vector(f.levers[i]), -1.0))
    strain = kept * f.strain[i] + (moved - joint.known + f.known[i]) * (m.age > 0)
    blurred += f.strain_error**2 * max(strain**2 - f.strain[i] ** 2, 0.0)
    f.strain[i], f.known[i] = strain * (m.age > 0), joint.known
    for axis in range(3):
        f.levers[i, axis] = joint.jacobian[axis]
    transient = math.sqrt(fresh**2 + kept**2 * (f.transient[i] ** 2 - fresh**2 + blurred))
    renewal = min(speed / _MOVING + f.stuck_share, 1.0) * step / f.bias_time
    shared = (1 - renewal) * bias * f.steady[i] + kept * f.transient[i] ** 2
    before, f.slow[i] = math.hypot(f.steady[i], f.transient[i]), math.hypot(bias, transient)
    f.kept[3 + i] = shared / (before * f.slow[i])
    f.diffusion[3 + i], f.steady[i], f.transient[i] = 1 - f.kept[3 + i] ** 2, bias, transient


@jitable
def _doing(f: Record, m: Record) -> int:
    """Return what the arm is doing, as a hint about when a force may come or go."""
    jaw = m.arm_joints
    squeezing = jaw < m.chain.count and squeezes(m.servos[jaw], m.joints[jaw])
    f.squeezed_for = (f.squeezed_for + m.dt) * squeezing
    f.released_for = (f.released_for + m.dt) * (f.squeezed_for < _GRASP_TIME)
    if f.places.parked:
        return modes.PARKED
    if squeezing:
        return modes.SQUEEZING
    return modes.LETTING_GO if f.released_for < _RELEASE_TIME else modes.IDLE


@jitable
def _mix(f: Record, target: int, size: int, doing: int, step: float) -> None:
    """Fill one of `mixed` with its share of every mode. Its weight is 0 if it is not worth it."""
    mixed, total = f.mixed[target], 0.0
    for source in range(MODES):
        total += f.modes[source].weight * (
            (source == target) + f.rates[doing, target, source] * step
        )
    mixed.weight = total * (total > _NEGLIGIBLE[target % 2])
    if not mixed.weight:
        return
    for j in range(_SIZE):
        mixed.mean[j] = 0.0
    for i in range(size):
        for j in range(_SIZE):
            mixed.covariance[i, j] = 0.0
    for source in range(MODES):
        mode = f.modes[source]
        share = mode.weight * ((source == target) + f.rates[doing, target, source] * step) / total
        if share > _NEGLIGIBLE[0] * 1e-3:
            for j in range(_SIZE):
                mixed.mean[j] += share * mode.mean[j]
            for i in range(size):
                mean = mode.mean[i]
                for j in range(_SIZE):  # Second moments, until `_predict`.
                    mixed.covariance[i, j] += share * (mode.covariance[i, j] + mean * mode.mean[j])
            for axis in range(3 * (source != target and not target % 2 and target != modes.FREE)):
                mixed.covariance[axis, axis] += share * f.jump**2


@jitable
def _unload(f: Record, m: Record, share: float) -> None:
    """When a force ends, a joint that sticks may go on showing a `share` of it."""
    moments = f.mixed[modes.FREE].covariance
    for i in range(m.arm_joints):
        lever = vector(m.joints[i].jacobian)
        square = dot(lever, apply(matrix(moments), lever))
        moments[3 + i, 3 + i] += square * (share * f.transient[i] / f.slow[i] ** 2) ** 2


@jitable
def _predict(f: Record, index: int, size: int, step: float) -> None:
    mode, mixed, kept = f.modes[index], f.mixed[index], f.kept
    drift = f.steady_drift if index % 2 else f.changing_drift
    fade = 1 - step * (drift / f.usual_force) ** 2 / 2
    for axis in range(3):
        kept[axis], f.diffusion[axis] = AXES[index, axis] * fade, AXES[index, axis] * drift**2 * step
    for i in range(size):
        mean, share = mixed.mean[i], kept[i]
        for j in range(_SIZE):
            mode.covariance[i, j] = (mixed.covariance[i, j] - mean * mixed.mean[j]) * (
                share * kept[j]
            )
        mode.covariance[i, i] += f.diffusion[i]
        mode.mean[i] = mean * share


@jitable
def _observe(f: Record, index: int, m: Record, size: int, free: int) -> float:
    """Update a mode by one joint after another, and return how well it explains them.

    States from `free` on count as uncertain, but stay as they are.
    """
    mode, spread, site = f.modes[index], f.spread, f.places.sites[SITE[index]]
    mean, covariance, traits = mode.mean, mode.covariance, 3 + m.arm_joints
    distance, sharpness = 0.0, 1.0
    for joint in range(m.arm_joints):
        if not f.heard[joint]:
            continue
        slow, own, effects = f.slow[joint], 3 + joint, f.learned.effects[joint]
        lever = x, y, z = vector(site.jacobian[joint])
        for j in range(_SIZE):
            pulled = x * covariance[0, j] + y * covariance[1, j] + z * covariance[2, j]
            spread[j] = pulled + slow * covariance[own, j]
        surprise = m.joints[joint].external
        surprise -= dot(lever, vector(mean)) + slow * mean[own]
        for i in range(traits, size):
            effect = effects[i - traits]
            surprise -= effect * mean[i]
            for j in range(_SIZE):
                spread[j] += effect * covariance[i, j]
        scatter = f.quick[joint] ** 2 * _NOISE_TIME / min(m.dt, _LONGEST_STEP)
        variance = dot(lever, vector(spread)) + slow * spread[own] + scatter
        for i in range(traits, size):
            variance += effects[i - traits] * spread[i]
        for i in range(free):
            gain = spread[i] / variance
            mean[i] += gain * surprise
            for j in range(_SIZE):
                covariance[i, j] -= gain * spread[j]
        for i in range(free, size):
            for j in range(free):
                covariance[i, j] = covariance[j, i]
        distance, sharpness = distance + surprise**2 / variance, sharpness * scatter / variance
    return math.sqrt(sharpness) * (f.tail + distance) ** (-f.tail / 2 - 1)


@jitable
def _learn(f: Record, m: Record, first: int) -> None:
    """Hand the traits' mean to the parameters, and keep their covariance for the next start."""
    learned, likeliest = f.learned, f.modes[0]
    for mode in f.modes:
        likeliest = mode if mode.weight > likeliest.weight else likeliest
    for i in range(TRAITS):
        f.traits[i] = 0.0
        for mode in f.modes:
            f.traits[i] += mode.weight * mode.mean[first + i]
        for mode in f.modes:
            mode.mean[first + i] -= f.traits[i]
        for j in range(TRAITS):
            learned.covariance[i, j] = likeliest.covariance[first + i, first + j]
    adaptation.adapt(learned, m, f.traits)
    learned.active = learned.moved_for < adaptation.LEARNING_TIME
