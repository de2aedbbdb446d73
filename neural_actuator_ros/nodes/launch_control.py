"""The part of the launched graph that puts ros2_control on top of the hardware node."""

import atexit
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import yaml
from ament_index_python import get_packages_with_prefixes
from launch import Action
from launch.actions import ExecuteProcess, LogInfo, RegisterEventHandler
from launch.event_handlers import OnProcessExit

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.launch_process import TIE, Scope, tied_node
from neural_actuator_ros.resources import resource

_STATES = "hardware/joint_states"
HARDWARE_REMAPPINGS = [(topics.JOINT_STATES.name, _STATES)]
"""joint_state_broadcaster owns `joint_states`."""

# By package, the first that is installed: each distribution has its own.
_SYSTEMS = {
    "joint_state_topic_hardware_interface": "JointStateTopicSystem",
    "topic_based_ros2_control": "TopicBasedSystem",
}
_GRIPPERS = {
    "gripper_controllers": "position_controllers/GripperActionController",
    "parallel_gripper_controller": "parallel_gripper_action_controller/GripperActionController",
}


def add_control_block(robot: Element, arm: ArmType, namespace: str) -> None:
    """Add the <ros2_control> description to a URDF."""
    system = SubElement(robot, "ros2_control", name=arm.name, type="system")
    hardware = SubElement(system, "hardware")
    SubElement(hardware, "plugin").text = "/".join(_installed(_SYSTEMS))
    for name, topic in (("commands", topics.CONTROLLER_COMMANDS.name), ("states", _STATES)):
        parameter = SubElement(hardware, "param", name=f"joint_{name}_topic")
        parameter.text = str(Path(namespace, topic))
    # Never silent, so that the hardware node sees where a controller starts.
    SubElement(hardware, "param", name="trigger_joint_command_threshold").text = "-1"
    for name in arm.joint_names:
        joint = SubElement(system, "joint", name=name)
        SubElement(joint, "command_interface", name="position")
        SubElement(joint, "state_interface", name="position")
        SubElement(joint, "state_interface", name="velocity")


def controllers(
    arm: ArmType, namespace: str, clock: Mapping[str, bool], scope: Scope
) -> list[Action]:
    """Return the actions that start controller_manager and its controllers."""
    for package in ("controller_manager", "robot_state_publisher"):
        _installed({package: ""})
    document = yaml.safe_load(resource("config", "controllers.yaml").read_text())
    settings = {name.rpartition("/")[2]: node["ros__parameters"] for name, node in document.items()}
    joints = settings["arm_controller"]["joints"] = list(arm.joint_names[arm.arm_joints])
    constraints = settings["arm_controller"]["constraints"]
    tolerances = constraints.pop("each_joint")
    constraints.update({name: dict(tolerances) for name in joints})
    names = ["arm_controller"]
    if arm.gripper is not None:
        settings["controller_manager"]["gripper_controller"] = {"type": _installed(_GRIPPERS)[1]}
        gripper = settings["gripper_controller"]
        gripper["joint"] = arm.joint_names[arm.gripper]
        travel = arm.to_urdf(arm.home + gripper["goal_tolerance"]) - arm.to_urdf(arm.home)
        gripper["goal_tolerance"] = abs(float(travel[arm.gripper]))
        names.append("gripper_controller")
    common = {"package": "controller_manager", "namespace": namespace, "output": "screen"}
    file = temporary_yaml(document)
    manager = tied_node(
        executable="ros2_control_node",
        parameters=[file, dict(clock)],
        remappings=[("~/robot_description", "robot_description")],
        **common,
    )
    options = ["--param-file", file, "--controller-manager-timeout", "60"]
    broadcaster, movers = (
        tied_node(executable="spawner", arguments=[*group, *options], **common)
        for group in (["joint_state_broadcaster"], names)
    )
    # Until its first joint state the plugin reports zeros or NaN, which a controller would hold.
    # The broadcaster shows when it has one.
    arm_state = _wait_for_state("wait_for_arm", Path(namespace, _STATES))
    plugin_state = _wait_for_state("wait_for_plugin", Path(namespace, topics.JOINT_STATES.name))
    return [
        _after(arm_state, scope([manager, broadcaster])),
        _after(broadcaster, scope([plugin_state])),
        _after(plugin_state, scope([movers])),
        arm_state,
    ]


def _wait_for_state(name: str, topic: Path) -> ExecuteProcess:
    measured = "any(m.position) and all(angle == angle for angle in m.position)"
    echo = ["ros2", "topic", "echo", "--once", "--no-daemon", "--filter", measured]
    command = [*echo, str(topic), topics.JOINT_STATES.type_name]
    return ExecuteProcess(cmd=command, name=name, output="log", prefix=TIE)


def _after(process: ExecuteProcess, action: Action) -> Action:
    def start(event: Any, context: Any) -> list[Action]:
        if context.is_shutdown:
            return []
        if event.returncode:
            return [LogInfo(msg=f"The controllers are not started: {event.process_name} failed.")]
        return [action]

    return RegisterEventHandler(OnProcessExit(target_action=process, on_exit=start))


def temporary_yaml(document: Mapping[str, Any]) -> str:
    """Write a file that lasts as long as the launch, and return its path."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(document, file)
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return file.name


def _installed(choices: Mapping[str, str]) -> tuple[str, str]:
    packages = get_packages_with_prefixes()
    for package, plugin in choices.items():
        if package in packages:
            return package, plugin
    raise InputError(f"ros2_control:=true needs {' or '.join(choices)}. Run `rosdep install`.")
