"""Frames from another driver's `joint_states`, with the goals that its controllers send."""

import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rcl_interfaces.srv import GetParameters
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import JointState

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics

_log = logging.getLogger(__name__)

_JOINT_STATE = "sensor_msgs/msg/JointState"
_TRAJECTORY_STATE = "control_msgs/msg/JointTrajectoryControllerState"
_POSITION_LIST = "std_msgs/msg/Float64MultiArray"
_USUAL_NAMES = {
    _JOINT_STATE: ("/joint_commands", "/robot_joint_commands"),
    _TRAJECTORY_STATE: ("/controller_state",),
    _POSITION_LIST: ("position_controller/commands",),
}
_SEARCH_PERIOD = 0.5  # s

FrameCallback = Callable[[Time, int, Callable[[float], Frame]], None]
"""Takes a stamp, a sequence number, and a function that makes the frame for a time [s]."""


class JointStateSource:
    """Uses positions and goals alone: drivers put raw current in `effort` and misread speeds."""

    def __init__(
        self, node: Node, arm: ArmType, command_topics: Sequence[str], deliver: FrameCallback
    ) -> None:
        self._node, self._arm, self._deliver = node, arm, deliver
        self._named = {node.resolve_topic_name(topic) for topic in command_topics}
        self._followed: set[str] = set()
        self._list_joints: dict[str, list[str]] = {}
        self._clients: dict[str, Any] = {}
        self._goals: dict[str, float] = {}
        self._sequence = itertools.count()
        replace(topics.JOINT_STATES, best_effort=True).subscribe(node, self._on_state)
        node.create_timer(
            _SEARCH_PERIOD, self._search, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _on_state(self, message: JointState) -> None:
        # Other robots and wheels may share the topic.
        if set(message.name).intersection(self._arm.joint_names[self._arm.arm_joints]):
            self._deliver(message.header.stamp, next(self._sequence), partial(self._frame, message))

    def _frame(self, message: JointState, time: float) -> Frame:
        arm = self._arm
        order = messages.joint_order(arm.joint_names, message.name, "joint_states")
        if len(message.position) != len(message.name):
            raise InputError("joint_states lacks positions. Mend its publisher.")
        if unknown := [name for name in arm.joint_names[arm.arm_joints] if name not in self._goals]:
            raise InputError(
                f"No goal is known for {', '.join(unknown)}. Start a controller and send it a "
                "command, or name its topic in `command_topics`."
            )
        position = np.array(message.position)[order]
        # A gripper controller publishes no goal, so the jaw counts as resting where it is.
        goal = [
            self._goals.get(name, now) for name, now in zip(arm.joint_names, position, strict=True)
        ]
        effort = None
        if arm.servo.senses_torque and len(message.effort) == len(message.name):
            effort = np.array(message.effort)[order]
        return Frame(time, arm.from_urdf(position), arm.from_urdf(np.array(goal)), effort=effort)

    def _search(self) -> None:
        for topic, (kind, *_) in self._node.get_topic_names_and_types():
            if topic not in self._followed and self._carries_goals(topic, kind):
                self._followed.add(topic)
                self._follow(topic, kind)
        for topic, client in self._clients.items():
            if topic not in self._list_joints and client.service_is_ready():
                future = client.call_async(GetParameters.Request(names=["joints"]))
                future.add_done_callback(partial(self._on_joints, topic))

    def _carries_goals(self, topic: str, kind: str) -> bool:
        if self._named:
            return topic in self._named
        owner = topic.rpartition("/")[0]
        namespace = owner if kind == _JOINT_STATE else owner.rpartition("/")[0]
        ours = namespace == self._node.get_namespace().rstrip("/")
        return ours and topic.endswith(_USUAL_NAMES.get(kind, ()))

    def _follow(self, topic: str, kind: str) -> None:
        if kind not in _USUAL_NAMES:
            _log.warning("%s is a %s. Goals come as %s.", topic, kind, " or ".join(_USUAL_NAMES))
            return
        package, _, name = kind.split("/")
        try:
            message_type = getattr(import_module(f"{package}.msg"), name)
        except ImportError:
            _log.warning("Cannot read %s without %s. Install that package.", topic, package)
            return
        if kind == _POSITION_LIST:
            # The list has no names: its order is the controller's `joints` parameter.
            service = f"{topic.rpartition('/')[0]}/get_parameters"
            self._clients[topic] = self._node.create_client(GetParameters, service)
        take = partial(self._on_goals, topic, kind)
        topics.Topic(topic, message_type, depth=1, best_effort=True).subscribe(self._node, take)
        _log.info("Taking goals from %s.", topic)

    def _on_joints(self, topic: str, future: Any) -> None:
        values = future.result().values
        self._list_joints[topic] = list(values[0].string_array_value) if values else []

    def _on_goals(self, topic: str, kind: str, message: Any) -> None:
        if kind == _TRAJECTORY_STATE:
            names, goals = message.joint_names, message.reference.positions
        elif kind == _POSITION_LIST:
            names, goals = self._list_joints.get(topic, []), message.data
        else:
            names, goals = message.name, message.position
        if len(names) == len(goals):
            self._goals.update(zip(names, goals, strict=True))
