"""A short name for a recording's content, by which a fitted thing can say what it has seen."""

import hashlib

import numpy as np

from neural_actuator_ros.arm.trajectory import Trajectory


def fingerprint(recording: Trajectory) -> str:
    """Digest the arm's motion in encoder steps, which outlasts renaming and a change of format."""
    arm = recording.arm
    steps = np.diff(recording.position[:, arm.arm_joints], axis=0) / arm.servo.position_step
    return hashlib.sha256(np.rint(np.nan_to_num(steps)).astype("<i8").tobytes()).hexdigest()[:12]
