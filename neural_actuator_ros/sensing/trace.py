"""What `Mechanics` makes of a whole recording, for methods that are fitted to it."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.force_filter import JAW_SQUEEZING
from neural_actuator_ros.sensing.frame_check import FrameCheck, UnusableFrame
from neural_actuator_ros.sensing.jaw import Jaw
from neural_actuator_ros.sensing.mechanics import Mechanics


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
    arm, joints = recording.arm, recording.arm.arm_joints
    check, mechanics, jaw = FrameCheck(arm), Mechanics(arm, profile), Jaw()
    if recording.p_gain is not None:
        mechanics.servos = profile.servos.at_p_gain(recording.p_gain)
    rows = np.full((len(recording), 6, joints.stop), np.nan)
    squeezing = np.zeros(len(recording), dtype=bool)
    for row, frame in enumerate(recording.frames()):
        try:
            channels = check.channels(frame)
        except UnusableFrame as unusable:
            if unusable.forget:
                check.reset()
                mechanics.reset()
            continue
        mechanics.update(frame.time, frame.position, *channels)
        known = (mechanics.motor, mechanics.velocity, mechanics.links, *mechanics.jacobian)
        rows[row] = np.array(known)[:, joints]
        squeezing[row] = jaw.update(mechanics) == JAW_SQUEEZING
    return Trace(rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:], squeezing)
