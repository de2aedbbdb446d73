"""Prefixed copies of a URDF, so that several arms share one TF tree.

The build runs this as a script, `prefixing.py URDF XACRO`, so it needs the standard library alone.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Comment, Element, SubElement

LINK_NAMES = (("link", "name"), ("joint/parent", "link"), ("joint/child", "link"))
JOINT_NAMES = (("joint", "name"), ("joint/mimic", "joint"))
_MATERIAL_NAMES = ((".//material", "name"),)


def add_prefix(robot: Element, prefix: str, places: tuple[tuple[str, str], ...]) -> None:
    """Put `prefix` before the attributes that `places` give by their element's path and key."""
    for path, key in places:
        for element in robot.findall(path):
            element.set(key, prefix + element.attrib[key])


def xacro_macro(urdf: Path) -> str:
    """Return a xacro file with one macro, named as the robot, that mounts the arm on a link."""
    arm = ElementTree.parse(urdf).getroot()
    children = {child.get("link") for child in arm.findall("joint/child")}
    (base,) = (link for link in arm.findall("link") if link.get("name") not in children)
    add_prefix(arm, "${prefix}", LINK_NAMES + JOINT_NAMES + _MATERIAL_NAMES)
    file = Element("robot", {"xmlns:xacro": "http://www.ros.org/wiki/xacro"})
    file.append(Comment(f" Made from {urdf.name}, which names the sources of its figures. "))
    parameters = "prefix parent xyz:='0 0 0' rpy:='0 0 0'"
    macro = SubElement(file, "xacro:macro", name=arm.attrib["name"], params=parameters)
    mount = SubElement(macro, "joint", name="${prefix}mount", type="fixed")
    SubElement(mount, "parent", link="${parent}")
    SubElement(mount, "child", link=base.attrib["name"])
    SubElement(mount, "origin", xyz="${xyz}", rpy="${rpy}")
    macro.extend(part for part in arm if part.tag != "maker_meshes")
    ElementTree.indent(file)
    return ElementTree.tostring(file, encoding="unicode")


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(xacro_macro(Path(sys.argv[1])), encoding="utf-8")
