"""NAD's columns to SI channels and back, without losing a digit."""

from collections.abc import Mapping

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings.nad_layout import TIMESTAMP, Column, nad_columns

NO_READING = -999.0

# In the other channels -999 is an ordinary reading: a load near its limit, say.
_WITH_SENTINEL = ("position", "goal", "voltage", "temperature", "force")
_SHORT_DECIMALS = 9


def decode(arm: ArmType, table: Mapping[str, Array]) -> dict[str, Array]:
    """Return the channels for which `table` has columns, in SI units."""
    channels: dict[str, Array] = {}
    for column in nad_columns(arm):
        if column.channel and not column.derived and column.name in table:
            if column.channel not in channels:
                width = 3 if column.channel == "force" else len(arm.joints)
                channels[column.channel] = np.full((len(table[TIMESTAMP]), width), np.nan)
            channels[column.channel][:, column.index] = _to_si(column, table[column.name])
    return channels


def encode(trajectory: Trajectory) -> dict[str, Array]:
    """Return every NAD column in order. Telemetry that is absent is NaN, and labels -999."""
    table = {TIMESTAMP: trajectory.time}
    columns = nad_columns(trajectory.arm)
    read_from = {(c.channel, c.index): c for c in columns if not c.derived}
    for column in columns:
        raw = trajectory.columns.get(column.name)
        channel = getattr(trajectory, column.channel) if column.channel else None
        if column.channel is None:
            values = np.full(len(trajectory), column.default) if raw is None else raw
        elif channel is None:
            placeholder = raw is not None and column.channel != "force" and not raw.any()
            values = np.full(len(trajectory), 0.0 if placeholder else np.nan)
        else:
            si = trajectory.arm.to_urdf(channel) if column.derived else channel
            values = _from_si(column, si[:, column.index])
            origin = read_from.get((column.channel, column.index), column)
            if raw is not None and origin.name in trajectory.columns:
                kept = _unchanged(origin, trajectory.columns[origin.name], channel[:, column.index])
                values = np.where(kept, raw, values)
        if column.channel == "force":
            values = np.where(np.isfinite(values), values, NO_READING)
        table[column.name] = values
    return table


def empty_columns(trajectory: Trajectory) -> list[str]:
    """Return the NAD columns, labels aside, for which a trajectory has no value at all."""
    empty = []
    for column in nad_columns(trajectory.arm):
        if column.channel is None:
            values = trajectory.columns.get(column.name, column.default)
        else:
            channel = getattr(trajectory, column.channel)
            values = np.nan if channel is None else channel[:, column.index]
        if column.channel != "force" and np.isnan(values).all():
            empty.append(column.name)
    return empty


def _to_si(column: Column, raw: Array) -> Array:
    absent = ~np.isfinite(raw)
    if column.channel in _WITH_SENTINEL:
        absent |= raw == NO_READING
    return np.where(absent, np.nan, raw * column.scale + column.offset)


def _from_si(column: Column, values: Array) -> Array:
    if column.scale == 1 and column.offset == 0:
        return values
    # Scaling there and back leaves a rounding error, which would make 28 into 28.000000000000004.
    raw = (values - column.offset) / column.scale
    short = np.round(raw, _SHORT_DECIMALS)
    error = 8 * np.spacing(np.abs(raw) + abs(column.offset / column.scale))
    return np.where(np.abs(short - raw) <= error, short, raw) + 0.0


def _unchanged(column: Column, raw: Array, values: Array) -> Mask:
    decoded = _to_si(column, raw)
    was_failed_read = (raw == 0) & (column.channel != "force")
    return (decoded == values) | (np.isnan(values) & (np.isnan(decoded) | was_failed_read))
