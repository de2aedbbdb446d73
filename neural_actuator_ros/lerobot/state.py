"""The columns that force adds to LeRobot's `observation.state`, live and in a labelled dataset."""

import math
from collections.abc import Sequence

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.estimate import Estimate, Estimates

# They are forces in newtons. But `lerobot-rollout` drops every value whose name ends in neither
# ".pos" nor ".vel", and it sends those that end in ".pos" to the arms as goals.
NAMES = ("force_x.vel", "force_y.vel", "force_z.vel", "grip_force.vel")


def state_names(prefixes: Sequence[str] = ("",)) -> list[str]:
    """Return the names that follow the positions of all the arms, such as "left_" and "right_"."""
    return [prefix + name for prefix in prefixes for name in NAMES]


class ForceState:
    """One arm's values for `NAMES` [N]. Each is its last valid one, or zero before there is any."""

    def __init__(self, arm: ArmType) -> None:
        self._jaw = arm.jaw
        self.values = [0.0] * len(NAMES)

    def step(self, estimate: Estimate, position: Array) -> list[float]:
        """Take a frame's estimate and its joint angles [rad]."""
        return self._hold(estimate.force.tolist(), estimate.grip_effort, float(position[-1]))

    def run(self, estimates: Estimates, position: Array) -> Array:
        """Return one row for each frame, as `step` would."""
        columns = estimates.force, estimates.grip_effort, position[:, -1]
        rows = list(map(self._hold, *(column.tolist() for column in columns)))
        return np.reshape(rows, (-1, len(NAMES)))

    def _hold(self, force: list[float], grip_effort: float, jaw_angle: float) -> list[float]:
        new = [*force, self._jaw.force(grip_effort, jaw_angle) if self._jaw else math.nan]
        self.values = [n if math.isfinite(n) else o for n, o in zip(new, self.values, strict=True)]
        return self.values
