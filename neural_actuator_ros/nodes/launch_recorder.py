"""The part of the launched graph that records it with rosbag2."""

from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix
from launch import Action
from launch.actions import ExecuteProcess

from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.launch_control import temporary_yaml
from neural_actuator_ros.nodes.launch_process import TIE, tied_node

NAME = "rosbag2_recorder"

_PACKAGE = "rosbag2_transport"
_STREAMS = (
    topics.TELEMETRY,
    topics.FORCE_LABEL,
    topics.FORCE_ESTIMATE,
    topics.CONTACT,
    topics.WRENCH,
)


def recorder(bag: Path, namespace: str, use_sim_time: bool, on_exit: list[Action] | None) -> Action:
    """Return the action that records the arm's topics, its description and TF."""
    names = [*(topic.name for topic in topics.RECORDED), "robot_description", "/tf", "/tf_static"]
    names = [str(Path(namespace, name)) for name in names]
    # The recorder's own queues hold ten messages, which last a sixth of a second.
    queues = temporary_yaml({str(Path(namespace, t.name)): _qos(t.depth) for t in _STREAMS})
    common: dict[str, Any] = {"output": "screen", "on_exit": on_exit}
    if not Path(get_package_prefix(_PACKAGE), "lib", _PACKAGE, "recorder").exists():  # Humble
        options = ["--output", str(bag), "--qos-profile-overrides-path", queues]
        options += ["--use-sim-time"] * use_sim_time
        command = ["ros2", "bag", "record", *options, *names]
        return ExecuteProcess(cmd=command, name="recorder", prefix=TIE, **common)
    parameters = {
        "use_sim_time": use_sim_time,
        "storage.uri": str(bag.absolute()),
        "record.topics": names,
        "record.qos_profile_overrides_path": queues,
        "record.disable_keyboard_controls": True,
    }
    return tied_node(
        package=_PACKAGE,
        executable="recorder",
        name=NAME,
        namespace=namespace,
        parameters=[parameters],
        **common,
    )


def _qos(depth: int) -> dict[str, Any]:
    unset = ("deadline", "lifespan", "liveliness_lease_duration")
    return {
        "history": "keep_last",
        "depth": depth,
        "reliability": "reliable",
        "durability": "volatile",
        "liveliness": "automatic",
        "avoid_ros_namespace_conventions": False,
        **{name: {"sec": 0, "nsec": 0} for name in unset},
    }
