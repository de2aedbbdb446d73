"""Contact-free motion as evenly spaced rows of NEXT's inputs and target."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.phases import free_frames
from neural_actuator_ros.physics.servo import servo_records
from neural_actuator_ros.sensing.estimator import estimator_for
from neural_actuator_ros.sensing.networks.neural_actuator.rate import resample
from neural_actuator_ros.sensing.networks.next import signals
from neural_actuator_ros.sensing.networks.next.inputs import Inputs, PublishedInputs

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


def read_motion(recordings: Sequence[Trajectory], profile: Profile, inputs: Inputs) -> Motion:
    """Where a recording has no duty, the effort is rebuilt from its goals through the profile."""
    stretches = [s for r in recordings for s in _stretches(r, profile, inputs)]
    if not stretches:
        raise InputError(
            f"{recordings[0].source} and the rest hold no unbroken second of contact-free motion "
            "under power. Record `neural-actuator sweep`, and give that."
        )
    features, effort = (np.vstack(parts) for parts in zip(*stretches, strict=True))
    return Motion(features, effort, np.concatenate([np.arange(len(f)) for f, _ in stretches]))


def _stretches(
    recording: Trajectory, profile: Profile, inputs: Inputs
) -> list[tuple[Array, Array]]:
    arm, joints = recording.arm, recording.arm.arm_joints
    if isinstance(inputs, PublishedInputs) and recording.goal is None:
        raise InputError(f"{recording.source} has no goals. Leave out --tracking-error.")
    # Live, the profile stays as it is. An estimator that learned the arm would bend the target.
    estimator = estimator_for(recording, replace(profile, identified=True), "physics")
    gains = profile.servos.p_gain if recording.p_gain is None else recording.p_gain
    servos = servo_records(profile.servos.at_p_gain(gains), arm.servo)[joints]
    scale, stretches = signals.torque_per_effort(arm, profile.servos), []
    for part in recording.stretches(free_frames(recording), signals.WINDOW * signals.PERIOD):
        estimator.reset()
        trace = estimator.trace(part)[:, joints].view(np.ndarray)
        for (rows,) in ndimage.find_objects(ndimage.label(np.isfinite(trace["motor"][:, 0]))[0]):
            time, reader = part.time[rows], copy.copy(inputs)
            features = [reader.read(*row, servos) for row in zip(time, trace[rows], strict=True)]
            effort = trace["motor"][rows] / scale
            if len(at := np.arange(time[0], time[-1], signals.PERIOD)):
                stretches.append(
                    (resample(np.array(features), time, at), resample(effort, time, at))
                )
    return stretches
