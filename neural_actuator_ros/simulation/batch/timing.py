"""Between a recording's own stamps and a model's even clock."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.networks.neural_actuator.rate import resample
from neural_actuator_ros.simulation.batch.arms import Arms


def held_goals(goal: Array, time: Array, at: Array, period: float) -> Array:
    """Return the goal in force in the middle of each step that starts at one of the times `at`."""
    return goal[np.searchsorted(time, at + period / 2, side="right") - 1]


def follow_in_time(arms: Arms, start: Array, goal: Array, time: Array) -> Array:
    """Return one arm's positions at `time`, from rest at `start`, as each goal is sent in turn."""
    at = time[0] + arms.period * np.arange(np.ceil((time[-1] - time[0]) / arms.period) + 1)
    goals = held_goals(goal, time, at, arms.period)[:, None]
    arms.reset(start[None, None], goals[:1])
    return resample(np.vstack([start, arms.follow(goals[:-1])[:, 0]]), at, time)
