"""An arm's NAD columns: their layout, matching a header to them, and their units."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type, shipped_arm_names
from neural_actuator_ros.arm.documents import validate
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError

TIMESTAMP = "timestamp"

SI_UNITS = {
    "position": "rad",
    "goal": "rad",
    "velocity": "rad/s",
    "duty": "fractions of full duty",
    "current": "A",
    "voltage": "V",
    "temperature": "°C",
    "effort": "N·m",
    "force": "N",
}
"""The channels that a NAD file can hold."""

NO_READING = -999.0

# In the other channels -999 is an ordinary reading: a load near its limit, say.
_WITH_SENTINEL = ("position", "goal", "voltage", "temperature", "force")
_SHORT_DECIMALS = 9
_REMEDY = "Compare it with so101.yaml."


class _Entry(Struct, forbid_unknown_fields=True):
    """Stands for a column for `each` joint, one for each of three `axes`, or one by `name`."""

    each: str | None = None
    axes: str | None = None
    name: str | None = None
    channel: str | None = None
    unit: str | None = None
    scale: float = 1.0
    default: float = math.nan

    def __post_init__(self) -> None:
        if self.channel is not None and self.channel not in SI_UNITS:
            raise ValueError(f"The channel must be one of {', '.join(SI_UNITS)}")
        if self.scale == 0 or not math.isfinite(self.scale):
            raise ValueError("The scale must be finite and not 0")


class _GripperAngle(Struct):
    scale: float
    offset: float


class _Section(Struct):
    gripper_angle: _GripperAngle | None = None
    columns: tuple[_Entry, ...] = (
        _Entry(each="pos", channel="position"),
        _Entry(each="goal_pos", channel="goal"),
        _Entry(each="current", channel="current"),
        _Entry(each="vel", channel="velocity"),
        _Entry(each="duty", channel="duty"),
        _Entry(each="temp", channel="temperature"),
        _Entry(each="volts", channel="voltage"),
        _Entry(each="tau", channel="effort"),
        _Entry(axes="force", channel="force"),
    )


@dataclass(frozen=True)
class Column:
    """One column. Its channel's SI value is `raw * scale + offset`.

    Attributes:
        index: The joint, or the axis of a force.
        derived: Whether it restates the gripper's shaft angle as a URDF position.
        default: What is written where the column has no channel and was not read from a file.
    """

    name: str
    channel: str | None = None
    index: int = 0
    unit: str = ""
    scale: float = 1.0
    offset: float = 0.0
    derived: bool = False
    default: float = math.nan


@lru_cache(maxsize=16)
def nad_columns(arm: ArmType) -> tuple[Column, ...]:
    """Return the columns that follow the timestamp, in NAD's order."""
    section = validate(arm.nad, _Section, arm.path, _REMEDY, "nad")
    columns = tuple(c for e in section.columns for c in _expand(e, arm, section.gripper_angle))
    if not any(column.channel == "position" and not column.derived for column in columns):
        raise InputError(f"{arm.path}: no `each` entry of `nad` is the position. {_REMEDY}")
    if len({plain_name(column.name) for column in columns}) < len(columns):
        raise InputError(f"{arm.path}: two columns of `nad` share a name. {_REMEDY}")
    return columns


def _expand(entry: _Entry, arm: ArmType, jaw: _GripperAngle | None) -> Iterator[Column]:
    channel = entry.channel
    unit = entry.unit or SI_UNITS.get(channel or "", "")
    column = Column("", channel, unit=unit, scale=entry.scale, default=entry.default)
    is_angle = channel in ("position", "goal")
    if entry.each and channel != "force":
        for index in range(len(arm.joints)):
            if is_angle and index == arm.gripper and jaw:
                unit = f"(angle {-jaw.offset:+g} rad) / {jaw.scale:g}"
                column = replace(column, unit=unit, scale=jaw.scale, offset=jaw.offset)
            yield replace(column, name=f"{entry.each}{index + 1}", index=index)
    elif entry.axes and channel in (None, "force"):
        for index, axis in enumerate("xyz"):
            yield replace(column, name=f"{entry.axes}_{axis}", index=index)
    elif entry.name and (channel is None or (is_angle and arm.gripper is not None)):
        yield replace(column, name=entry.name, index=arm.gripper or 0, derived=is_angle)
    else:
        raise InputError(
            f"{arm.path}: an entry of `nad` needs an `each`, `axes` or `name` that suits its "
            f"channel, {channel}. {_REMEDY}"
        )


def plain_name(cell: str) -> str:
    """Reduce a header cell to what identifies it: no case, spaces or unit in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", cell.lower())


def match_header(
    header: Sequence[str], robot: str | Path | ArmType | None, source: str
) -> tuple[ArmType, dict[str, int]]:
    """Return the arm type, and where in the header each of its columns stands."""
    plain = [plain_name(cell) for cell in header]
    arms = [load_arm_type(name) for name in ([robot] if robot else shipped_arm_names())]
    arm = max(arms, key=lambda arm: (len(_places(arm, plain)), -len(arm.joints)))
    places = _places(arm, plain)
    if twice := [name for name, place in places.items() if plain.count(plain[place]) > 1]:
        raise InputError(f"{source} has the column {twice[0]} twice. Remove one.")

    columns = [column for column in nad_columns(arm) if column.channel and not column.derived]
    needed = {column.channel for column in columns if column.name in places} - {"force"}
    needed |= {"position"} if arm.servo.senses_torque else {"position", "goal"}
    wanted = [TIMESTAMP, *(column.name for column in columns if column.channel in needed)]
    remedy = "Mend the header, or name the right arm type with --robot."
    if missing := [name for name in wanted if name not in places]:
        raise InputError(
            f"{source} has a wrong header for NAD's {arm.name} format: it lacks the columns "
            f"{', '.join(missing)}. {remedy}"
        )
    if (surplus := f"pos{len(arm.joints) + 1}") in plain:
        raise InputError(
            f"{source} has the column {surplus}, but {arm.name} has {len(arm.joints)} joints. "
            + remedy
        )
    return arm, places


def _places(arm: ArmType, plain: list[str]) -> dict[str, int]:
    spellings = [(TIMESTAMP, TIMESTAMP)]
    for column in nad_columns(arm):
        if column.channel == "goal" and not column.derived:
            # Position logs call it this on every arm.
            spellings.append((column.name, f"goalpos{column.index + 1}"))
        spellings.append((column.name, plain_name(column.name)))
    return {name: plain.index(spelling) for name, spelling in spellings if spelling in plain}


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
