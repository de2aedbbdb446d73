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
    """Return the angles, duties and voltages at equal steps, apart from any gaps."""
    assert take.duty is not None and take.voltage is not None
    time, even, steps = _read_at(take), _even(take), np.diff(take.time)
    within = np.searchsorted(take.time, even).clip(1, len(steps)) - 1
    even = even[steps[within] <= GAP * take.period]
    position, duty, voltage = (
        resampled(values, time, even) for values in (take.position, take.duty, take.voltage)
    )
    return Trajectory(take.arm, even, position, duty=duty, voltage=voltage)


def unevenness(take: Trajectory) -> float:
    """Return by how much the cycles were off their beat [s], where stamps and motion agree."""
    return min(_jitter(time, take.period) for time in (take.time, _read_at(take)))


def _even(take: Trajectory) -> Array:
    return np.arange(take.time[0], take.time[-1] + take.period / 2, take.period)


def _jitter(time: Array, period: float) -> float:
    return float(np.minimum(abs(np.diff(time) - period), period).mean())


def _read_at(take: Trajectory) -> Array:
    """Return when each frame was truly read [s].

    Stamps that jitter by milliseconds would read as violent accelerations. A late reading shows
    in all moving joints at once, each ahead of its smooth path by its speed, and so can be undone.
    """
    time, period, even = take.time, take.period, _even(take)
    jitter = _jitter(time, period)
    for _ in range(_PASSES):
        angles = resampled(take.position, time, even)
        path, speed = (
            resampled(savgol_filter(angles, _WINDOW, 3, order, period, axis=0), even, time)
            for order in (0, 1)
        )
        ahead = jitter**2 * (speed * (take.position - path)).sum(axis=1)
        certainty = jitter**2 * (speed**2).sum(axis=1) + take.arm.servo.position_step**2
        time = np.maximum.accumulate(time + ahead / certainty)
    return time
