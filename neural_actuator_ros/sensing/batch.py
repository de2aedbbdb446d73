"""Force for many episodes at once. Side by side, they share NumPy's cost per call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.contact import contact_state
from neural_actuator_ros.sensing.frame_check import FrameCheck, UnusableFrame
from neural_actuator_ros.sensing.mechanics import Mechanics
from neural_actuator_ros.sensing.models import load_force_model
from neural_actuator_ros.sensing.offline import estimate_trajectory
from neural_actuator_ros.sensing.physics import PhysicsModel

_MAX_LANES = 64
_CALL_COST = 8  # lanes that take as long as one step's NumPy calls


@dataclass(frozen=True, eq=False)
class Forces:
    """`force` and `in_contact` of `Estimate`, one row a frame; NaN where a frame is unusable."""

    force: Array
    in_contact: Mask


def estimate_episodes(
    episodes: Sequence[Trajectory], profile: Profile | None = None, model: str | Path = "default"
) -> list[Forces]:
    """Return what a fresh `Estimator` makes of the positions and goals of each episode of one arm.

    The condition monitor does not run, so a faulty joint is trusted like a healthy one.
    """
    arm = episodes[0].arm
    profile, method = load_profile(arm, profile), load_force_model(model, arm)
    episodes = [Trajectory(arm, e.time, e.position, e.goal) for e in episodes]
    if not isinstance(method, PhysicsModel):
        singly = (estimate_trajectory(episode, profile, model) for episode in episodes)
        return [Forces(estimates.force, estimates.in_contact) for estimates in singly]
    results = [Forces(np.full((len(e), 3), np.nan), np.zeros(len(e), bool)) for e in episodes]
    runs = [(place, rows) for place, e in enumerate(episodes) for rows in _unbroken_runs(e)]
    runs.sort(key=lambda run: -len(run[1]))
    mechanics = Mechanics(arm, profile)
    for group in _groups([len(rows) for _, rows in runs]):
        lanes = _run([episodes[place][rows] for place, rows in runs[group]], mechanics, method)
        for lane, (place, rows) in enumerate(runs[group]):
            results[place].force[rows] = lanes.force[: len(rows), lane]
            results[place].in_contact[rows] = lanes.in_contact[: len(rows), lane]
    return results


def _unbroken_runs(episode: Trajectory) -> list[np.ndarray]:
    """Return the usable rows, split where the estimator would start afresh."""
    check = FrameCheck(episode.arm)
    runs: list[list[int]] = [[]]
    for row, frame in enumerate(episode.frames()):
        try:
            check.channels(frame)
            runs[-1].append(row)
        except UnusableFrame as unusable:
            if unusable.forget:
                check.reset()
                runs.append([])
    return [np.array(rows) for rows in runs if rows]


def _groups(lengths: Sequence[int]) -> Iterator[slice]:
    """Split falling lengths where padding the rest would cost more than a pass of their own."""
    first = 0
    for place, length in enumerate(lengths):
        joining = min(len(lengths) - place, _MAX_LANES - (place - first))
        if not joining or (lengths[first] - length) * joining > _CALL_COST * length:
            yield slice(first, place)
            first = place
    if lengths:
        yield slice(first, len(lengths))


def _run(runs: Sequence[Trajectory], mechanics: Mechanics, method: PhysicsModel) -> Forces:
    """Return arrays of shape (rows, lanes, ...). The first run is the longest."""
    steps = np.arange(len(runs[0]))
    padded = [run[np.minimum(steps, len(run) - 1)] for run in runs]
    time, position, goal = (
        np.stack([getattr(run, name) for run in padded], axis=1)
        for name in ("time", "position", "goal")
    )
    time = time + mechanics.arm.period * np.maximum(steps[:, None] + 1 - [*map(len, runs)], 0)
    result = Forces(np.empty((*time.shape, 3)), np.zeros(time.shape, bool))
    mechanics.reset()
    method.reset()
    touching: Mask | bool = False
    for row in steps:
        mechanics.update(time[row], position[row], goal[row])
        result.force[row], _, probability, _ = method.update(mechanics)
        result.in_contact[row] = touching = contact_state(probability, touching)
    return result
