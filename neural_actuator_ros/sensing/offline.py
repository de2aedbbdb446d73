"""The estimator run over a recording."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.estimator import Estimator


@dataclass(frozen=True, eq=False)
class Estimates:
    """The fields of `Estimate`, each with one row a frame."""

    time: Array
    force: Array
    sigma: Array
    contact_probability: Array
    in_contact: Mask
    grip_effort: Array
    actuator_torque: Array
    external_torque: Array
    condition: Array
    problem: np.ndarray


def estimate_trajectory(
    trajectory: Trajectory,
    profile: str | Path | Profile | None = None,
    model: str | Path = "default",
) -> Estimates:
    """Run a fresh estimator over a recording. It never sees the labels."""
    estimator = Estimator(trajectory.arm, profile, model, p_gain=trajectory.p_gain)
    return run_estimator(estimator, trajectory)


def run_estimator(estimator: Estimator, trajectory: Trajectory) -> Estimates:
    """Continue an estimator through a recording, or through the next part of one."""
    rows = [estimator.step(frame) for frame in trajectory.frames()]
    return Estimates(*(np.array([getattr(row, f.name) for row in rows]) for f in fields(Estimates)))
