"""LeRobot's three conventions for joint values, and how a dataset shows which one it has.

No dataset states its units. But a measured value is a whole number of encoder steps, and each
convention spaces those differently.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import TICK, check_offsets
from neural_actuator_ros.hardware.calibration_files import CalibrationFile, LegacyJoint
from neural_actuator_ros.hardware.registers import TICKS_PER_TURN

Convention: TypeAlias = Literal["degrees", "range", "legacy"]

_LAST = TICKS_PER_TURN - 1
_JAW_TRAVEL, _LEGACY_JAW_TRAVEL = 1463, 1024  # steps from 0 to 100, where no file says
_LEGACY = {"shoulder_lift": (-1, 90), "elbow_flex": (1, -90)}  # now = sign · then + degrees
_FULL_TURN_JOINT = "wrist_roll"
_TRAVELS = np.arange(600, TICKS_PER_TURN)
_OFF_STEP = 0.02  # of a step; far more than float32 loses
_OFF_JAW_STEP = 0.002  # stricter, since a few values must do
_ENOUGH_VALUES = 12
_PAST_LIMITS = math.radians(25)  # how far a careless calibration can shift a joint


@dataclass(frozen=True, eq=False)
class Units:
    """angle [rad] = scale · value + offset. The servos hold goals to `least`...`most` values."""

    convention: Convention
    scale: Array
    offset: Array
    least: Array
    most: Array

    def position(self, state: Array) -> Array:
        return self.scale * state + self.offset

    def goal(self, action: Array) -> Array:
        return self.position(np.clip(action, self.least, self.most))

    def shifted(self, arm: ArmType, offsets: Mapping[str, float]) -> "Units":
        """Add to the joints' angles [rad]. LeRobot's values stay as they are."""
        check_offsets(arm, offsets)
        return replace(self, offset=self.offset + [offsets.get(n, 0.0) for n in arm.joint_names])

    def shifts(self, arm: ArmType) -> dict[str, float]:
        """Return what `shifted` has added [rad]."""
        added = (self.offset - make_units(arm, self.convention).offset).round(6).tolist()
        return {name: angle for name, angle in zip(arm.joint_names, added, strict=True) if angle}


def make_units(arm: ArmType, convention: Convention, travel: Array | None = None) -> Units:
    """`travel` is each joint's calibrated range in steps: negative if reversed, NaN if unknown."""
    joints = len(arm.joints)
    travel = np.full(joints, np.nan) if travel is None else travel
    scale, offset, most = np.full(joints, math.pi / 180), np.zeros(joints), np.full(joints, 360.0)
    if convention == "range":
        scale, most = travel * TICK / 200, np.full(joints, 100.0)
    elif convention == "degrees":
        scale *= _LAST / TICKS_PER_TURN  # LeRobot's turn has 4095 steps.
        most = np.fmin(most, np.abs(travel) * 180 / _LAST)
    else:
        for index, joint in enumerate(arm.joints):
            sign, shift = _LEGACY.get(joint.name, (1, 0))
            scale[index], offset[index] = sign * scale[index], math.radians(shift) + joint.square
    least = -most
    if (jaw := arm.gripper) is not None:
        legacy = convention == "legacy"
        usual = _LEGACY_JAW_TRAVEL if legacy else _JAW_TRAVEL
        scale[jaw] = abs(np.nan_to_num(travel[jaw], nan=usual)) * TICK / 100
        offset[jaw] = arm.joints[jaw].lower
        least[jaw], most[jaw] = (-360, 360) if legacy else (0, 100)
    return Units(convention, scale, offset, least, most)


def calibrated_units(arm: ArmType, convention: Convention, calibration: CalibrationFile) -> Units:
    return make_units(arm, convention, _travel_in_file(calibration, convention))


def find_units(
    arm: ArmType,
    state: Array,
    *,
    convention: Convention | None,
    calibration: CalibrationFile | None,
    legacy_names: bool,
) -> Units:
    """Return the units of rows of measured values, or raise `InputError` rather than guess."""
    values = [np.unique(column[np.isfinite(column)]) for column in state.T[arm.arm_joints]]
    if not all(map(len, values)):
        raise InputError("A joint's position is NaN throughout. Record the dataset again.")
    if convention is None:
        legacy = legacy_names or bool(calibration and calibration.legacy)
        convention = _recognise(arm, values, legacy=legacy, calibrated=calibration is not None)
    elif problem := _misfit(arm, values, convention):
        raise InputError(f"These are not {convention} units: {problem}. Check --units.")
    travel = None if calibration is None else _travel_in_file(calibration, convention)
    if convention == "range":
        travel = _range_travel(arm, values, travel)
    if arm.gripper is not None and calibration is None:
        travel = np.full(len(arm.joints), np.nan) if travel is None else travel
        travel[arm.gripper] = jaw_travel_shown(state[:, arm.gripper]) or np.nan
    return make_units(arm, convention, travel)


