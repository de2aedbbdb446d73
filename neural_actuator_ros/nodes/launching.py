"""The graph that the launch files start. It runs under ROS's own interpreter."""

import atexit
import json
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from ament_index_python import get_package_prefix, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    GroupAction,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
    TimerAction,
)
from launch.event_handlers import OnProcessExit, OnProcessIO
from launch.events import matches_action
from launch.events.process import SignalProcess
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.utilities import make_namespace_absolute, prefix_namespace

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.description import robot_description
from neural_actuator_ros.arm.prefixing import LINK_NAMES, add_prefix
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.nodes import launch_control, launch_moveit, launch_recorder
from neural_actuator_ros.nodes.claim import claim
from neural_actuator_ros.nodes.confinement import confinement
from neural_actuator_ros.nodes.launch_process import TIE, present_scope, tied_node
from neural_actuator_ros.nodes.parameter_file import read_parameters
from neural_actuator_ros.nodes.settings import GRAPH_OPTIONS, READY, node_parameters
from neural_actuator_ros.resources import resource

_ARGUMENTS: dict[str, tuple[Any, str]] = {
    **{name: (o.default, o.metadata["description"]) for name, o in GRAPH_OPTIONS.items()},
    "record": ("", "Record the topics to this bag, a new folder."),
    "rviz": (True, "Show the arm and its force in RViz."),
    "view": (False, "Show the arm in the browser, with its controls."),
    "meshes": ("", "A folder with the maker's meshes, to show instead of simple shapes."),
    "ros2_control": (False, "Start controller_manager and its controllers on top of the arm."),
    "moveit": (False, "Start MoveIt's move_group, and ros2_control under it. It is untried."),
    "description": ("", "A xacro or URDF file in which this arm has the prefix frame_prefix."),
    "namespace": ("", "The ROS namespace, for a second arm."),
    "params_file": ("", "A ROS parameter file for both nodes. Launch arguments outrank it."),
    "use_sim_time": (False, "Take the time from /clock."),
    "network": (False, "Let other machines see and command a serial arm."),
}
_SHARED = ("frame_prefix", "use_sim_time")
"""What every node must agree on, whichever of them a parameter file names."""
_DECISIVE = (*_SHARED, "port", "leader_port", "file", "network")
"""The parameters that shape the graph."""
_TRUTH = {
    **dict.fromkeys(("true", "1", "yes", "on", "y"), True),
    **dict.fromkeys(("false", "0", "no", "off", "n"), False),
}


def launch_description(robot: str) -> LaunchDescription:
    """Return the graph for a shipped arm type's name, or an arm type's YAML file."""
    arguments = [
        DeclareLaunchArgument(name, default_value=str(default).lower(), description=description)
        for name, (default, description) in _ARGUMENTS.items()
        if name != "robot"
    ]
    # The graph comes first, to see only what was given. The group keeps the defaults to itself.
    graph = OpaqueFunction(function=_graph, args=[robot])
    return LaunchDescription([GroupAction([graph, *arguments])])


