"""What a healthy arm leaves unexplained by its own profile."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.sensing.estimator import Estimator, estimator_for
from neural_actuator_ros.sensing.health.block import BLOCK_TIME

_STRETCH = 20.0  # s in which friction is measured once
_MOST_FRAMES = 25_000  # more would only cost time
_LEAST_SAMPLES = 10  # each way in a stretch
_FAST_SHARE = 0.95
_NORMAL = 1.48  # standard deviations in a median error
_LEAST_TURNS, _LEAST_ERRORS = 4, 60


def measure_baseline(
    arm: ArmType, profile: Profile, recordings: Sequence[Trajectory]
) -> dict[str, Array]:
    """Return `Profile.baseline` for a profile that was fitted to these recordings.

    Each joint gets its usual `friction` beyond the profile's and the `scatter` about that [N·m],
    the `play` that it loses in a turn [rad], and the `speed` up to which it was seen [rad/s].
    What the recordings do not show is 0, and so is `measured` for a joint that hardly moved.
    """
    if arm.servo.senses_torque:
        return {}
    frictions: list[list[float]] = [[] for _ in arm.joints]
    errors: list[list[float]] = [[] for _ in arm.joints]
    speeds: list[list[float]] = [[] for _ in arm.joints]
    plays: list[list[float]] = [[] for _ in arm.joints]
    profile = replace(profile, identified=True, baseline={})
    estimator = estimator_for(recordings[0], profile, "physics")
    for stretch in _stretches(recordings):
        blocks = []
        for samples, turns in _free_blocks(stretch, estimator):
            blocks.append(samples)
            for joint in np.flatnonzero(np.isfinite(turns)).tolist():
                plays[joint].append(turns[joint])
        if not blocks:
            continue
        samples = np.concatenate(blocks)
        excess, heading = samples["excess"], samples["heading"] * samples["trusted"]
        for joint, found in enumerate(frictions):
            up, down = (excess[heading[:, joint] == way, joint] for way in (1, -1))
            down = -up if joint == arm.gripper else down  # A jaw is judged only while it opens.
            if min(len(up), len(down)) >= _LEAST_SAMPLES:
                found.append(float(np.median(up) - np.median(down)) / 2)
                errors[joint] += [*up, *-down]
                speeds[joint] += [*np.abs(samples["velocity"][heading[:, joint] != 0, joint])]
    shown = np.array([len(each) >= _LEAST_ERRORS for each in errors])
    friction = _medians(frictions, 1) * shown
    apart = [np.abs(np.array(e) - f).tolist() for e, f in zip(errors, friction, strict=True)]
    scatter = _NORMAL * _medians(apart, _LEAST_ERRORS)
    return {
        "measured": 1.0 * shown,
        "friction": friction,
        "scatter": scatter,
        "play": _medians(plays, _LEAST_TURNS),
        "speed": np.array([np.quantile(each or [0.0], _FAST_SHARE) for each in speeds]),
    }


def _stretches(recordings: Sequence[Trajectory]) -> list[Trajectory]:
    stretches = []
    for recording in recordings:
        rows = max(round(_STRETCH / max(recording.period, 1e-3)), 1)
        stretches += [recording[start : start + rows] for start in range(0, len(recording), rows)]
    share = min(_MOST_FRAMES / max(sum(map(len, stretches)), 1), 1.0)
    kept = np.linspace(0, len(stretches) - 1, round(len(stretches) * share))
    return [stretches[round(index)] for index in kept]


def _free_blocks(stretch: Trajectory, estimator: Estimator) -> Iterator[tuple[Record, Array]]:
    """Yield each block's `SAMPLE` records, and the motion that each joint lost in a turn."""
    free, state = (
        stretch[np.flatnonzero(~stretch.force_or_zero().any(axis=1))],
        estimator.health.state,
    )
    rows, joints = max(round(0.7 * BLOCK_TIME / stretch.period), 1), len(stretch.arm.joints)
    estimator.reset()
    for start in range(0, len(free), rows):
        judged = state["blocks"]
        estimator.run(free[start : start + rows])
        if state["blocks"] > judged:
            samples = state["block"]["samples"][: state["block"]["count"], :joints].copy()
            samples["excess"] += samples["heading"] * state["shared"]["level"][:joints]
            yield samples, state["motors"]["backlash"]["latest"][:joints]


def _medians(values: list[list[float]], least: int) -> Array:
    return np.array([np.median(v) if len(v) >= least else 0.0 for v in values])
