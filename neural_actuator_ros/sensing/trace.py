"""What `Mechanics` makes of a whole recording, for methods that are fitted to it."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.force_filter import JAW_SQUEEZING
from neural_actuator_ros.sensing.health.playback import play
from neural_actuator_ros.sensing.jaw import Jaw


@dataclass(frozen=True, eq=False)
class Trace:
    """Attributes of `Mechanics` for the arm's joints, one row a frame; NaN where it is unusable."""

    motor: Array
    velocity: Array
    links: Array
    jacobian: Array
    squeezing: Mask

    @property
    def usable(self) -> Mask:
        return np.isfinite(self.motor[:, 0])


def trace_mechanics(recording: Trajectory, profile: Profile) -> Trace:
    """Follow a recording as the estimator does."""
    joints, jaw = recording.arm.arm_joints, Jaw()
    rows = np.full((len(recording), 6, joints.stop), np.nan)
    squeezing = np.zeros(len(recording), dtype=bool)
    for row, (_, mechanics, _) in enumerate(play([recording], profile)):
        if mechanics is None:
            continue
        known = (mechanics.motor, mechanics.velocity, mechanics.links, *mechanics.jacobian)
        rows[row] = np.array(known)[:, joints]
        squeezing[row] = jaw.update(mechanics) == JAW_SQUEEZING
    return Trace(rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:], squeezing)
