"""What the cloned tasks share: a simulated SO-101, its poses, and trials that run side by side."""

import math
from dataclasses import dataclass

import numpy as np

from neural_actuator_ros import Estimator, Frame
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.physics.rigid_body import RigidBody

FPS = 30
ARM = load_arm_type("so101")
PROFILE = load_profile(ARM)
LINKS = RigidBody(ARM)


def pose(pan, reach, height, jaw):
    """Return the angles that point the hand down, this far [m] from the base and the table."""
    angles = np.array([0.0, 0.0, 0.3, math.pi / 2 - 0.3, 0.0, jaw])
    keep_level = np.array([[0, 1, 0, -1, 0, 0], [0, 0, 1, -1, 0, 0]], dtype=float).T
    for _ in range(5):
        links = LINKS.at(angles)
        miss = [reach, height] - links.tool_position[::2]
        angles += keep_level @ np.linalg.solve(links.jacobian[::2] @ keep_level, miss)
    angles[0] = pan
    return angles


def through(times, poses, frames):
    """Return each frame's angles on straight lines between the poses at these times [s]."""
    return np.array([np.interp(np.arange(frames) / FPS, times, q) for q in np.transpose(poses)]).T


@dataclass
class Record:
    """Arrays of shape (frames, trials, ...), filled as time passes, and each trial's `cue`."""

    position: np.ndarray
    goal: np.ndarray
    force: np.ndarray
    in_contact: np.ndarray
    cue: np.ndarray


def play(trials, policy, frames, *, estimate=True):
    """Run `policy(record, frame) -> goals`. Force comes from positions and goals, as in `label`."""
    shape = (frames, len(trials))
    cues = np.array([trial.cue for trial in trials])
    record = Record(*(np.zeros((*shape, n)) for n in (6, 6, 3)), np.zeros(shape, bool), cues)
    estimators = [Estimator(ARM, PROFILE) for _ in trials] if estimate else []
    goal = np.array([trial.arm.goal for trial in trials])
    for frame in range(frames):
        record.position[frame] = [trial.arm.frame().position for trial in trials]
        for i, estimator in enumerate(estimators):
            felt = estimator.step(Frame(frame / FPS, record.position[frame, i], goal[i]))
            force = felt.force if felt.valid else record.force[frame - 1, i]  # as in the state
            record.force[frame, i], record.in_contact[frame, i] = force, felt.in_contact
        record.goal[frame] = goal = policy(record, frame)
        for estimator, own in zip(estimators, goal, strict=False):
            estimator.set_goal(own)
        for trial, own in zip(trials, goal, strict=True):
            trial.arm.goal = own
            trial.arm.advance(1 / FPS)
    return record
