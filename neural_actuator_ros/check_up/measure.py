"""From a check-up's recording to its entry in the history, unless something disturbed it."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.history import CheckUp, Entry, Measures, now
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.check_up.fit import METHOD, Fit, fit_joints
from neural_actuator_ros.check_up.timing import evened, resampled, unevenness
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.servo import sliding_friction

_LEAST_HEARD = 0.95  # of the frames; late cycles read as a loss of strength, of a fifth at 0.85
_OFF_BEAT = 0.0011  # s; so do cycles that are late and then catch up
_LONGEST_GAP = 0.25  # s
_SMOOTHING = 0.6  # s
_UNEVEN = 0.15  # N·m by which the two rounds may differ
_UNEXPLAINED = 0.3  # N·m; NAD's real, empty arms leave up to 0.14
_PULL = 1.0  # N
_HEAVIEST_TOOL, _CHANGED_TOOL = 0.1, 0.03  # kg
_SLIDING = (0.15, 1.5)  # rad/s
_BIN, _SURROUNDINGS = 0.02, 19  # rad, and bins
_VAGUE_SPRING = 0.12  # `Fit.spread`; it is 0.2 where nothing was learnt


def measure(
    take: Trajectory, done: Array, earlier: Sequence[Entry] = (), *, new_tool: bool = False
) -> CheckUp:
    """Return the entry, or raise `InputError` if the arm was touched, loaded or not heard.

    Args:
        done: How many rounds had been done at each frame.
        earlier: The arm's history.
        new_tool: Accept whatever the hand weighs.
    """
    channels = np.hstack([take.position, take.duty, take.voltage, take.temperature])  # type: ignore[list-item]
    heard = np.isfinite(channels).all(axis=1) & (np.diff(take.time, prepend=-np.inf) > 0)
    due = np.ptp(take.time) / take.arm.period + 1
    take, done = take[heard], done[heard]
    lost = len(take) < _LEAST_HEARD * due or np.diff(take.time).max() > _LONGEST_GAP
    if lost or unevenness(take) > _OFF_BEAT:
        raise InputError(
            "Too many of the servos' readings were lost or late. Close other programs, check the "
            "cables and the bus's rate with `neural-actuator doctor`, and try again."
        )
    last = next((e for e in earlier[::-1] if isinstance(e, CheckUp) and e.method == METHOD), None)
    # The lag is the firmware's. Fitted anew each time, its error would pass for a loss of strength.
    fit = fit_joints(even := evened(take), last.lag if last else None)
    if not new_tool:
        _check_hand(fit.hand_mass, last)
    _check_untouched(even, np.interp(even.time, take.time, done), fit)
    warmth = np.median(take.temperature, axis=0).tolist()  # type: ignore[arg-type]
    joints = {n: _measures(even, fit, i, warmth[i]) for i, n in enumerate(take.arm.joint_names)}
    voltage = float(np.median(take.voltage))  # type: ignore[arg-type]
    facts = take.arm.name, take.identity, METHOD, voltage, fit.hand_mass, fit.lag
    return CheckUp(*facts, joints, time=now())


def _check_hand(mass: float, last: CheckUp | None) -> None:
    added = mass - (last.hand_mass if last else 0.0)
    if abs(added) > (_CHANGED_TOOL if last else _HEAVIEST_TOOL):
        than = "in the last check-up" if last else "as it was built"
        raise InputError(
            f"The hand is about {round(1000 * abs(added), -1):.0f} g "
            f"{'heavier' if added > 0 else 'lighter'} than {than}. Take off any load. "
            "If that is its own weight now, as with a new camera, pass --new-tool."
        )


def _check_untouched(take: Trajectory, done: Array, fit: Fit) -> None:
    """What is the arm's own is the same in both rounds, and not far from the model."""
    surplus = uniform_filter1d(fit.surplus, round(_SMOOTHING / take.period), axis=0)
    first = done < 1
    second = resampled(surplus, done, done[first] + 1)
    uneven = abs(surplus[first] - second).max(axis=0)
    excess = np.maximum(uneven / _UNEVEN, abs(surplus).max(axis=0) / _UNEXPLAINED)
    if excess.max() > 1:
        raise InputError(
            f"Something pushed or held {take.arm.joint_names[excess.argmax()]}. Clear the arm's "
            "way, give its cables slack and try again. If nothing touches it, that joint catches "
            "by itself: look at its gears."
        )
    if fit.pull > _PULL:
        raise InputError(
            f"Something pulled the hand sideways with {fit.pull:.1f} N throughout. "
            "Give the cables slack, stand the arm level and try again."
        )


def _measures(take: Trajectory, fit: Fit, joint: int, temperature: float) -> Measures:
    servo, speed = fit.servos[joint], fit.speed[:, joint]
    # Under the bare links' weight, so that a camera on the wrist does not count as friction.
    load = fit.bare_load[:, joint]
    friction = np.mean(
        [sliding_friction(servo, side * servo.coulomb - load, load) for side in (1, -1)]
    )
    spread = {name: float(shares[joint]) for name, shares in fit.spread.items()}
    bump, angle, roughness = _bump(take.position[:, joint], speed, fit.surplus[:, joint])
    return Measures(
        friction=float(friction),
        strength=float(servo.stall_torque),
        play=float(servo.play),
        spring=float(servo.compliance) if spread["compliance"] < _VAGUE_SPRING else None,
        bump=bump,
        bump_angle=angle,
        bump_sigma=roughness,
        temperature=temperature,
        strength_sigma=spread["stall_torque"],
        play_sigma=spread["play"] * float(servo.play),
    )


def _bump(angle: Array, speed: Array, surplus: Array) -> tuple[float, float, float]:
    """Return the most friction that one angle adds both ways [N·m], that angle, and the noise."""
    edges = np.arange(angle.min(), angle.max() + _BIN, _BIN)
    surplus, speed, ways = uniform_filter1d(surplus, 5), uniform_filter1d(speed, 9), []
    for side in (1, -1):
        sliding = (side * speed > _SLIDING[0]) & (side * speed < _SLIDING[1])
        count, total = (
            np.convolve(np.histogram(angle[sliding], edges, weights=weights)[0], [1, 1], "same")
            for weights in (None, -side * surplus[sliding])
        )
        drag = total / np.maximum(count, 1) * (count >= 4)
        ways.append(drag - median_filter(drag, _SURROUNDINGS))
    both = np.minimum(*ways)
    noise = np.std(ways[0] - ways[1]) / np.sqrt(2) + 1e-6
    return float(both.max()), float(edges[both.argmax()]), float(noise)
