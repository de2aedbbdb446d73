"""What the GeAN benchmarks share: windows of recorded motion, and the errors of replaying them."""

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.batch.gean import HISTORY, load_ensemble
from neural_actuator_ros.simulation.batch.gean_arms import GeanArms

STEPS = 500


def cut(stretches, steps, stride):
    """Return positions and goals of shape (HISTORY + 1 + steps, windows, joints)."""
    rows = HISTORY + 1 + steps
    windows = [
        (stretch.position[start : start + rows], stretch.goal[start : start + rows])
        for stretch in stretches
        for start in range(0, len(stretch) - rows + 1, stride)
    ]
    return tuple(np.stack(channel, axis=1) for channel in zip(*windows, strict=True))


def replay_errors(arms, windows):
    """Start from each window's history, follow its goals, and return the absolute errors [°]."""
    position, goal = windows
    arms.reset(position[: HISTORY + 1], goal[: HISTORY + 1])
    return np.degrees(np.abs(arms.follow(goal[HISTORY:-1]) - position[HISTORY + 1 :]))


def gean_arms(model, robot):
    arm = load_arm_type(robot)
    return GeanArms(arm, load_ensemble(read_model_folder(model, arm), arm))
