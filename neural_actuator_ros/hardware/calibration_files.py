"""LeRobot's calibration files, current and legacy: reading them and finding them."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from neural_actuator_ros.arm.arm_type import ArmType, Joint
from neural_actuator_ros.arm.documents import read_json, validate, with_keys
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.registers import TICKS_PER_TURN

_MAX_BYTES = 100_000
_REMEDY = "Give a file that `lerobot-calibrate` wrote, or none to use the servos' own limits."
MULTI_TURN = (
    "The servo gave multi-turn readings (Phase bit 4) while it was calibrated. Update LeRobot, "
    "which clears that setting, cycle the arm's power, and run `lerobot-calibrate` again."
)
_Flag = Annotated[int, Meta(ge=0, le=1)] | bool
_Turns = Annotated[float, Meta(ge=-16 * TICKS_PER_TURN, le=16 * TICKS_PER_TURN)]
_LEGACY_ZEROS = {"shoulder_lift": TICKS_PER_TURN // 4, "elbow_flex": TICKS_PER_TURN // 4}
"""Where the `square` pose lies on the legacy scale, whose zero is the arm stretched out [ticks]."""


@dataclass(frozen=True)
class StoredRange:
    """A joint in a current file: three of its servo's registers, and whether a jaw is reversed."""

    homing_offset: int
    min_position: int
    max_position: int
    reversed: bool = False


@dataclass(frozen=True)
class LegacyJoint:
    """A joint in a legacy file [ticks]: the URDF's zero, or a jaw's closed and open ends."""

    zero: int
    open: int | None = None


@dataclass(frozen=True)
class CalibrationFile:
    path: Path
    joints: Mapping[str, StoredRange | LegacyJoint]

    @property
    def legacy(self) -> bool:
        return any(isinstance(joint, LegacyJoint) for joint in self.joints.values())


class _Entry(Struct):
    id: int
    drive_mode: _Flag
    homing_offset: _Turns
    range_min: _Turns
    range_max: _Turns


class _LegacyFile(Struct):
    motor_names: list[str]
    drive_mode: list[_Flag]
    calib_mode: list[Literal["DEGREE", "LINEAR"]]
    homing_offset: list[_Turns]
    start_pos: list[_Turns]
    end_pos: list[_Turns]

    def __post_init__(self) -> None:
        if min(map(len, msgspec.structs.astuple(self))) < len(self.motor_names):
            raise ValueError("Each list needs a value for each of the motor_names")


def read_calibration_file(path: Path, arm: ArmType) -> CalibrationFile:
    """Read a file of either format, or raise `InputError`."""
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise InputError(f"There is no calibration file at {path}. {_REMEDY}")
    document = read_json(path, "calibration")
    if "motor_names" in document:
        file = validate(document, _LegacyFile, path, _REMEDY)
        return CalibrationFile(path, {j.name: _legacy_joint(file, j, path) for j in arm.joints})
    entries = validate(document, with_keys(dict.fromkeys(arm.joint_names, _Entry)), path, _REMEDY)
    joints = {}
    for joint, entry in zip(arm.joints, msgspec.structs.astuple(entries), strict=True):
        if entry.id != joint.servo_id:
            raise InputError(
                f"{path}: {joint.name} has the ID {entry.id}, not {joint.servo_id}. {_REMEDY}"
            )
        offset, low, high = map(round, (entry.homing_offset, entry.range_min, entry.range_max))
        if low < 0 or high >= TICKS_PER_TURN or abs(offset) >= TICKS_PER_TURN // 2:
            raise InputError(
                f"{path}: {joint.name} has the range {low} to {high} and the homing_offset "
                f"{offset}, but one turn has only 0 to 4095 and ±2047. {MULTI_TURN}"
            )
        if high <= low:
            raise InputError(
                f"{path}: {joint.name}'s range_max must lie above its range_min. "
                "Run `lerobot-calibrate` again, and move each joint to both ends."
            )
        joints[joint.name] = StoredRange(offset, low, high, bool(entry.drive_mode))
    return CalibrationFile(path, joints)


def _legacy_joint(file: _LegacyFile, joint: Joint, path: Path) -> LegacyJoint:
    name = joint.name
    if name not in file.motor_names:
        raise InputError(f"{path} lacks `{name}` among its motor_names. {_REMEDY}")
    index = file.motor_names.index(name)
    offset, start, end = (
        round(v[index]) for v in (file.homing_offset, file.start_pos, file.end_pos)
    )
    sign = -1 if file.drive_mode[index] else 1
    if file.calib_mode[index] == "DEGREE":
        square = sign * (_LEGACY_ZEROS.get(name, 0) - offset)
        return LegacyJoint(
            round(square - joint.square / math.tau * TICKS_PER_TURN) % TICKS_PER_TURN
        )
    travel = sign * end - start  # The file keeps `end_pos` with its sign already flipped.
    if not travel:
        raise InputError(f"{path}: {name}'s start_pos equals its end_pos. {_REMEDY}")
    return LegacyJoint(start % TICKS_PER_TURN, start % TICKS_PER_TURN + travel)


def usual_files(leader: bool) -> list[Path]:
    """Return the files in the folders where LeRobot keeps calibrations, this role's first."""
    environment = os.environ
    cache = Path(environment.get("XDG_CACHE_HOME") or "~/.cache")
    hub = Path(environment.get("HF_HOME") or cache / "huggingface")
    home = Path(environment.get("HF_LEROBOT_HOME") or hub / "lerobot")
    root = Path(environment.get("HF_LEROBOT_CALIBRATION") or home / "calibration").expanduser()
    roles = [("robots", "follower"), ("teleoperators", "leader")][:: -1 if leader else 1]
    files = [
        path
        for kind, role in roles
        for family in ("so", "so101", "so100")
        for path in sorted((root / kind / f"{family}_{role}").glob("*.json"))
    ]
    legacy = Path(".cache/calibration").absolute().glob(f"so10[01]/main_{roles[0][1]}.json")
    return [*files, *sorted(legacy, reverse=True)]


def locate(calibration: str, leader: bool) -> Path:
    """Return the file for a path, or for the ID that LeRobot knows an arm by."""
    path = Path(calibration).expanduser()
    if path.suffix == ".json" or len(path.parts) > 1 or path.is_file():
        return path
    files = usual_files(leader)
    for file in files:
        if file.stem == calibration:
            return file
    known = ", ".join(file.stem for file in files) or "none"
    raise InputError(
        f"LeRobot has no calibration with the ID '{calibration}' (found: {known}). "
        "Give one of those, or the path of a file."
    )
