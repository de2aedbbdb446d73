"""Contact-free motion as evenly spaced rows of NEXT's inputs and target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.phases import free_frames, spans
from neural_actuator_ros.sensing.networks.neural_actuator.rate import resample
from neural_actuator_ros.sensing.networks.next import signals
from neural_actuator_ros.sensing.trace import trace_mechanics

_BLOCK = 250  # rows; every fifth block is set aside for validation
_STD_FLOOR = 0.01  # rad, rad/s or V; a joint that never moved must not be amplified
_ANGLE_STD_FLOOR = 1.0
"""Gravity changes over radians. Magnified, angles would mostly tell one recording from another."""


@dataclass(frozen=True, eq=False)
class Motion:
    """Stretches end to end.

    Attributes:
        age: How many rows of its own stretch come before each row.
    """

    features: Array
    effort: Array
    age: NDArray[np.intp]

    @property
    def ends(self) -> NDArray[np.intp]:
        """The rows at which a whole window ends."""
        return np.flatnonzero(self.age >= signals.WINDOW - 1)

    def statistics(self) -> dict[str, Array]:
        floor = np.full(self.features.shape[1], _STD_FLOOR)
        floor[: self.effort.shape[1]] = _ANGLE_STD_FLOOR
        return {
            "input_mean": self.features.mean(axis=0),
            "input_std": np.maximum(self.features.std(axis=0), floor),
            "effort_mean": self.effort.mean(axis=0),
            "effort_std": np.maximum(self.effort.std(axis=0), _STD_FLOOR),
        }

    def split(self) -> tuple["Motion", "Motion"]:
        """Return four fifths for training and one for validation, with no row in both."""
        rows = np.arange(len(self.age))
        block = max(min(_BLOCK, len(rows) // 5), 1)
        held = rows // block % 5 == 4
        since_edge = np.where(held, rows % block, rows % (5 * block))
        age = np.minimum(self.age, since_edge)
        training, validation = (
            Motion(self.features[part], self.effort[part], age[part]) for part in (~held, held)
        )
        return training, validation


def read_motion(recordings: Sequence[Trajectory], profile: Profile, tracking_error: bool) -> Motion:
    """Where a recording has no duty, the effort is rebuilt from its goals through the profile."""
    stretches = [s for r in recordings for s in _stretches(r, profile, tracking_error)]
    if not stretches:
        raise InputError(
            f"{recordings[0].source} and the rest hold no unbroken second of contact-free motion "
            "under power. Record `neural-actuator sweep`, and give that."
        )
    features, effort = (np.vstack(parts) for parts in zip(*stretches, strict=True))
    return Motion(features, effort, np.concatenate([np.arange(len(f)) for f, _ in stretches]))


def _stretches(
    recording: Trajectory, profile: Profile, tracking_error: bool
) -> list[tuple[Array, Array]]:
    arm, time, goal = recording.arm, recording.time, None
    if tracking_error:
        if recording.goal is None:
            raise InputError(f"{recording.source} has no goals. Leave out --tracking-error.")
        goal = recording.goal[:, arm.arm_joints]
    trace = trace_mechanics(recording, profile)
    features = signals.features(recording.position[:, arm.arm_joints], trace.velocity, goal)
    effort = trace.motor / signals.torque_per_effort(arm, profile.servos)
    usable = np.isfinite(features).all(axis=1) & free_frames(recording)
    stretches = []
    for start, stop in spans(usable):
        rows, at = slice(start, stop), np.arange(time[start], time[stop - 1], signals.PERIOD)
        if len(at) >= signals.WINDOW:
            stretches.append(
                (resample(features[rows], time[rows], at), resample(effort[rows], time[rows], at))
            )
    return stretches
