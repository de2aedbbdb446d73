"""One physical arm's identified parameters, and their YAML file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.documents import read_document
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo import ServoParameters
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Profile:
    """What sets one arm apart from others of its type.

    Attributes:
        robot: The arm type's name.
        mass_scale: Link masses relative to the URDF's.
        tool_mass: Added to the hand at the tool frame, such as a camera [kg]; may be negative.
        tool_moment: That mass times its centre in the tool frame [kg·m].
        identified: False for an arm type's default, which was not fitted to the user's arm.
        source: What the profile was fitted on.
        trained_on: Fingerprints of those recordings, by which `evaluate` knows them again.
        baseline: Healthy readings of the condition monitor by name, one value a joint.
    """

    robot: str
    joint_names: tuple[str, ...]
    servos: ServoParameters
    mass_scale: float = 1.0
    tool_mass: float = 0.0
    tool_moment: tuple[float, float, float] = (0.0, 0.0, 0.0)
    identified: bool = True
    source: str = ""
    trained_on: tuple[str, ...] = ()
    baseline: Mapping[str, Array] = field(default_factory=dict)


def load_profile(arm: ArmType, profile: str | Path | Profile | None = None) -> Profile:
    """Return the profile in a file, or the arm type's default."""
    if not isinstance(profile, Profile):
        path = Path(profile).expanduser() if profile else arm.default_profile
        profile = _parse(read_document(path, "profile", FORMAT_VERSION), arm, path)
    _check_robot(profile.robot, arm, "The profile")
    return profile


def nominal_profile(arm: ArmType) -> Profile:
    """Return round, unfitted starting values, where the default has a `-nominal` twin."""
    path = arm.default_profile.with_stem(f"{arm.default_profile.stem}-nominal")
    return load_profile(arm, path if path.exists() else None)


def save_profile(profile: Profile, path: Path, *, overwrite: bool = False) -> None:
    joints: dict[str, dict[str, Any]] = {}
    for index, name in enumerate(profile.joint_names):
        joints[name] = {
            f.name: _short(getattr(profile.servos, f.name)[index]) for f in fields(ServoParameters)
        }
        if profile.baseline:
            joints[name]["baseline"] = {k: _short(v[index]) for k, v in profile.baseline.items()}
    document = {
        "format_version": FORMAT_VERSION,
        "robot": profile.robot,
        "identified": profile.identified,
        "source": profile.source,
        "trained_on": list(profile.trained_on),
        "mass_scale": _short(profile.mass_scale),
        "tool_mass": _short(profile.tool_mass),
        "tool_moment": [_short(value) for value in profile.tool_moment],
        "joints": joints,
    }
    with atomic_output(path, overwrite=overwrite) as draft:
        text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
        draft.write_text(text, encoding="utf-8")


def _short(value: float) -> float:
    return float(f"{value:.5g}")


def _check_robot(robot: object, arm: ArmType, what: str) -> None:
    if robot != arm.name:
        raise InputError(
            f"{what} is for the arm type '{robot}', not '{arm.name}'. "
            "Use this arm's profile, or make one with `neural-actuator identify`."
        )


def _parse(document: dict[str, Any], arm: ArmType, path: Path) -> Profile:
    def number(keys: tuple[str | int, ...], lower: float, upper: float) -> float:
        value: Any = document
        place = ".".join(map(str, keys))
        try:
            for key in keys:
                value = value[key]
        except (KeyError, IndexError, TypeError):
            raise InputError(f"{path} lacks `{place}`. Restore it, or run `identify`.") from None
        try:
            # Text too: YAML 1.1 takes 1e-3 for a word.
            result = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            result = math.nan
        if not lower <= result <= upper:
            raise InputError(
                f"{path}: `{place}` is {value!r}. "
                f"It must be a number from {lower:g} to {upper:g}, with a decimal point."
            )
        return result

    def per_joint(*keys: str, bounds: tuple[float, float]) -> Array:
        return np.array([number(("joints", name, *keys), *bounds) for name in arm.joint_names])

    _check_robot(document.get("robot"), arm, str(path))
    servos = {
        f.name: per_joint(f.name, bounds=f.metadata["bounds"]) for f in fields(ServoParameters)
    }
    baseline = document["joints"][arm.joint_names[0]].get("baseline")
    seen, identified = document.get("trained_on"), document.get("identified", False)
    if not isinstance(identified, bool):
        raise InputError(f"{path}: `identified` is {identified!r}. Make it a bare true or false.")
    x, y, z = (number(("tool_moment", axis), -10.0, 10.0) for axis in range(3))
    return Profile(
        robot=arm.name,
        joint_names=arm.joint_names,
        servos=ServoParameters(**servos),
        mass_scale=number(("mass_scale",), 0.1, 10.0),
        tool_mass=number(("tool_mass",), -1.0, 50.0),
        tool_moment=(x, y, z),
        identified=identified,
        source=str(document.get("source") or ""),
        trained_on=tuple(map(str, seen)) if isinstance(seen, list) else (),
        baseline={
            key: per_joint("baseline", key, bounds=(-1e3, 1e3))
            for key in (baseline if isinstance(baseline, dict) else ())
        },
    )
