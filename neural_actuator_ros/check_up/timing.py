"""Puts a recording from a busy computer on an even clock."""

import numpy as np
from scipy.signal import savgol_filter

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.trajectory import Trajectory

GAP = 2.5
"""Frames that are further apart, in periods, have a gap between them."""

_PASSES, _WINDOW = 3, 9  # and frames


def resampled(values: Array, times: Array, at: Array) -> Array:
    """Interpolate each column of `values`, whose rows are at `times`."""
    return np.column_stack([np.interp(at, times, column) for column in values.T])


def evened(take: Trajectory) -> Trajectory:
    """Return the angles, duties and voltages at equal steps, apart from any gaps.

    Stamps that jitter by milliseconds would read as violent accelerations. A late reading shows
    in all moving joints at once, each ahead of its smooth path by its speed, and so can be undone.
    """
    assert take.duty is not None and take.voltage is not None
    time, period, steps = take.time, take.period, np.diff(take.time)
    even = np.arange(time[0], time[-1] + period / 2, period)
    jitter = np.minimum(abs(steps - period), period).mean()
    for _ in range(_PASSES):
        angles = resampled(take.position, time, even)
        path, speed = (
            resampled(savgol_filter(angles, _WINDOW, 3, order, period, axis=0), even, time)
            for order in (0, 1)
        )
        ahead = jitter**2 * (speed * (take.position - path)).sum(axis=1)
        certainty = jitter**2 * (speed**2).sum(axis=1) + take.arm.servo.position_step**2
        time = np.maximum.accumulate(time + ahead / certainty)
    within = np.searchsorted(take.time, even).clip(1, len(steps)) - 1
    even = even[steps[within] <= GAP * period]
    position, duty, voltage = (
        resampled(values, time, even) for values in (take.position, take.duty, take.voltage)
    )
    return Trajectory(take.arm, even, position, duty=duty, voltage=voltage)
