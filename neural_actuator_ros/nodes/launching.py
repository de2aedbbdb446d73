"""The graph that the launch files start. It runs under ROS's interpreter, with NumPy and YAML."""

import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
    TimerAction,
)
from launch.event_handlers import OnProcessExit
from launch.events import matches_action
from launch.events.process import SignalProcess
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.description import robot_description
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes import launch_control, launch_recorder
from neural_actuator_ros.nodes.settings import GRAPH_OPTIONS, node_parameters
from neural_actuator_ros.resources import resource

_ARGUMENTS: dict[str, tuple[Any, str]] = {
    **{name: (o.default, o.metadata["description"]) for name, o in GRAPH_OPTIONS.items()},
    "record": ("", "Record the topics to this bag, a new folder."),
    "rviz": (True, "Show the arm and its force in RViz."),
    "meshes": ("", "A folder with the maker's meshes, to show instead of simple shapes."),
    "ros2_control": (False, "Start controller_manager and its controllers on top of the arm."),
    "namespace": ("", "The ROS namespace, for a second arm."),
    "params_file": ("", "A ROS parameter file for both nodes. Launch arguments outrank it."),
    "use_sim_time": (False, "Take the time from /clock."),
}


def launch_description(robot: str) -> LaunchDescription:
    """Return the graph for a shipped arm type's name, or an arm type's YAML file."""
    arguments = [
        DeclareLaunchArgument(name, default_value=str(default).lower(), description=description)
        for name, (default, description) in _ARGUMENTS.items()
        if name != "robot"
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_graph, args=[robot])])


def _graph(context: LaunchContext, robot: str) -> list[Action]:
    given = {**context.launch_configurations, "robot": robot}
    values = {name: _parse(name, given[name]) for name in _ARGUMENTS}
    arm, namespace = load_arm_type(robot), "/" + values["namespace"].strip("/")
    options = {name: value for name, value in values.items() if value != _ARGUMENTS[name][0]}
    options["wait_for"] = ["estimator", *([launch_recorder.NAME] if values["record"] else [])]
    if values["ros2_control"]:
        options["controller_manager"] = "controller_manager"
    if values["record"] and Path(values["record"]).expanduser().exists():
        raise InputError(f"{values['record']} already exists. Record to another name.")
    if values["params_file"] and not Path(values["params_file"]).is_file():
        raise InputError(f"{values['params_file']} does not exist. Check the path.")

    description = _description(arm, values)
    common = {"namespace": namespace, "output": "screen"}
    clock = {"use_sim_time": values["use_sim_time"]}
    remappings = launch_control.HARDWARE_REMAPPINGS if values["ros2_control"] else []
    hardware = _our_node("hardware", options, remappings=remappings, **common)
    estimator = _our_node("estimator", options, **common)
    actions = [hardware, estimator, *_ending(hardware, estimator)]
    if values["ros2_control"]:
        launch_control.add_control_block(description, arm, namespace)
        actions += launch_control.controllers(arm, namespace, clock)
    urdf = _text(ElementTree.tostring(description, encoding="unicode"))
    # RViz draws a wrench only once TF has its stamp, so every joint state must become TF.
    state = {"robot_description": urdf, "publish_frequency": 1000.0, **clock}
    publisher = "robot_state_publisher"
    actions.append(Node(package=publisher, executable=publisher, parameters=[state], **common))
    if values["rviz"]:
        fixed_frame = values["frame_prefix"] + arm.base_frame
        arguments = ["-d", str(resource("config", "arm.rviz")), "-f", fixed_frame]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=arguments,
                parameters=[clock],
                namespace=namespace,
            )
        )
    if values["record"]:
        bag = Path(values["record"]).expanduser()
        # A replay waits for its recorder, and would do so for ever; a live arm goes on without.
        on_exit = [Shutdown(reason="the recorder ended")] if values["file"] else None
        actions.append(launch_recorder.recorder(bag, namespace, values["use_sim_time"], on_exit))
    return actions


def _parse(name: str, text: str) -> Any:
    kind = type(_ARGUMENTS[name][0])
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        wanted = "true or false" if kind is bool else "a number"
        raise InputError(f"{name} is '{text}'. Give {wanted}.") from error


def _text(value: Any) -> Any:
    # Otherwise launch would read a name such as 001 as a number.
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def _our_node(name: str, options: Mapping[str, Any], **settings: Any) -> Node:
    parameters = {key: _text(value) for key, value in node_parameters(name, options).items()}
    files = [options["params_file"]] if "params_file" in options else []
    return Node(
        package="neural_actuator_ros",
        executable=name,
        name=name,
        parameters=[*files, parameters],
        sigterm_timeout="15",  # Backing off a stalled joint at exit takes time.
        **settings,
    )


def _ending(hardware: Node, estimator: Node) -> list[Action]:
    """End with the hardware node, once the estimator and the recorder have had its last frames."""

    def end(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        stop = TimerAction(period=1.0, actions=[Shutdown(reason="the hardware node ended")])
        if estimator.return_code is not None:
            return [stop]
        interrupt = SignalProcess(
            signal_number=signal.SIGTERM, process_matcher=matches_action(estimator)
        )
        then = OnProcessExit(target_action=estimator, on_exit=[stop])
        return [RegisterEventHandler(then), EmitEvent(event=interrupt)]

    return [RegisterEventHandler(OnProcessExit(target_action=hardware, on_exit=end))]


def _description(arm: ArmType, values: Mapping[str, Any]) -> ElementTree.Element:
    """Return the URDF with prefixed links: RViz's own prefix works only if it ends in a slash."""
    meshes = Path(values["meshes"]) if values["meshes"] else None
    robot = ElementTree.fromstring(robot_description(arm, meshes))
    for path, key in (("link", "name"), ("joint/parent", "link"), ("joint/child", "link")):
        for element in robot.findall(path):
            element.set(key, values["frame_prefix"] + element.attrib[key])
    return robot
