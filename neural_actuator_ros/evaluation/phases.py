"""Which frames of a recording are in contact, free or airborne: from labels and geometry alone."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from neural_actuator_ros.arm.frame import Mask
from neural_actuator_ros.arm.trajectory import Trajectory, spans
from neural_actuator_ros.physics.rigid_body import tool_height

_NO_FORCE = 0.01  # N; NAD's own threshold
_CONTACT = 0.5  # N; above the noise that smoothing leaves in NAD's force sensor
_SMOOTHING = 0.25  # s
_LABEL_SLACK = 0.5  # s; NAD's payload labels switch on round half-seconds
_CLEARANCE = 0.02  # m; play and flex let the tool rise this far before a weight has to follow


def contact_frames(recording: Trajectory) -> Mask:
    """Select the frames whose label, after a running median, exceeds 0.5 N."""
    size = (filter_size(recording, _SMOOTHING / 2), 1)
    smooth = median_filter(recording.force_or_zero(), size, mode="nearest")
    return np.linalg.norm(smooth, axis=1) > _CONTACT


def free_frames(recording: Trajectory) -> Mask:
    """Select the frames that are half a second or more from any labelled force."""
    labelled = np.linalg.norm(recording.force_or_zero(), axis=1) > _NO_FORCE
    return ~maximum_filter1d(labelled, filter_size(recording, _LABEL_SLACK))


def weight_frames(recording: Trajectory) -> Mask:
    """Select the frames whose label points straight down, as a payload's does."""
    label = recording.force_or_zero()
    return (label[:, 2] < -_NO_FORCE) & ~label[:, :2].any(axis=1)


def airborne_frames(recording: Trajectory) -> Mask:
    """Select the frames in which a labelled weight is 2 cm above where it was taken and left."""
    airborne = np.zeros(len(recording), dtype=bool)
    lifts = spans(weight_frames(recording))
    height = tool_height(recording) if lifts else np.empty(0)
    for start, stop in lifts:
        first, last = height[start], height[stop - 1]
        # A recording may start or end in mid-air, so such an end shows no resting height.
        resting = [first] * int(start > 0) + [last] * int(stop < len(recording))
        floor = max(resting, default=min(first, last))
        airborne[start:stop] = height[start:stop] > floor + _CLEARANCE
    return airborne


def filter_size(recording: Trajectory, either_side: float) -> int:
    """Return the frames in a window that reaches `either_side` [s] each way."""
    return 2 * round(either_side / recording.period) + 1