def _graph(context: LaunchContext, robot: str) -> list[Action]:
    texts = {**context.launch_configurations, "robot": robot}
    given = {name: _parse(name, texts[name]) for name in _ARGUMENTS if name in texts}
    pushed = texts.get("ros_namespace")
    own = given.get("namespace") or None
    namespace = make_namespace_absolute(prefix_namespace(pushed, own)) or "/"
    files = [Path(given["params_file"]).expanduser()] if given.get("params_file") else []
    inherited = _inherited([*texts.get("global_params", ()), *files], namespace)
    values = {name: default for name, (default, _) in _ARGUMENTS.items()} | inherited | given
    arm, clock = load_arm_type(robot), {"use_sim_time": values["use_sim_time"]}
    options = given | {name: values[name] for name in _SHARED}
    options["wait_for"] = ["estimator", *([launch_recorder.NAME] if values["record"] else [])]
    serial = values["port"] or values["leader_port"]
    confined = confinement(context.environment) if serial and not values["network"] else {}
    scope = present_scope(context, confined)

    own_urdf = _description(arm, values)
    _claim_frames(context, own_urdf, namespace)
    description = _cell(arm, values) if values["description"] else own_urdf
    with_arm: list[Action] = []
    remappings = []
    if values["ros2_control"] or values["moveit"]:
        options["controller_manager"] = "controller_manager"
        remappings = launch_control.HARDWARE_REMAPPINGS
        launch_control.add_control_block(description, arm, namespace)
        with_arm = launch_control.controllers(arm, namespace, clock, scope)
    if values["moveit"]:
        prefix = values["frame_prefix"]
        with_arm.append(launch_moveit.move_group(arm, own_urdf, prefix, namespace, clock))
    common = {"namespace": namespace, "parameters": files}
    hardware = _our_node("hardware", options, remappings=remappings, **common)
    estimator = _our_node("estimator", options, "--say-ready", **common)
    actions = _viewers(description, values["frame_prefix"] + arm.base_frame, namespace, values)
    if values["record"]:
        bag = Path(values["record"]).expanduser()
        if bag.exists():
            raise InputError(f"{values['record']} already exists. Record to another name.")
        # A replay waits for its recorder, and would do so for ever; a live arm goes on without.
        on_exit = [_failure("The recorder ended")] if values["file"] else None
        actions.append(launch_recorder.recorder(bag, namespace, values["use_sim_time"], on_exit))
    handlers = [*_starting(estimator, scope([hardware, *with_arm])), _ending(hardware, estimator)]
    return [*handlers, scope([*actions, estimator])]


def _parse(name: str, text: str) -> Any:
    kind = type(_ARGUMENTS[name][0])
    try:
        return _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        wanted = "true or false" if kind is bool else "a number"
        raise InputError(f"{name} is '{text}'. Give {wanted}.") from error


def _inherited(sources: list[Any], namespace: str) -> dict[str, Any]:
    """Return what files, and the (name, value) pairs of SetParameter, say about the graph."""
    texts: dict[str, str] = {}
    for source in sources:
        if isinstance(source, tuple):
            texts[source[0]] = str(source[1])
            continue
        for node, names in (("estimator", _SHARED), ("hardware", _DECISIVE)):
            found = read_parameters(Path(source), str(Path(namespace, node)))
            texts |= {name: found[name] for name in names if name in found}
    return {name: _parse(name, texts[name]) for name in _DECISIVE if name in texts}


def _claim_frames(context: LaunchContext, urdf: ElementTree.Element, namespace: str) -> None:
    """Refuse a second arm with the same frame names: TF would jump between the two."""
    remapped = dict(context.launch_configurations.get("ros_remaps", ()))
    tf = Path(namespace, remapped.get("/tf", "/tf"))
    domain = int(context.environment.get("ROS_DOMAIN_ID") or 0)
    for frame in (link.attrib["name"] for link in urdf.findall("link")):
        if not (held := claim(domain, f"{tf} {frame}")):
            name = Path(namespace).name or "right"
            raise InputError(
                f"Another launched arm has the TF frame {frame}. End it, or give this one names "
                f"of its own: namespace:={name} frame_prefix:={name}/"
            )
        atexit.register(held.close)


def _our_node(name: str, options: Mapping[str, Any], *flags: str, **settings: Any) -> Node:
    return tied_node(
        package="neural_actuator_ros",
        executable=name,
        name=name,
        arguments=["--given", json.dumps(node_parameters(name, options)), *flags],
        output="screen",
        sigterm_timeout="15",  # Backing off a stalled joint at exit takes time.
        **settings,
    )


