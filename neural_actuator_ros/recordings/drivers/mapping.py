"""The YAML file that says how another driver's topics and joints become an arm type's."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from neural_actuator_ros.arm.documents import read_document, validate
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.resources import resource

FORMAT_VERSION = 1
PLAIN = "urdf"
"""The mapping that changes nothing."""

_Number = Annotated[float, Meta(ge=-1e4, le=1e4)]


class JointMapping(Struct, forbid_unknown_fields=True, frozen=True):
    """Shaft angle [rad] = `scale` × the driver's position + `offset`.

    Attributes:
        name: The driver's name for the joint, if that is not ours.
        scale: Without one, the position is in the URDF's units.
        max_lead: How far from its position the driver lets a goal be [rad].
    """

    name: str | int = ""
    scale: _Number | None = None
    offset: _Number = 0.0
    max_lead: Annotated[float, Meta(gt=0)] = float("inf")


class EffortMapping(Struct, forbid_unknown_fields=True, frozen=True):
    """Duty or current [A] = `scale` × a JointState's `effort`.

    Attributes:
        counts: The efforts are a register's, so any but whole numbers are something else.
        required: The goals alone do not give the torque, as under an I gain.
    """

    channel: Literal["duty", "current"]
    scale: _Number
    counts: bool = False
    required: bool = False


@dataclass(frozen=True)
class DriverMapping:
    """One driver's conventions. Topic names are relative to the arm's namespace.

    Attributes:
        driver: In a user's file, the shipped mapping that it changes. Once loaded, its own name.
        robots: The arm types that it is for, the likeliest first; any, if none is named.
        recognised_by: The types of some topics, any one of which gives the driver away.
        states: Where the positions are. The first that exists is read.
        command_topics: Where the goals are, if they are not to be searched for.
        command_joints: The order of goals that come as a list without names.
        ordered_lists: The topics on which such a list is known to be in the arm's order.
        prefix: What stands before each joint's name, if that is not to be searched for.
        calibration: LeRobot's file, for a driver that counts radians from tick 2048.
        doubt: What is assumed and cannot be checked, for the user to read.
    """

    format_version: int
    driver: str = PLAIN
    robots: tuple[str, ...] = ()
    recognised_by: dict[str, str] = field(default_factory=dict)
    states: tuple[str, ...] = ("joint_states",)
    command_topics: tuple[str, ...] = ()
    command_joints: tuple[str, ...] = ()
    ordered_lists: tuple[str, ...] = ()
    prefix: str | None = None
    joints: dict[str, JointMapping] = field(default_factory=dict)
    effort: EffortMapping | None = None
    calibration: str = ""
    doubt: str = ""


@cache
def shipped_mappings() -> dict[str, DriverMapping]:
    """Return them by name, in the order in which they are tried: the plain one last."""
    paths = sorted(resource("config", "drivers").glob("*.yaml"), key=lambda p: (p.stem == PLAIN, p))
    return {path.stem: _check(_read(path) | {"driver": path.stem}, path) for path in paths}


def load_mapping(mapping: str | Path) -> DriverMapping:
    """Return a shipped mapping, or a user's file laid over the one that its `driver` names."""
    shipped, path = shipped_mappings(), Path(mapping).expanduser()
    is_file = path.suffix.lower() in (".yaml", ".yml")
    own = _read(path) if is_file else {}
    name = _check(own, path).driver if is_file else str(mapping)
    if name not in shipped:
        raise InputError(
            f"No mapping is called '{name}'. Name one of {', '.join(shipped)}"
            f"{f' as `driver` in {path}' if is_file else ', or a YAML file'}."
        )
    if not is_file:
        return shipped[name]
    base = _read(resource("config", "drivers", f"{name}.yaml"))
    joints = base.get("joints", {})
    for joint, entry in own.get("joints", {}).items():
        joints[joint] = joints.get(joint, {}) | entry
    merged = base | own | {"joints": joints, "driver": str(path)}
    if calibration := own.get("calibration"):
        merged["calibration"] = str(path.parent / Path(calibration).expanduser())
    if calibration or any("offset" in entry for entry in own.get("joints", {}).values()):
        merged["doubt"] = ""  # The user has stated the zeros.
    return _check(merged, path)


def _read(path: Path) -> dict[str, Any]:
    return read_document(path, "mapping", FORMAT_VERSION)


def _check(document: dict[str, Any], path: Path) -> DriverMapping:
    mapping = validate(document, DriverMapping, path, "See docs/drivers.md for a mapping's keys.")
    if any(joint.scale == 0 for joint in mapping.joints.values()):
        raise InputError(f"{path}: a joint's `scale` is 0. Give 1, or -1 for the other direction.")
    return mapping
