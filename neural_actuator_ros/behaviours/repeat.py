"""The motions with which an arm repeats by itself what a hand has shown it."""

from collections.abc import Sequence

import numpy as np

from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.behaviours.motion import Motion
from neural_actuator_ros.errors import InputError

_MOVED = 0.02  # rad
_MARGIN = 0.5  # s of rest that are kept at each end


def there_and_back(frames: Sequence[Frame]) -> tuple[Motion, Motion]:
    """Return the way that these frames' goals took, and the same way backwards."""
    shown = [f for f in frames if f.goal is not None and np.isfinite(f.goal + f.position).all()]
    time, position = np.array([f.time for f in shown]), np.array([f.position for f in shown])
    if not shown or np.ptp(position, axis=0).max() < 2 * _MOVED:
        raise InputError("The arm was not moved, so there is nothing to repeat.")
    away_from_start, away_from_end = (
        time[abs(position - end).max(axis=1) > _MOVED] for end in position[[0, -1]]
    )
    kept = (time > away_from_start[0] - _MARGIN) & (time < away_from_end[-1] + _MARGIN)
    time, goals = time[kept], np.array([frame.goal for frame in shown])[kept]
    phases = ("repeat",) * len(time)
    return (
        Motion(tuple(time - time[0]), goals, phases),
        Motion(tuple(time[-1] - time[::-1]), goals[::-1], phases),
    )
