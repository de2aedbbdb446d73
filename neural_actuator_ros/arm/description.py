"""The URDF text that robot_state_publisher and RViz get."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError


def robot_description(arm: ArmType, meshes: Path | None = None) -> str:
    """Return the arm's URDF.

    Args:
        meshes: A folder with the maker's mesh files, or a clone of the maker's repository. They
            replace the visual shapes; collision shapes and inertias stay as they are.
    """
    robot = ElementTree.parse(arm.urdf).getroot()
    for mesh in robot.iter("mesh"):
        # The text travels without its file, so paths relative to that file would be lost.
        if "://" not in (name := mesh.attrib["filename"]):
            mesh.set("filename", f"file://{(arm.urdf.parent / name).resolve()}")
    parts = robot.find("maker_meshes")
    if parts is not None:
        robot.remove(parts)
    if meshes is not None:
        if parts is None:
            raise InputError(f"{arm.urdf} lists no <maker_meshes>. Leave the mesh folder out.")
        _use_meshes(robot, parts, _mesh_folder(Path(meshes).expanduser().resolve(), parts))
    return ElementTree.tostring(robot, encoding="unicode")


def _mesh_folder(given: Path, parts: Element) -> Path:
    """Find the files in `given`, which may be any folder on the way from the clone to them."""
    steps = Path(parts.get("folder", "")).parts
    files = {part.attrib["file"] for part in parts}
    missing = {
        folder: sorted(file for file in files if not (folder / file).is_file())
        for folder in (given.joinpath(*steps[start:]) for start in range(len(steps), -1, -1))
    }
    best = min(missing, key=lambda folder: len(missing[folder]))
    if missing[best]:
        raise InputError(
            f"{best} lacks the meshes {', '.join(missing[best])}. Give a clone of "
            f"{parts.get('repository')}, or its folder {parts.get('folder')}."
        )
    return best


def _use_meshes(robot: Element, parts: Element, folder: Path) -> None:
    scale = " ".join([parts.get("scale", "1")] * 3)
    for link in robot.findall("link"):
        own = [part for part in parts if part.get("link") == link.get("name")]
        for visual in link.findall("visual") if own else ():
            link.remove(visual)
        for part in own:
            visual = SubElement(link, "visual")
            SubElement(visual, "origin", xyz=part.get("xyz", "0 0 0"), rpy=part.get("rpy", "0 0 0"))
            filename = f"file://{folder / part.attrib['file']}"
            SubElement(SubElement(visual, "geometry"), "mesh", filename=filename, scale=scale)
            if "material" in part.attrib:
                SubElement(visual, "material", name=part.attrib["material"])
