"""LeRobot's calibration files, current and legacy: reading them and finding them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.registers import TICKS_PER_TURN

_MAX_BYTES = 100_000
_LEGACY_ZEROS = {"shoulder_lift": TICKS_PER_TURN // 4, "elbow_flex": TICKS_PER_TURN // 4}
"""Where the URDF's zero lies on the legacy scale, whose own is the arm stretched out [ticks]."""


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


def read_calibration_file(path: Path, arm: ArmType) -> CalibrationFile:
    """Read a file of either format, or raise `InputError`."""
    remedy = "Give a file that `lerobot-calibrate` wrote, or none to use the servos' own limits."
    try:
        if not path.is_file() or path.stat().st_size > _MAX_BYTES:
            raise InputError(f"There is no calibration file at {path}. {remedy}")
        document = json.loads(path.read_bytes())
        parse = _legacy_joint if "motor_names" in document else _current_joint
        return CalibrationFile(path, {n: parse(document, arm, n) for n in arm.joint_names})
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON ({error}). {remedy}") from error
    except KeyError as error:
        raise InputError(f"The calibration {path} lacks {error}. {remedy}") from error
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is no calibration of {arm.name} ({error}). {remedy}") from error


def _whole(value: Any, what: str, lower: int, upper: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or not lower <= value <= upper:
        raise ValueError(f"{what} is {value!r}, not a number from {lower} to {upper}")
    return round(value)


def _is_reversed(drive_mode: Any, name: str) -> bool:
    if drive_mode not in (0, 1):
        raise ValueError(f"{name}'s drive_mode is {drive_mode!r}, not 0 or 1")
    return bool(drive_mode)


def _current_joint(document: Any, arm: ArmType, name: str) -> StoredRange | LegacyJoint:
    entry, last = document[name], TICKS_PER_TURN - 1
    servo_id = arm.joints[arm.joint_names.index(name)].servo_id
    if entry["id"] != servo_id:
        raise ValueError(f"{name} has the ID {entry['id']!r}, not {servo_id}")
    low = _whole(entry["range_min"], f"{name}'s range_min", 0, last - 1)
    return StoredRange(
        _whole(entry["homing_offset"], f"{name}'s homing_offset", -2047, 2047),
        low,
        _whole(entry["range_max"], f"{name}'s range_max", low + 1, last),
        _is_reversed(entry["drive_mode"], name),
    )


def _legacy_joint(document: Any, arm: ArmType, name: str) -> StoredRange | LegacyJoint:
    if name not in document["motor_names"]:
        raise KeyError(name)
    index, far = document["motor_names"].index(name), 8 * TICKS_PER_TURN
    offset, start, end = (
        _whole(document[key][index], f"{name}'s {key}", -far, far)
        for key in ("homing_offset", "start_pos", "end_pos")
    )
    sign = -1 if _is_reversed(document["drive_mode"][index], name) else 1
    if (mode := document["calib_mode"][index]) not in ("DEGREE", "LINEAR"):
        raise ValueError(f"{name}'s calib_mode is {mode!r}, not DEGREE or LINEAR")
    if mode == "DEGREE":
        return LegacyJoint(sign * (_LEGACY_ZEROS.get(name, 0) - offset) % TICKS_PER_TURN)
    travel = sign * end - start  # The file keeps `end_pos` with its sign already flipped.
    if not travel:
        raise ValueError(f"{name}'s start_pos equals its end_pos")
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
    legacy = Path(".cache/calibration/so101", f"main_{roles[0][1]}.json").absolute()
    return [*files, legacy] if legacy.is_file() else files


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
