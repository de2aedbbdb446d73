"""Recognises NAD columns in the wrong unit, and the zeros that stand for failed reads."""

import math
from collections.abc import Mapping

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad.columns import SI_UNITS, TIMESTAMP, Column, nad_columns

_JUMP = 0.1
"""An arm that was further than this from all-zero [rad] is not there one frame later."""
_PUSHING = 0.03
"""A tracking error [rad] at which a powered servo reports tens of counts of duty."""


def check_units(
    arm: ArmType, table: Mapping[str, Array], channels: Mapping[str, Array], source: str
) -> None:
    """Refuse a table that is plainly in other units. Single wild values pass."""
    steps = np.diff(table[TIMESTAMP])
    if (steps > 0).any() and (step := float(np.median(steps[steps > 0]))) >= 1:
        units = ((2, "row numbers"), (1e3, "milliseconds"), (1e6, "microseconds"))
        unit = next((name for bound, name in units if step < bound), "nanoseconds")
        raise InputError(
            f"{source}: the column {TIMESTAMP} advances by {step:g} a row, which looks like "
            f"{unit}. Convert it to seconds."
        )
    for column in nad_columns(arm):
        if column.channel is None or column.derived or column.name not in table:
            continue
        values = channels[column.channel][:, column.index]
        if not (known := np.isfinite(values)).any():
            continue
        raw = table[column.name][known]
        cause = _out_of_range(column, values[known]) or _unscaled(arm, column, table, channels)
        if cause:
            raise InputError(
                f"{source}: the column {column.name} holds values like "
                f"{raw[np.argmax(np.abs(raw))]:g}, which look like {cause}. "
                f"Convert it to {column.unit}, as NAD's {arm.name} format has it."
            )


def _out_of_range(column: Column, values: Array) -> str | None:
    size = float(np.median(np.abs(values)))
    if column.channel in ("position", "goal") and size > math.tau + 1:
        return "encoder ticks" if size > 360 * abs(column.scale) else "degrees or percent"
    if column.channel == "voltage" and not 3 <= size <= 60:
        return "volts" if size < 3 else "decivolts" if size < 600 else "millivolts"
    if column.channel == "temperature" and size > 150:
        return "kelvin or tenths of a degree"
    if column.channel == "duty" and np.mean(np.abs(values) > 1.025) > 0.1:
        return "a register whose sign bit is not decoded"
    return None


def _unscaled(
    arm: ArmType, column: Column, table: Mapping[str, Array], channels: Mapping[str, Array]
) -> str | None:
    """Name the SI unit if a column of small counts holds that instead."""
    if abs(column.scale) > 0.01 or column.channel is None:
        return None
    raw, position = np.nan_to_num(table[column.name]), channels["position"][:, column.index]
    if (raw == np.round(raw)).all():
        return None
    if column.channel == "velocity":
        travel = np.nansum(np.abs(np.diff(position)))
        claimed = np.sum(np.abs(raw[1:]) * np.diff(table[TIMESTAMP]))
        found = travel > 0.1 and 0.3 < claimed / travel < 3
    else:
        error = np.abs(channels.get("goal", channels["position"])[:, column.index] - position)
        bounds = {"duty": 1.0, "current": arm.servo.stall_current * arm.servo.signed_current}
        found = np.mean(error > _PUSHING) > 0.1 and max(abs(raw)) <= bounds.get(column.channel, 0)
    return SI_UNITS[column.channel] if found else None


def idle_despite_error(channels: Mapping[str, Array]) -> Mask:
    """Return the rows of a table whose duty is all zeros although a servo should be pushing."""
    position = channels["position"]
    if "duty" not in channels or channels["duty"].any():
        return np.zeros(len(position), bool)
    return np.abs(channels.get("goal", position) - position).max(axis=1) > _PUSHING


class FailedReads:
    """Turns the zeros that NAD's recorder writes for a failed read into NaN, block by block."""

    def __init__(self, arm: ArmType) -> None:
        self._columns = [column for column in nad_columns(arm) if not column.derived]
        self._last_pose: Array | None = None

    def blank(self, table: Mapping[str, Array], channels: dict[str, Array]) -> Mask:
        """Change `channels` in place, and return which rows had a failed read."""
        raw = {
            name: np.column_stack([table[c.name] for c in self._columns if c.channel == name])
            for name in channels
            if name != "force"
        }
        zero = {name: (values == 0).all(axis=1) for name, values in raw.items()}
        lost = zero["position"] & self._away_from_zero(raw["position"], ~zero["position"])
        if "voltage" in zero and not zero["voltage"].all():
            lost |= zero["position"] & zero["voltage"]
        touched = lost.copy()
        for name, values in raw.items():
            failed = np.zeros(values.shape, bool) | (lost & zero[name])[:, None]
            if name in ("voltage", "temperature"):
                failed = values == 0
            elif name == "goal":
                # Commanding all-zero is common, but not for one frame.
                away = np.abs(values).max(axis=1) > _JUMP
                failed[1:-1] |= (zero[name][1:-1] & away[:-2] & away[2:])[:, None]
            channels[name][failed] = np.nan
            # A column of nothing but zeros is a placeholder, not a run of failures.
            touched |= (failed & ~failed.all(axis=0)).any(axis=1)
        return touched

    def _away_from_zero(self, poses: Array, read: Mask) -> Mask:
        """Tell for each row whether the latest pose that was read lies far from all-zero."""
        if self._last_pose is None:
            self._last_pose = poses[np.argmax(read)]
        latest = np.maximum.accumulate(np.where(read, np.arange(len(poses)), -1))
        before = np.where(latest[:, None] >= 0, poses[latest], self._last_pose)
        self._last_pose = before[-1]
        return np.abs(before).max(axis=1) > _JUMP
