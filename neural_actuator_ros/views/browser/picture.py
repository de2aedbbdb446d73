"""What the page is told about an arm. In JSON, NaN becomes null."""

import math
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.hardware.causes import by_cause
from neural_actuator_ros.sensing.estimate import Estimate

_GREY = "0.7 0.7 0.7 1"


def describe(arm: ArmType) -> dict[str, Any]:
    """Return the URDF's joints and simple shapes, in metres and radians."""
    robot = ElementTree.parse(arm.urdf).getroot()
    named = {
        m.get("name"): _attribute(m, "color", "rgba", _GREY) for m in robot.findall("material")
    }
    shapes = []
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            colour = named.get(_attribute(visual, "material", "name", ""), _GREY)
            colour = _attribute(visual, "material/color", "rgba", colour)
            shapes += [
                {"link": link.get("name"), "kind": shape.tag, "size": size}
                | {"colour": _numbers(colour)[:3], **_origin(visual)}
                for shape in visual.findall("geometry/*")
                if (size := _size(shape))
            ]
    joints = {
        _attribute(joint, "child", "link", ""): {
            "parent": _attribute(joint, "parent", "link", ""),
            "slides": joint.get("type") == "prismatic",
            "axis": _numbers(_attribute(joint, "axis", "xyz", "1 0 0")),
            "motor": _attribute(joint, "mimic", "joint", joint.attrib["name"]),
            "ratio": float(_attribute(joint, "mimic", "multiplier", "1")),
            **_origin(joint),
        }
        for joint in robot.findall("joint")
    }
    return {"shapes": shapes, "joints": joints, "motors": arm.joint_names, "tool": arm.tool_frame}


def picture(
    arm: ArmType, frame: Frame, estimate: Estimate | None, statuses: Sequence[Status]
) -> dict[str, Any]:
    """Return one instant: the pose, the motors, any valid estimate, and the advice."""
    levels: dict[str, Level] = {}
    for status in statuses:
        levels[status.name] = max(status.level, levels.get(status.name, Level.OK))
    advice = [
        {"name": cause.name, "level": cause.level.name, "text": cause.message}
        for cause in by_cause(statuses, arm.joint_names)
    ]
    shown = {
        "time": frame.time,
        "position": arm.to_urdf(frame.position).tolist(),
        "temperature": _listed(frame.temperature),
        "load": _listed(frame.duty),
        "levels": [levels.get(name, Level.STALE).name for name in arm.joint_names],
        "advice": advice,
    }
    if estimate and estimate.valid:
        grip = arm.jaw.force(estimate.grip_effort, frame.position[-1]) if arm.jaw else math.nan
        shown["estimate"] = {
            "force": _listed(estimate.force),
            "sigma": _listed(estimate.sigma),
            "contact": bool(estimate.in_contact),
            "link": str(estimate.link),
            "point": _listed(estimate.contact_point),
            "grip": grip,
            "condition": _listed(estimate.condition),
            "learning": bool(estimate.learning),
        }
    return shown


def _listed(values: Array | None) -> list[float] | None:
    return None if values is None else values.round(4).tolist()


def _attribute(element: Element, path: str, name: str, default: str) -> str:
    return default if (found := element.find(path)) is None else found.get(name, default)


def _numbers(text: str) -> list[float]:
    return [float(word) for word in text.split()]


def _origin(element: Element) -> dict[str, list[float]]:
    return {key: _numbers(_attribute(element, "origin", key, "0 0 0")) for key in ("xyz", "rpy")}


def _size(shape: Element) -> list[float]:
    """Return the extent along each axis, or nothing for a mesh."""
    if shape.tag in ("cylinder", "sphere"):
        width = 2 * float(shape.attrib["radius"])
        return [width, width, float(shape.get("length", width))]
    return _numbers(shape.get("size", ""))
