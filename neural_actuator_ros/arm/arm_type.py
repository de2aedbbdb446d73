"""A kind of arm, described by a YAML file and a URDF."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import numpy as np
from msgspec import Meta, Struct

from neural_actuator_ros.arm.documents import read_document, validate
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.servo_family import SERVO_FAMILIES, ServoFamily
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.resources import resource

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Crank:
    """A slider-crank between a servo shaft and a sliding finger. Lengths in metres."""

    radius: float
    rod: float
    offset: float

    def slide(self, angle: Array) -> Array:
        """Return the finger's travel [m] at a shaft angle [rad]."""
        across = self.radius * np.cos(angle)
        return self.radius * np.sin(angle) + np.sqrt(self.rod**2 - across**2) - self.offset

    def angle(self, slide: Array) -> Array:
        """Return the shaft angle [rad] for a finger's travel [m], or the nearest reachable."""
        reach = np.clip(slide + self.offset, self.rod - self.radius, self.rod + self.radius)
        sine = (reach**2 + self.radius**2 - self.rod**2) / (2 * self.radius * reach)
        return np.arcsin(np.clip(sine, -1.0, 1.0))


_LEAST_LEVER = 0.45  # of a jaw's usual one


@dataclass(frozen=True)
class Jaw:
    """How far apart the fingers are at the tool frame.

    Attributes:
        gap: Their distance [m] at a hinged jaw's `closed`, or where a crank's slide is zero.
        radius: From a hinged jaw's axis to the tool frame [m].
        closed: That jaw's angle [rad] when shut.
        crank: What drives two sliding fingers instead.
    """

    gap: float = 0.0
    radius: float = 0.0
    closed: float = 0.0
    crank: Crank | None = None

    def width(self, angle: float) -> float:
        """Return the opening [m] at a shaft angle [rad]."""
        if self.crank:
            return self.gap + 2 * float(self.crank.slide(np.asarray(angle)))
        return self.gap + 2 * self.radius * math.sin((angle - self.closed) / 2)

    def lever(self, angle: float) -> float:
        """Return the shaft's torque for each newton with which the fingers press [m]."""
        return (self.width(angle + 1e-4) - self.width(angle - 1e-4)) / 2e-4

    def force(self, torque: float, angle: float) -> float:
        """Return that of each finger [N] for the shaft's torque [N·m], or NaN if it cannot be told.

        Near a crank's dead centre, the least friction in the linkage passes for a huge force.
        """
        if not torque:
            return 0.0
        lever, usual = self.lever(angle), 2 * self.crank.radius if self.crank else self.radius
        return float(torque / lever) if lever > _LEAST_LEVER * usual else math.nan


@dataclass(frozen=True)
class Joint:
    """One servo, and the name of the link that it carries. Angles are the shaft's [rad].

    Attributes:
        square: Its angle when the links are at right angles, as a legacy calibration has them.
    """

    name: str
    servo_id: int
    lower: float
    upper: float
    home: float
    link: str
    crank: Crank | None = None
    folded: tuple[float, float] | None = None
    square: float = 0.0


@dataclass(frozen=True, eq=False)
class ArmType:
    """What all arms of one kind share.

    Attributes:
        joints: The servos from base to tip. A gripper comes last, and closes downwards.
        gripper: Index of the gripper among the joints, if the arm has one with a servo.
        period: The usual time between frames [s].
        nad: The YAML file's description of the arm's NAD columns.
        jaw: The gripper's geometry, if the YAML file gives it.
    """

    name: str
    path: Path
    urdf: Path
    default_profile: Path
    servo: ServoFamily
    base_frame: str
    tool_frame: str
    joints: tuple[Joint, ...]
    gripper: int | None
    period: float
    nad: Mapping[str, Any]
    jaw: Jaw | None = None

    @cached_property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @cached_property
    def arm_joints(self) -> slice:
        """Selects the joints that move the tool frame: all but the gripper."""
        return slice(0, len(self.joints) if self.gripper is None else self.gripper)

    @property
    def lower(self) -> Array:
        return np.array([joint.lower for joint in self.joints])

    @property
    def upper(self) -> Array:
        return np.array([joint.upper for joint in self.joints])

    @property
    def home(self) -> Array:
        """A pose clear of the table and of singularities [rad]."""
        return np.array([joint.home for joint in self.joints])

    @property
    def folded(self) -> Array:
        """The least and the most angles between which the arm rests on itself; NaN if never."""
        ranges = [joint.folded for joint in self.joints]
        unbounded = (-np.inf, np.inf) if any(ranges) else (np.nan, np.nan)
        return np.array([span or unbounded for span in ranges]).T

    def is_folded(self, position: Array) -> Mask:
        least, most = self.folded
        return np.asarray(((position > least) & (position < most)).all(axis=-1))

    def to_urdf(self, shaft_angles: Array) -> Array:
        """Convert shaft angles, with joints on the last axis, to URDF positions [rad or m]."""
        positions = np.array(shaft_angles, dtype=np.float64)
        for index, joint in enumerate(self.joints):
            if joint.crank:
                positions[..., index] = joint.crank.slide(positions[..., index])
        return positions

    def from_urdf(self, positions: Array) -> Array:
        """Convert URDF positions, with joints on the last axis, to shaft angles [rad]."""
        angles = np.array(positions, dtype=np.float64)
        for index, joint in enumerate(self.joints):
            if joint.crank:
                angles[..., index] = joint.crank.angle(angles[..., index])
        return angles


