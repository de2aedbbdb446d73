"""The published force and pose measures, and stricter ones. docs/evaluation.md defines each.

Scores are numbers by name. One that a recording cannot give is NaN, and averages skip it.
"""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.evaluation.phases import airborne_frames, contact_frames, free_frames
from neural_actuator_ros.recordings.nad.columns import nad_columns
from neural_actuator_ros.sensing.contact import contact_probability

Scores = dict[str, float]

_SIGMAS_FOR_90 = 1.6449
_OUTCOMES = ("contact_hits", "contact_false_alarms", "contact_misses")


def windows(arm: ArmType) -> tuple[int, ...]:
    """Return the numbers of first steps over which the published tables average."""
    return (100, 300, 500) if arm.name == "so101" else (10, 100, 200, 300, 400, 500, 600)


def force_scores(
    recording: Trajectory,
    force: Array,
    sigma: Array | None = None,
    in_contact: Mask | None = None,
) -> Scores:
    """Score an estimate [N] that has one row a frame. As published, the last row is left out.

    A missing label counts as 0 N, as published. So does a missing estimate, so that no method
    gains by keeping silent.
    """
    answered = np.all(np.isfinite(force[:-1]), axis=1)
    force = np.where(answered[:, None], force[:-1], 0.0)
    error = np.abs(force - recording.force_or_zero()[:-1])
    airborne, contact, free = (
        select(recording)[:-1] for select in (airborne_frames, contact_frames, free_frames)
    )
    felt = (
        contact_probability(np.linalg.norm(force, axis=1)) > 0.5
        if in_contact is None
        else in_contact[:-1]
    )
    covered = np.full_like(error, np.nan)
    if sigma is not None and np.isfinite(sigma).any():
        covered = (error <= _SIGMAS_FOR_90 * sigma[:-1]).astype(np.float64)
    outcomes = (felt & contact, felt & ~contact, ~felt & contact)
    return _with_summaries(
        {
            **_windowed("force_mae", error, recording.arm),
            "vertical_mae": _mean(error[:, 2]),
            "contact_mae": _mean(error[contact]),
            "airborne_mae": _mean(error[airborne]),
            "airborne_vertical_mae": _mean(error[airborne, 2]),
            "false_force": _mean(np.linalg.norm(force[free & answered], axis=1)),
            "false_contact": _mean(felt[free & answered]),
            **{name: _mean(frames) for name, frames in zip(_OUTCOMES, outcomes, strict=True)},
            "contact_coverage": _mean(covered[contact]),
            "airborne_coverage": _mean(covered[airborne]),
            "answered": _mean(answered),
        }
    )


def pose_scores(recording: Trajectory, position: Array) -> Scores:
    """Score predicted shaft angles [rad], one row a frame. The first row is given, so left out.

    The units are the published ones: `joint_mae/NAME` is in degrees of NAD's `pos` column, which
    for the SO-101's jaw are per cent of its opening, and `finger_mae/NAME` in mm of travel.
    """
    arm, scores = recording.arm, {}
    error = np.abs(arm.to_urdf(position) - arm.to_urdf(recording.position))[1:]
    columns = [c for c in nad_columns(arm) if c.channel == "position" and not c.derived]
    for column, joint in zip(columns, arm.joints, strict=True):
        if joint.crank:
            name, scale = f"finger_mae/{joint.name}", 1000.0
        else:
            name, scale = f"joint_mae/{joint.name}", math.degrees(1 / abs(column.scale))
        scores.update(_windowed(name, scale * error[:, column.index], arm))
    return _with_summaries(scores)


def mean_scores(scores: Sequence[Scores], tasks: Sequence[Hashable] | None = None) -> Scores:
    """Average recordings equally; or, given each one's task, average the tasks equally."""
    if tasks is not None:
        scores = [
            mean_scores([s for s, its_task in zip(scores, tasks, strict=True) if its_task == task])
            for task in dict.fromkeys(tasks)
        ]
    names = dict.fromkeys(name for score in scores for name in score)
    return _with_summaries(
        {name: _mean_of_known(s.get(name, math.nan) for s in scores) for name in names}
    )


def _with_summaries(scores: Scores) -> Scores:
    """Add the figures that must be formed after averaging."""
    if _OUTCOMES[0] in scores:
        hits, false_alarms, misses = (scores[name] for name in _OUTCOMES)
        defined = hits + misses > 0
        scores["contact_f1"] = hits / (hits + (false_alarms + misses) / 2) if defined else math.nan
    by_window: dict[str, list[float]] = {}
    for name, value in scores.items():
        if name.startswith("joint_mae/"):
            by_window.setdefault("".join(name.partition("@")[1:]), []).append(value)
    for window, values in by_window.items():
        scores[f"worst_joint_mae{window}"] = float(np.max(values))
    return scores


def _windowed(name: str, error: Array, arm: ArmType) -> Scores:
    scores = {name: _mean(error)}
    for steps in windows(arm):
        scores[f"{name}@{steps}"] = _mean(error[:steps]) if len(error) >= steps else math.nan
    return scores


def _mean(values: Array | Mask) -> float:
    return float(values.mean()) if values.size else math.nan


def _mean_of_known(values: Iterable[float]) -> float:
    return _mean(np.array([value for value in values if not math.isnan(value)]))
