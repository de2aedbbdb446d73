"""Finding LeRobot's `max_relative_target` in a dataset, which does not state it.

That option keeps each goal within a distance of the joint, but the dataset has the goal that was
asked for. A servo's speed rises with its distance from the goal, so where goals were cut, it stops
rising at that distance.
"""

import math
from collections.abc import Sequence

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.recordings.lerobot.units import Units

_TRIED = np.array([1, 1.5, 2, 2.5, *range(3, 21)], dtype=np.float64)  # in the dataset's units
_FULL_DUTY = 22.0  # degrees off its goal at which a servo with LeRobot's gain can do no more
_SURELY_CUT = 15.0  # beyond it, the servo's own top speed looks the same
_LAGS = 4  # frames over which a goal takes effect
_LEAST_STEP = 0.3  # a frame; a slower joint may be stuck or blocked
_FEWEST_CUT = 20  # frames
_BETTER = 0.85


def find_cut(motions: Sequence[tuple[Array, Array]], units: Units) -> float:
    """Take each episode's states and actions. Return the distance, or infinity if none shows."""
    rows = [_rows(state, action, units) for state, action in motions if len(state) > _LAGS]
    if not rows:
        return math.inf
    table = np.concatenate(rows)
    joints = [
        own[np.isfinite(own).all(axis=1) & (np.abs(own[:, 0]) > _LEAST_STEP)]
        for own in table.swapaxes(0, 1)
    ]
    distance = np.abs(np.concatenate(joints)[:, 1])
    best = min(_TRIED, key=lambda cut: np.square(_misses(joints, cut)).sum())
    far = distance > 1.25 * best
    # A load or a push also leaves a joint far from its goal, but on one side only.
    both_ways = sum(
        min((side * own[:, 1] > 1.5 * best).sum() for side in (1, -1)) for own in joints
    )
    if best > _SURELY_CUT or both_ways < _FEWEST_CUT:
        return math.inf
    with_cut, without = (np.square(_misses(joints, c)[far]).sum() for c in (best, _FULL_DUTY))
    return float(best) if with_cut < _BETTER * without else math.inf


def _rows(state: Array, action: Array, units: Units) -> Array:
    """For each frame and arm joint: its step, its last distances from the goal, and its load."""
    distance = (action - state)[:, :-1]
    lagged = [distance[_LAGS - 1 - lag : -1 - lag] for lag in range(_LAGS)]
    step = np.diff(state[_LAGS - 1 :, :-1], axis=0)
    pitch = np.cumsum(units.position(state[_LAGS - 1 : -1])[:, 1:4], axis=1)
    weight = [np.broadcast_to(c[:, None], step.shape) for f in (np.sin, np.cos) for c in f(pitch).T]
    return np.stack([step, *lagged, np.sign(step), *weight], axis=2)


def _misses(joints: Sequence[Array], cut: float) -> Array:
    """Return by how much the best linear law misses each step, if goals were cut like this."""
    misses = []
    for own in joints:
        causes = np.c_[np.clip(own[:, 1 : 1 + _LAGS], -cut, cut), own[:, 1 + _LAGS :]]
        misses.append(own[:, 0] - causes @ np.linalg.lstsq(causes, own[:, 0], rcond=None)[0])
    return np.concatenate(misses)