def _viewers(
    description: ElementTree.Element, fixed_frame: str, namespace: str, values: Mapping[str, Any]
) -> list[Action]:
    def node(package: str, parameters: dict[str, Any], **settings: Any) -> Action:
        if package not in get_packages_with_prefixes():
            return LogInfo(msg=f"Running without {package}, which `rosdep install` installs.")
        settings |= {"parameters": [{"use_sim_time": values["use_sim_time"], **parameters}]}
        return tied_node(package, package, namespace=namespace, **settings)

    urdf = ElementTree.tostring(description, encoding="unicode")
    state = {
        "robot_description": ParameterValue(urdf, value_type=str),
        "frame_prefix": ParameterValue("", value_type=str),  # The links have it already.
        # RViz draws a wrench only once TF has its stamp, so every joint state must become TF.
        "publish_frequency": 1000.0,
    }
    actions = [node("robot_state_publisher", state, output="screen")]
    if values["rviz"]:
        arguments = ["-d", str(resource("config", "arm.rviz")), "-f", fixed_frame]
        actions.append(node("rviz2", {}, arguments=arguments))
    if values["view"]:
        ours = "neural_actuator_ros"
        command = [str(Path(get_package_prefix(ours), "lib", ours, "neural-actuator")), "view"]
        # The launch decides who can reach the arm, and the view takes its environment as it is.
        command += ["--robot", values["robot"], "--namespace", namespace, "--network"]
        actions.append(ExecuteProcess(cmd=command, name="view", prefix=TIE, output="screen"))
    return actions


def _failure(what: str) -> Action:
    """Return an action that ends the launch with status 1, which only an exception does."""

    def fail(context: LaunchContext) -> None:
        if not context.is_shutdown:
            raise InputError(f"{what}, for the reason above.")

    return OpaqueFunction(function=fail)


def _starting(estimator: Node, arm: Action) -> list[Action]:
    """Start the arm once the estimator is ready, so that a bad model never finds it powered."""
    waiting = [arm]

    def start(event: Any) -> Action | None:
        if waiting and READY.encode() in event.text:
            waiting.clear()
            return OpaqueFunction(function=lambda context: [] if context.is_shutdown else [arm])
        return None

    def end(event: Any, context: LaunchContext) -> list[Action]:
        # Later, losing the estimator is no reason to let go of the arm.
        return [_failure("The estimator node did not start")] if waiting else []

    return [
        RegisterEventHandler(OnProcessIO(target_action=estimator, on_stdout=start)),
        RegisterEventHandler(OnProcessExit(target_action=estimator, on_exit=end)),
    ]


def _ending(hardware: Node, estimator: Node) -> Action:
    """End with the hardware node, once the estimator and the recorder have had its last frames."""

    def end(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        last = Shutdown(reason="the hardware node ended")
        if event.returncode:
            last = _failure("The hardware node failed")
        stop = TimerAction(period=1.0, actions=[last])
        if estimator.return_code is not None:
            return [stop]
        interrupt = SignalProcess(
            signal_number=signal.SIGTERM, process_matcher=matches_action(estimator)
        )
        then = OnProcessExit(target_action=estimator, on_exit=[stop])
        return [RegisterEventHandler(then), EmitEvent(event=interrupt)]

    return RegisterEventHandler(OnProcessExit(target_action=hardware, on_exit=end))


def _description(arm: ArmType, values: Mapping[str, Any]) -> ElementTree.Element:
    """Return the URDF with prefixed links: RViz's own prefix works only if it ends in a slash."""
    meshes = Path(values["meshes"]) if values["meshes"] else None
    robot = ElementTree.fromstring(robot_description(arm, meshes))
    add_prefix(robot, values["frame_prefix"], LINK_NAMES)
    return robot


def _cell(arm: ArmType, values: Mapping[str, Any]) -> ElementTree.Element:
    import xacro

    from neural_actuator_ros.arm.cell import cell_for_arm

    if values["meshes"]:
        raise InputError("A description brings its own shapes. Leave `meshes` out.")
    path = Path(values["description"]).expanduser()
    try:
        urdf = xacro.process_file(str(path)).toxml()
    except (xacro.XacroException, ExpatError) as error:
        raise InputError(f"Cannot read the description {path}: {error}. Mend it.") from error
    return cell_for_arm(urdf, arm, values["frame_prefix"])
