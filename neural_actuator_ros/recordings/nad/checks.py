"""Recognises NAD columns in the wrong unit, and the zeros that stand for failed reads."""

import math
from collections.abc import Mapping

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad.columns import SI_UNITS, TIMESTAMP, Column, nad_columns

_JUMP = 0.1
"""An arm that was further than this from all-zero [rad] is not there one frame later."""
_PUSHING = 0.03
"""A tracking error [rad] at which a powered servo reports tens of counts of duty."""
_HOTTEST = 150
"""No servo reads more, in °C or in °F."""
_WEAKEST_LOOP = 0.25
"""The least share of the usual duty for a tracking error that any P gain in use gives."""
_FEWEST_VALUES = 12
"""Fewer could lie on a grid, or be small, by chance."""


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
    alike = {"temperature": _fahrenheit(arm, channels), "duty": _percent(arm, channels)}
    for column in nad_columns(arm):
        if column.channel is None or column.derived or column.name not in table:
            continue
        values = channels[column.channel][:, column.index]
        if not (known := np.isfinite(values)).any():
            continue
        raw = table[column.name][known]
        cause = _out_of_range(column, values[known]) or _unscaled(arm, column, table, channels)
        cause = cause or alike.get(column.channel) or _shaft_angle(arm, column, raw)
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
    if column.channel == "temperature" and size > _HOTTEST:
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


def _fahrenheit(arm: ArmType, channels: Mapping[str, Array]) -> str | None:
    """One servo may overheat, but not all at once; and they all report whole °C."""
    known = [values[np.isfinite(values)] for values in channels.get("temperature", np.empty(0)).T]
    usual = np.array([np.median(values) for values in known if len(values)])
    if not len(usual) or usual.max() > _HOTTEST:
        return None
    every = np.concatenate(known)
    converted = (every % 1).any() and _on_grid((every - 32) / 1.8, 1e-3) and every.min() > 50
    return "°F" if usual.min() > arm.servo.temperature_limit or converted else None


def _percent(arm: ArmType, channels: Mapping[str, Array]) -> str | None:
    """In percent, every joint's duty is a tenth of what its distance from the goal calls for."""
    scale = next((abs(c.scale) for c in nad_columns(arm) if c.channel == "duty"), 1.0)
    if not {"duty", "goal"} <= channels.keys() or scale > 0.002:
        return None
    duty, error = abs(np.nan_to_num(channels["duty"])), abs(channels["goal"] - channels["position"])
    pushing = (error > _PUSHING / 2) & (duty > 0)
    joints = np.flatnonzero(pushing.sum(axis=0) >= _FEWEST_VALUES)
    # A joint or two may rest short of a goal beyond their range. Tenths are then the sign.
    tenths = _on_grid(10 * duty / scale, 1e-3) and not _on_grid(duty / scale, 1e-3)
    if duty.max() > 100 * scale or len(joints) < (1 if tenths else 3):
        return None
    gains = np.array([np.median(duty[pushing[:, j], j] / error[pushing[:, j], j]) for j in joints])
    usual = load_profile(arm).servos.position_gain[joints]
    return "percent" if (gains < _WEAKEST_LOOP * usual).all() else None


def _shaft_angle(arm: ArmType, column: Column, raw: Array) -> str | None:
    """Where a jaw's column is an opening, only its angle would move in steps of one tick."""
    if column.channel != "position" or column.index != arm.gripper or column.scale == 1:
        return None
    ticks = (np.unique(raw) - raw.min()) / arm.servo.position_step
    return "radians" if len(ticks) >= _FEWEST_VALUES and _on_grid(ticks, 0.08) else None


def _on_grid(values: Array, tolerance: float) -> bool:
    return bool((abs(values - np.round(values)) < tolerance).all())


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
