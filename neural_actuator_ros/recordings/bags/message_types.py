"""The ROS message definitions that bags are read and written with, without ROS."""

from functools import cache

from rosbags.interfaces.typing import Constdefs, Fielddefs
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from neural_actuator_ros.resources import resource

SERVO_TELEMETRY = "neural_actuator_ros/msg/ServoTelemetry"
ARM_INFO = "neural_actuator_ros/msg/ArmInfo"
JOINT_STATE = "sensor_msgs/msg/JointState"
WRENCH_STAMPED = "geometry_msgs/msg/WrenchStamped"
FORWARD_COMMAND = "std_msgs/msg/Float64MultiArray"
TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"

# What the readers need of the standard types. Loading all of rosbags' takes a fifth of a second.
_READ = {
    "builtin_interfaces/msg/Duration": "int32 sec; uint32 nanosec",
    "builtin_interfaces/msg/Time": "int32 sec; uint32 nanosec",
    "geometry_msgs/msg/Vector3": "float64 x; float64 y; float64 z",
    "geometry_msgs/msg/Wrench": "Vector3 force; Vector3 torque",
    "std_msgs/msg/Header": "builtin_interfaces/Time stamp; string frame_id",
    "std_msgs/msg/MultiArrayDimension": "string label; uint32 size; uint32 stride",
    "std_msgs/msg/MultiArrayLayout": "MultiArrayDimension[] dim; uint32 data_offset",
    "trajectory_msgs/msg/JointTrajectoryPoint": "float64[] positions; float64[] velocities; "
    "float64[] accelerations; float64[] effort; builtin_interfaces/Duration time_from_start",
    FORWARD_COMMAND: "MultiArrayLayout layout; float64[] data",
    JOINT_STATE: "std_msgs/Header header; string[] name; float64[] position; float64[] velocity; "
    "float64[] effort",
    TRAJECTORY: "std_msgs/Header header; string[] joint_names; JointTrajectoryPoint[] points",
    WRENCH_STAMPED: "std_msgs/Header header; Wrench wrench",
    # Only the start of the message, which is the same in every distribution.
    CONTROLLER_STATE: "std_msgs/Header header; string[] joint_names; "
    "trajectory_msgs/JointTrajectoryPoint reference",
}


@cache
def definition(name: str) -> tuple[Constdefs, Fielddefs]:
    """Return the constants and the fields of a type that is read from bags."""
    if name in _READ:
        text = _READ[name].replace("; ", "\n")
    else:
        text = resource("msg", f"{name.rpartition('/')[2]}.msg").read_text(encoding="utf-8")
    return get_types_from_msg(text, name)[name]


@cache
def typestore() -> Typestore:
    """Return all the standard types and this package's, for writing bags."""
    store = get_typestore(Stores.ROS2_JAZZY)
    own = [f"neural_actuator_ros/msg/{path.stem}" for path in resource("msg").glob("*.msg")]
    store.register({name: definition(name) for name in (*sorted(own), CONTROLLER_STATE)})
    return store
