"""The ROS message definitions that bags are read and written with, without ROS."""

from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from neural_actuator_ros.resources import resource

SERVO_TELEMETRY = "neural_actuator_ros/msg/ServoTelemetry"
ARM_INFO = "neural_actuator_ros/msg/ArmInfo"
JOINT_STATE = "sensor_msgs/msg/JointState"
WRENCH_STAMPED = "geometry_msgs/msg/WrenchStamped"
FORWARD_COMMAND = "std_msgs/msg/Float64MultiArray"
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"

# Only the start of the message, which is the same in every distribution.
_CONTROLLER_STATE_START = """
std_msgs/Header header
string[] joint_names
trajectory_msgs/JointTrajectoryPoint reference
"""


@cache
def typestore() -> Typestore:
    """Return the standard types and this package's."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(resource("msg").glob("*.msg")):
        name = f"neural_actuator_ros/msg/{path.stem}"
        store.register(get_types_from_msg(path.read_text(encoding="utf-8"), name))
    store.register(get_types_from_msg(_CONTROLLER_STATE_START, CONTROLLER_STATE))
    return store