def shipped_arm_names() -> list[str]:
    """The SO-101 comes first, so that it wins where nothing tells it from the rarer SO-100."""
    names = (path.stem for path in resource("config", "arms").glob("*.yaml"))
    return sorted(names, key=lambda name: (name != "so101", name))


def load_arm_type(robot: str | Path | ArmType) -> ArmType:
    """Return the arm type with a shipped name, or the one in a YAML file."""
    if isinstance(robot, ArmType):
        return robot
    if robot in shipped_arm_names():
        return _load_shipped(str(robot))
    if Path(robot).suffix.lower() not in (".yaml", ".yml"):
        raise InputError(
            f"Unknown arm type '{robot}'. Use one of {', '.join(shipped_arm_names())}, "
            "or the path of an arm type's YAML file."
        )
    return _load(Path(robot).expanduser().resolve())


@cache
def _load_shipped(name: str) -> ArmType:
    return _load(resource("config", "arms", f"{name}.yaml"))


class _JointEntry(Struct):
    name: str
    id: int
    home: float
    crank: Crank | None = None
    limits: tuple[float, float] | None = None
    folded: tuple[float, float] | None = None
    square: float = 0.0


class _JawEntry(Struct, forbid_unknown_fields=True):
    gap: Annotated[float, Meta(ge=0, le=1)] = 0.0
    radius: Annotated[float, Meta(ge=0, le=1)] = 0.0


class _File(Struct):
    name: str | int
    urdf: str
    profile: str
    servo: str
    base_frame: str
    tool_frame: str
    period: float
    joints: Annotated[list[_JointEntry], Meta(min_length=1)]
    gripper: str | None = None
    jaw: _JawEntry | None = None
    nad: dict[str, Any] = {}


def _load(path: Path) -> ArmType:
    document = read_document(path, "arm type", FORMAT_VERSION)
    file = validate(document, _File, path, "Compare it with so101.yaml.")
    if file.servo not in SERVO_FAMILIES:
        raise InputError(
            f"{path} names the servo family '{file.servo}'. Use one of {', '.join(SERVO_FAMILIES)}."
        )
    urdf = (path.parent / file.urdf).resolve()
    limits, joints = _urdf_limits(urdf), []
    for entry in file.joints:
        name, home = entry.name, entry.home
        if name not in limits:
            raise InputError(f"{urdf} has no joint '{name}' with limits. Mend it or {path}.")
        if not (span := entry.limits if entry.crank else limits[name][1:]):
            raise InputError(f"{path}: {name} has a `crank`. Give its shaft's `limits` too.")
        lower, upper = span
        if not lower <= home <= upper:
            raise InputError(
                f"{path}: the `home` of {name} is {home:g}. Give {lower:g} to {upper:g} radians."
            )
        optional = entry.crank, entry.folded, entry.square
        joints.append(Joint(name, entry.id, lower, upper, home, limits[name][0], *optional))
    if len({joint.servo_id for joint in joints}) < len(joints):
        raise InputError(f"{path}: two joints share an `id`. Give each its servo's own.")
    if not 0 < (period := file.period) < 1:
        raise InputError(f"{path}: the `period` is {period:g}. Give it in seconds, such as 0.016.")
    if file.gripper not in (None, joints[-1].name):
        raise InputError(f"{path}: the `gripper` must be the last of `joints`. Mend either.")
    last = joints[-1]
    jaw = Jaw(file.jaw.gap, file.jaw.radius, last.lower, last.crank) if file.jaw else None
    if jaw and not (file.gripper and (jaw.crank or jaw.radius)):
        raise InputError(f"{path}: a `jaw` needs a `gripper`, and a `radius` or a `crank`. Add it.")
    return ArmType(
        name=str(file.name),
        path=path,
        urdf=urdf,
        default_profile=(path.parent / file.profile).resolve(),
        servo=SERVO_FAMILIES[file.servo],
        base_frame=file.base_frame,
        tool_frame=file.tool_frame,
        joints=tuple(joints),
        gripper=len(joints) - 1 if file.gripper else None,
        period=period,
        nad=file.nad,
        jaw=jaw,
    )


def _urdf_limits(urdf: Path) -> dict[str, tuple[str, float, float]]:
    """Return each limited joint's link, and its limits."""
    try:
        robot = ElementTree.parse(urdf).getroot()
        return {
            joint.attrib["name"]: (
                child.attrib["link"],
                float(limit.attrib["lower"]),
                float(limit.attrib["upper"]),
            )
            for joint in robot.findall("joint")
            for child in joint.findall("child")
            if (limit := joint.find("limit")) is not None and "lower" in limit.attrib
        }
    except (OSError, ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(f"Cannot read the URDF {urdf}: {error}. Check the `urdf` key.") from error
