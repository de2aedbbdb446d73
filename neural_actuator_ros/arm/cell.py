"""A user's description of several arms, as one of them is to publish it."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.prefixing import JOINT_NAMES
from neural_actuator_ros.errors import InputError

_MOST_TILT = 2.0  # degrees


def cell_for_arm(urdf: str, arm: ArmType, prefix: str) -> Element:
    """Return the URDF with the prefix taken off the joints of the arm that has it.

    That arm's `joint_states` then move its own links, and no other arm's.
    """
    cell = ElementTree.fromstring(urdf)
    joints = {joint.attrib["name"]: joint for joint in cell.findall("joint")}
    own = {prefix + name: name for name in arm.joint_names}
    links = {link.get("name") for link in cell.findall("link")}
    if not (own.keys() <= joints.keys() and {prefix + j.link for j in arm.joints} <= links):
        mounts = [name.removesuffix("mount") for name in joints if name.endswith("mount")]
        raise InputError(
            f"The description has no {arm.name} with the prefix '{prefix}'. Give the prefix of one "
            f"as `frame_prefix`. Its arms have {', '.join(map(repr, mounts)) or 'none'}."
        )
    if prefix and joints.keys() & set(arm.joint_names):
        raise InputError("An arm in the description has no prefix. Give each its own.")
    if (tilt := _tilt(cell, prefix + arm.base_frame)) > _MOST_TILT:
        raise InputError(
            f"The description tilts {prefix}{arm.base_frame} by {tilt:.0f}°. The forces are right "
            "only on an upright base: mount it so, with no roll or pitch in `rpy`."
        )
    for path, key in JOINT_NAMES:
        for element in cell.findall(path):
            element.set(key, own.get(element.attrib[key], element.attrib[key]))
    return cell


def _tilt(cell: Element, link: str) -> float:
    """Return the angle [degrees] between a link's z axis and the root's."""
    above = {c.get("link"): j for j in cell.findall("joint") for c in j.findall("child")}
    up = np.array([0.0, 0.0, 1.0])
    while (joint := above.pop(link, None)) is not None:
        for origin in joint.findall("origin"):
            angles = np.array(origin.get("rpy", "0 0 0").split(), dtype=float)
            up = Rotation.from_euler("xyz", angles).apply(up)
        link = next((parent.get("link", "") for parent in joint.findall("parent")), "")
    return float(np.degrees(np.arccos(np.clip(up[2], -1, 1))))