def jaw_travel_shown(values: Array) -> int:
    """Return the encoder steps from 0 to 100 that a jaw's measured values show, or 0."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < _ENOUGH_VALUES:
        return 0
    some = np.random.default_rng(0).permutation(distinct)[:32]
    fitting = _TRAVELS[on_jaw_steps(some, _TRAVELS[:, None])]
    return int(fitting[0]) if len(fitting) else 0


def on_jaw_steps(values: Array, travel: int | NDArray[np.integer]) -> Mask:
    steps = values * travel / 100
    return np.asarray(~(np.abs(steps - np.rint(steps)) > _OFF_JAW_STEP).any(axis=-1))


def jaw_travel_in_file(file: CalibrationFile) -> float:
    return float(abs(_travel_in_file(file, "legacy" if file.legacy else "degrees")[-1]))


def _recognise(arm: ArmType, values: list[Array], *, legacy: bool, calibrated: bool) -> Convention:
    joined = np.concatenate(values)
    if np.abs(joined).max() < 3.3:
        raise InputError(
            "Every joint value is within ±3.3, as if in radians, which LeRobot does not record "
            "for this arm. Convert them to degrees, or pass `label` --units if they are right."
        )
    conventions: tuple[Convention, ...] = ("degrees", "range", "legacy")
    possible = [name for name in conventions if not _misfit(arm, values, name)]
    if not possible:
        raise InputError(
            f"The joint values fit none of LeRobot's conventions: as degrees, "
            f"{_misfit(arm, values, 'degrees')}. Check that the dataset is of the {arm.name}."
        )
    spaced: tuple[Convention, ...] = conventions
    if _whole(joined * 2 * _LAST / 360):  # The middle of a range may lie between two steps.
        spaced = ("degrees",)
    elif _whole(joined * TICKS_PER_TURN / 360):
        spaced = ("degrees", "legacy")  # Converting legacy values to degrees keeps their steps.
    elif np.isfinite([_travel_shown(column) for column in values]).sum() > 1:
        spaced = ("range",)
    possible = [name for name in possible if name in spaced] or possible
    if legacy and "legacy" in possible:
        return "legacy"
    if len(possible) > 1:
        raise InputError(
            f"The joint values could be in {' or '.join(possible)} units, and nothing in the "
            "dataset tells which. Run `label` with --units: degrees (LeRobot 0.4.4 and later, or "
            "use_degrees), range (-100...100, with --calibration) or legacy (before June 2025)."
        )
    if possible == ["range"] and not calibrated:
        raise InputError(
            "The joint values are in LeRobot's -100...100 range. Run `label` with the follower's "
            "--calibration file, or with --units range to take each joint's travel from the "
            "spacing of its values."
        )
    return possible[0]


def _misfit(arm: ArmType, values: list[Array], convention: Convention) -> str:
    """Say which joint would be out of its range."""
    units = make_units(arm, convention)
    for index, (joint, column) in enumerate(zip(arm.joints, values, strict=False)):
        ends = np.quantile(column, [0.002, 0.998], method="nearest")  # A stray reading is no proof.
        angles = units.scale[index] * ends + units.offset[index]
        if convention == "range":
            outside = np.abs(ends) > 100.001
        elif joint.name == _FULL_TURN_JOINT:
            outside = np.abs(angles) > math.tau
        else:
            outside = (angles < joint.lower - _PAST_LIMITS) | (angles > joint.upper + _PAST_LIMITS)
        if outside.any():
            return f"{joint.name} cannot reach {ends[outside][0]:.1f}"
    return ""


def _whole(steps: Array) -> bool:
    near = np.abs(steps - np.rint(steps)) < _OFF_STEP
    return len(np.unique(steps)) >= _ENOUGH_VALUES and bool(near.mean() > 0.98)


def _travel_shown(values: Array) -> float:
    """Return the fewest steps from -100 to 100 on which distinct values all fall, or NaN."""
    if len(values) < _ENOUGH_VALUES:
        return math.nan
    some = np.random.default_rng(0).permutation(values)[:64]
    steps = _TRAVELS[:, None] * (some + 100) / 200
    fitting = _TRAVELS[(np.abs(steps - np.rint(steps)) < _OFF_STEP).all(axis=1)]
    return float(fitting[0]) if len(fitting) else math.nan


def _travel_in_file(file: CalibrationFile, convention: Convention) -> Array:
    if file.legacy != (convention == "legacy"):
        raise InputError(
            f"{file.path} is a {'legacy' if file.legacy else 'current'} calibration, "
            f"and the values are in {convention} units. Give the file they were recorded with."
        )
    return np.array(
        [
            (math.nan if joint.open is None else joint.open - joint.zero)
            if isinstance(joint, LegacyJoint)
            else (joint.max_position - joint.min_position) * (-1.0 if joint.reversed else 1.0)
            for joint in file.joints.values()
        ]
    )


def _range_travel(arm: ArmType, values: list[Array], in_file: Array | None) -> Array:
    travel = np.full(len(arm.joints), np.nan) if in_file is None else in_file
    for index, (name, column) in enumerate(zip(arm.joint_names, values, strict=False)):
        shown = _travel_shown(column)
        if in_file is not None:
            if abs(in_file[index]) % shown > 0:
                raise InputError(
                    f"The calibration gives {name} {abs(in_file[index]):.0f} steps, and the "
                    f"dataset was recorded with {shown:.0f}. Give the follower's file of that "
                    "time, or --units range without one."
                )
        elif math.isfinite(shown) or name == _FULL_TURN_JOINT:
            travel[index] = np.nan_to_num(shown, nan=_LAST)
        else:
            raise InputError(
                f"The values of {name} do not show how far -100...100 reaches. "
                "Give the follower's --calibration file."
            )
    return travel
