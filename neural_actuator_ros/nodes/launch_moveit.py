"""The part of the launched graph that puts MoveIt on top of the controllers."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import yaml
from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import Action

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.prefixing import add_prefix
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes.launch_control import temporary_yaml
from neural_actuator_ros.nodes.launch_process import tied_node
from neural_actuator_ros.resources import resource

_SRDF_LINKS = (
    ("group/chain", "base_link"),
    ("group/chain", "tip_link"),
    ("end_effector", "parent_link"),
    ("disable_collisions", "link1"),
    ("disable_collisions", "link2"),
)


def move_group(
    arm: ArmType, urdf: Element, prefix: str, namespace: str, clock: dict[str, bool]
) -> Action:
    """Return the node that plans for the arm in `urdf`, whose links have `prefix`."""
    if not {"moveit_ros_move_group", "moveit_configs_utils"} <= get_packages_with_prefixes().keys():
        raise InputError("moveit:=true needs MoveIt. Run `apt install ros-$ROS_DISTRO-moveit`.")
    # Each distribution names the planner's plugins in its own way.
    defaults = Path(get_package_share_directory("moveit_configs_utils"), "default_configs")
    planner = {"ompl": _read(defaults / "ompl_planning.yaml")}
    document = {"/**": {"ros__parameters": parameters(arm, urdf, prefix) | planner | clock}}
    return tied_node(
        "moveit_ros_move_group",
        "move_group",
        namespace=namespace,
        parameters=[temporary_yaml(document)],
        output="screen",
    )


def parameters(arm: ArmType, urdf: Element, prefix: str) -> dict[str, Any]:
    """Return what the files in config/moveit say to `move_group`."""
    shared = resource("config", "moveit")
    if not (own := shared / arm.name).is_dir():
        raise InputError(f"There is no MoveIt configuration for {arm.name}. Leave `moveit` out.")
    srdf = ElementTree.parse(own / f"{arm.name}.srdf").getroot()
    add_prefix(srdf, prefix, _SRDF_LINKS)
    controllers = _read(own / "moveit_controllers.yaml")
    if "gripper_controllers" not in get_packages_with_prefixes():
        gripper = controllers["moveit_simple_controller_manager"]["gripper_controller"]
        gripper["type"] = "ParallelGripperCommand"
    return {
        "robot_description": ElementTree.tostring(urdf, encoding="unicode"),
        "robot_description_semantic": ElementTree.tostring(srdf, encoding="unicode"),
        "robot_description_kinematics": _read(shared / "kinematics.yaml"),
        "robot_description_planning": _read(own / "joint_limits.yaml"),
        **_read(shared / "move_group.yaml"),
        **controllers,
    }


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))
