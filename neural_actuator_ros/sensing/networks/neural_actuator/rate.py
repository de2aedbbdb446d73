"""Bringing telemetry of any rate to the one that the network was trained at."""

from dataclasses import replace
from typing import Any

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings.nad.columns import SI_UNITS
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout

_RATE_TOLERANCE = 1.4
"""Rows within this factor of the network's period count as its frames, as NAD's jittery ones do."""


def is_at_period(period: float, layout: Layout) -> bool:
    return 1 / _RATE_TOLERANCE <= period / layout.period <= _RATE_TOLERANCE


def resample(rows: Array, time: Array, at: Array) -> Array:
    """Interpolate between rows, and hold the first and the last beyond them."""
    place = np.interp(at, time, np.arange(len(time)))
    below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
    share = (place - below).reshape(-1, *[1] * (rows.ndim - 1))
    return rows[below] + share * (rows[above] - rows[below])


def at_network_rate(trajectory: Trajectory, layout: Layout) -> Trajectory:
    """Return the trajectory itself, or a resampled one if it was recorded at another rate."""
    time = trajectory.time
    if is_at_period(trajectory.period, layout):
        return trajectory
    at = np.arange(time[0], time[-1] + layout.period, layout.period)
    channels: dict[str, Any] = {
        name: resample(values, time, at)
        for name in SI_UNITS
        if (values := getattr(trajectory, name)) is not None
    }
    columns = {name: resample(values, time, at) for name, values in trajectory.columns.items()}
    return replace(
        trajectory, time=at, columns=columns, torque_enabled=None, faults=None, **channels
    )
