"""A Bayesian filter for the force on the arm, from the torques that its joints show.

    joint j:  external = Jⱼᵀ·force + slowⱼ·errorⱼ + effectsⱼ·traits + quickⱼ·white noise
    force:    a random walk, at the site and along the axes that the present mode allows
    errorⱼ:   a Markov process of unit variance; see `torque_errors.py`
    traits:   constants of an arm that is still being learned; see `adaptation.py`
    mode:     a Markov chain; see `force_modes.py`

It is an interacting multiple model (Blom and Bar-Shalom): one Kalman filter a mode, weighed by how
well each explains the joints.
"""

import math
from dataclasses import asdict

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import apply, dot, matrix, vector
from neural_actuator_ros.sensing import adaptation
from neural_actuator_ros.sensing import force_modes as modes
from neural_actuator_ros.sensing.adaptation import TRAITS
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings
from neural_actuator_ros.sensing.force_modes import AXES, MODES, SITE
from neural_actuator_ros.sensing.mechanics import squeezes
from neural_actuator_ros.sensing.sites import SITES, is_held, locate_sites
from neural_actuator_ros.sensing.torque_errors import ERRORS, update_errors

_START_FORCE = 3.0  # N; spread of a force that is already there at the first frame
_NOISE_TIME = 0.05  # s over which the smoothed torques share their quick error
_LONGEST_STEP = 0.1  # s
_NEGLIGIBLE = (1e-7, 3e-4)  # weights under which a changing and a steady mode are not run
_GRASP_TIME = 0.3  # s of squeezing that make a grasp
_RELEASE_TIME = 0.6  # s

# The state is the force, each joint's error, and the traits. Rows of one length vectorise.
_SIZE = (3 + MAX_JOINTS - 1 + TRAITS + 3) // 4 * 4
_VECTOR = (float, _SIZE)
_MODE = record(weight=float, mean=_VECTOR, covariance=(float, (_SIZE, _SIZE)))
FILTER = record(
    errors=ERRORS,  # with all settings
    rates=(float, (4, MODES, MODES)),
    places=SITES,
    learned=adaptation.ADAPTATION,
    started=bool,
    modes=(_MODE, MODES),
    mixed=(_MODE, MODES),
    squeezed_for=float,
    released_for=float,
    heard=(int, MAX_JOINTS),  # the joints that tell of the force
    force=(float, 3),  # the last estimate
    kept=_VECTOR,
    diffusion=_VECTOR,
    spread=_VECTOR,
    traits=(float, TRAITS),
)


def configure_filter(f: Record, settings: FilterSettings, errors: ErrorSettings) -> None:
    """Call it once the filter's `places` are set."""
    for name, value in (asdict(settings) | asdict(errors)).items():
        f["errors"][name] = value
    f["rates"] = [modes.mode_rates(settings, doing, f["places"]["count"]) for doing in range(4)]


@jitable
def update_filter(f: Record, m: Record, doubt: Record) -> None:
    """Take a frame's mechanics, and the torque error that suspected faults add [N·m]."""
    step, learning = min(m.dt, _LONGEST_STEP), f.learned.active
    size = 3 + m.arm_joints + TRAITS * learning
    if not f.started:
        _start(f, m.arm_joints, size, _jaw_squeezes(m))
    locate_sites(f.places, m)
    if learning:
        adaptation.find_effects(f.learned, m)
    update_errors(f.errors, m, doubt, vector(f.force), f.learned.primed, step)
    for i in range(m.arm_joints):
        f.heard[i], kept = not is_held(f.places, m.joints[i], i), f.errors.joints[i].kept
        f.kept[3 + i], f.diffusion[3 + i] = kept, 1 - kept * kept
    doing, total = _doing(f, m), 0.0
    for index in range(MODES):
        _mix(f, index, size, doing, min(step, 1 / modes.FASTEST))
    for index in range(MODES):
        mode = f.modes[index]
        mode.weight = f.mixed[index].weight
        if mode.weight:
            if index == modes.FREE:
                _unload(f, m, 1.0 if doing == modes.LETTING_GO else f.errors.spring_error)
            _predict(f, index, size, step)
            learns = index == modes.FREE and doing == modes.IDLE and f.learned.calm
            mode.weight *= _observe(f, index, m, size, size if learns else 3 + m.arm_joints)
            total += mode.weight
    for mode in f.modes:
        mode.weight /= total
    if learning and total > 0:  # What is learned lasts, so no NaN may enter it.
        _learn(f, m, 3 + m.arm_joints)


@jitable
def _start(f: Record, joints: int, size: int, squeezing: bool) -> None:
    f.started, f.squeezed_for, f.released_for = True, 0.0, _RELEASE_TIME
    for i in range(_SIZE):
        f.kept[i], f.diffusion[i], f.force[i % 3] = 1.0, 0.0, 0.0
    for index in range(MODES):
        mode = f.modes[index]
        mode.weight = modes.START_WEIGHTS[int(squeezing), index]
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
def _jaw_squeezes(m: Record) -> bool:
    jaw = m.arm_joints
    return jaw < m.chain.count and squeezes(m.servos[jaw], m.joints[jaw])


@jitable
def _doing(f: Record, m: Record) -> int:
    """Return what the arm is doing, as a hint about when a force may come or go."""
    squeezing = _jaw_squeezes(m)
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
                mixed.covariance[axis, axis] += share * f.errors.jump**2


@jitable
def _unload(f: Record, m: Record, share: float) -> None:
    """When a force ends, a joint that sticks may go on showing a `share` of it."""
    moments = f.mixed[modes.FREE].covariance
    for i in range(m.arm_joints):
        lever, error = vector(m.joints[i].jacobian), f.errors.joints[i]
        square = dot(lever, apply(matrix(moments), lever))
        moments[3 + i, 3 + i] += square * (share * error.leftover / error.slow**2) ** 2


@jitable
def _predict(f: Record, index: int, size: int, step: float) -> None:
    mode, mixed, kept = f.modes[index], f.mixed[index], f.kept
    drift = f.errors.steady_drift if index % 2 else f.errors.changing_drift
    for axis in range(3):
        kept[axis], f.diffusion[axis] = AXES[index, axis], AXES[index, axis] * drift**2 * step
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
        slow, own, effects = f.errors.joints[joint].slow, 3 + joint, f.learned.effects[joint]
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
        scatter = f.errors.joints[joint].quick ** 2 * _NOISE_TIME / min(m.dt, _LONGEST_STEP)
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
    # Or a large force that built up slowly could pass for an error, and come back as its opposite.
    for own in range(3, traits):
        mean[own] = min(max(mean[own], -f.errors.most_error), f.errors.most_error)
    return math.sqrt(sharpness) * (f.errors.tail + distance) ** (-f.errors.tail / 2 - 1)


@jitable
def _learn(f: Record, m: Record, first: int) -> None:
    """Hand the traits' mean to the parameters, and keep their covariance for the next start."""
    learned, likeliest = f.learned, f.modes[0]
    for mode in f.modes:
        likeliest = mode if mode.weight > likeliest.weight else likeliest
    for i in range(TRAITS):
        f.traits[i] = 0.0
        for mode in f.modes:
            mode.mean[first + i] = adaptation.bounded(learned, i, mode.mean[first + i])
            f.traits[i] += mode.weight * mode.mean[first + i]
        for mode in f.modes:
            mode.mean[first + i] -= f.traits[i]
        for j in range(TRAITS):
            learned.covariance[i, j] = likeliest.covariance[first + i, first + j]
    adaptation.adapt(learned, m, f.traits)
    learned.active = learned.moved_for < adaptation.LEARNING_TIME
