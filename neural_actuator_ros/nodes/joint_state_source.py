"""Frames from another driver's `joint_states`, with the goals that its controllers send."""

import itertools
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from time import monotonic
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rcl_interfaces.srv import GetParameters
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import JointState

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.settings import EstimatorSettings
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.recordings.bags.message_types import FORWARD_COMMAND, JOINT_STATE
from neural_actuator_ros.recordings.drivers.driver import Driver, match_driver, recognised_mappings
from neural_actuator_ros.recordings.drivers.mapping import PLAIN, load_mapping
from neural_actuator_ros.recordings.drivers.topics import (
    goal_topics,
    named_goals,
    state_topic,
)

_log = logging.getLogger(__name__)

_SEARCH_PERIOD = 0.5  # s
_DISCOVERY = 4  # searches, after which the graph is taken to be known
_MOST_COMMANDS = 100  # between two frames

FrameCallback = Callable[[Time, int, Callable[[float], Frame]], None]
"""Takes a stamp, a sequence number, and a function that makes the frame for a time [s]."""


class JointStateSource:
    """Reads a live graph by the mappings that bags are read by. Topics may come at any time."""

    def __init__(
        self,
        node: Node,
        arm: ArmType,
        settings: EstimatorSettings,
        deliver: FrameCallback,
        estimation: Estimation,
    ) -> None:
        self._estimation = estimation
        self._last: dict[str, Array] = {}
        self._last_at = 0.0
        self._since: deque[tuple[float, Array]] = deque(maxlen=_MOST_COMMANDS)
        self._node, self._arm, self._settings, self._deliver = node, arm, settings, deliver
        self._namespace = node.get_namespace().rstrip("/") + "/"
        self._given = load_mapping(settings.mapping) if settings.mapping else None
        self._driver: Driver | None = None
        self._problem = ""
        self._graph: dict[str, str] = {}
        self._names: dict[str, None] = {}  # of all joints so far, in order
        self._has_effort = False
        self._states = ""
        self._taken: list[str] = []
        self._unread: list[str] = []
        self._followed: set[str] = set()
        self._clients: dict[str, Any] = {}
        self._list_joints: dict[str, list[str]] = {}
        self._lists: dict[str, list[str]] = {}
        self._goals: dict[str, float] = {}
        self._said: set[str] = set()
        self._sequence, self._searches = itertools.count(), 0
        self._search()
        node.create_timer(
            _SEARCH_PERIOD, self._search, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _search(self) -> None:
        node, self._searches = self._node, self._searches + 1
        self._graph = {topic: kinds[0] for topic, kinds in node.get_topic_names_and_types()}
        self._choose()
        for topic, client in self._clients.items():
            if topic not in self._list_joints and client.service_is_ready():
                future = client.call_async(GetParameters.Request(names=["joints"]))
                future.add_done_callback(partial(self._on_joints, topic))
        if self._searches <= _DISCOVERY:
            return
        if self._driver:
            self._say(self._driver.account(self._states, self._taken, self._unread))
        elif self._names:
            self._say(self._problem)
        else:
            found = [t for t, kind in self._graph.items() if kind == JOINT_STATE]
            self._say(
                f"Nothing comes on {self._states}. Joint states are published on "
                f"{', '.join(filter(node.count_publishers, found)) or 'no topic'}. Start the "
                "driver, run this node in its namespace with `-r __ns:=/NAME`, or name the topic "
                "under `states` in a `mapping`."
            )

    def _choose(self) -> None:
        """Decide the mapping and the topics anew, from all that has been seen."""
        mappings = recognised_mappings(self._namespace, self._graph, has_effort=self._has_effort)
        mappings, names = [self._given] if self._given else mappings, list(self._names)
        found = match_driver(self._arm, mappings, names)
        other = found or match_driver(None, mappings, names)
        self._problem = (
            f"{self._states} has the joints {', '.join(names[:16])}, which are not those of one "
            f"{self._arm.name}. "
        ) + (f"Set `robot` to {other.arm.name}." if other else "Map them with a `mapping` file.")
        mapping = found.mapping if found else self._given or load_mapping(PLAIN)
        resolve = self._node.resolve_topic_name  # It knows the node's remappings.
        named = self._settings.command_topics or mapping.command_topics
        mapping = replace(
            mapping,
            states=tuple(map(resolve, mapping.states)),
            command_topics=tuple(map(resolve, named)),
        )
        if (driver := replace(found, mapping=mapping) if found else None) != self._driver:
            self._driver, self._last = driver, {}  # An equal one would read its calibration again.
            self._estimation.restart()  # What it learned by another mapping does not hold.
        self._states = state_topic(mapping, self._namespace, self._graph) or mapping.states[0]
        taken, self._unread = goal_topics(mapping, self._namespace, self._graph)
        if set(self._taken) - set(taken):
            self._goals.clear()
        self._taken = taken
        for topic in {self._states, *taken} - self._followed:
            self._followed.add(topic)
            self._follow(topic, self._graph.get(topic, JOINT_STATE))

    def _follow(self, topic: str, kind: str) -> None:
        package, _, name = kind.split("/")
        try:
            message_type = getattr(import_module(f"{package}.msg"), name)
        except ImportError:
            _log.warning("Cannot read %s without %s. Install that package.", topic, package)
            return
        if kind == FORWARD_COMMAND and topic.endswith("/commands") and topic.count("/") > 1:
            # The list has no names: its order is the controller's `joints` parameter.
            service = f"{topic.rpartition('/')[0]}/get_parameters"
            self._clients[topic] = self._node.create_client(GetParameters, service)
        source = topics.Topic(topic, message_type, best_effort=True)
        if topic == self._states:
            source.subscribe(self._node, partial(self._on_state, topic))
        else:
            replace(source, depth=1).subscribe(self._node, partial(self._on_goals, topic, kind))

    def _on_state(self, topic: str, message: JointState) -> None:
        news = not self._has_effort and bool(np.nan_to_num(message.effort).any())
        if news or not self._names.keys() >= set(message.name):
            self._has_effort |= news
            self._names |= dict.fromkeys(message.name)
            self._choose()
        driver = self._driver
        # Other robots and wheels may share the topic.
        ours = not driver or set(message.name).intersection(driver.names[self._arm.arm_joints])
        if ours and topic == self._states:
            stamp = message.header.stamp
            stamp = stamp if stamp.sec or stamp.nanosec else self._node.get_clock().now().to_msg()
            self._revise_last_frame()
            self._deliver(stamp, next(self._sequence), partial(self._frame, message))
            self._last_at = monotonic()

    def _revise_last_frame(self) -> None:
        """A control loop reads and then commands, so each goal belongs to the nearest frame."""
        halfway = (self._last_at + monotonic()) / 2
        early = [sent for heard, sent in self._since if heard < halfway]
        if early and self._last and self._driver:
            with suppress(InputError):  # The next frame reports a goal that cannot be.
                self._estimation.estimator.set_goal(self._driver.goals(early[-1], self._last)[0])
        self._since.clear()

    def _frame(self, message: JointState, time: float) -> Frame:
        if not (driver := self._driver):
            raise InputError(self._problem)
        arrays = (np.array([a]) for a in (message.position, message.velocity, message.effort))
        if not (channels := driver.channels(message.name, *arrays)):
            raise InputError(f"{self._states} lacks positions of the arm. Mend its publisher.")
        arm_joints = driver.names[self._arm.arm_joints]
        if unknown := [name for name in arm_joints if name not in self._goals]:
            raise InputError(
                f"No goal is known for {', '.join(unknown)}. Start a controller and send it a "
                "command, or name its topic in `command_topics`. Topics that are not read: "
                f"{', '.join(self._unread) or 'none'}."
            )
        sent = self._sent(driver)
        if np.isnan(sent[0, -1]) and self._searches > _DISCOVERY:
            self._say("No topic gives the gripper's goal, so no grip force is estimated.")
        if self._lists and driver.crossed(sent, channels["position"])[0]:
            raise InputError(
                f"The arm follows the goals on {', '.join(self._lists)} in another order than "
                "they are read in. Give it as `command_joints` in a `mapping`."
            )
        channels["goal"] = driver.goals(sent, channels)
        self._last = channels
        channels.pop("velocity", None)  # Some drivers misread it, and the estimator needs none.
        return Frame(time, **{name: rows[0] for name, rows in channels.items()})

    def _sent(self, driver: Driver) -> Array:
        return np.array([[self._goals.get(name, np.nan) for name in driver.names]])

    def _on_joints(self, topic: str, future: Any) -> None:
        values = future.result().values
        self._list_joints[topic] = list(values[0].string_array_value) if values else []

    def _on_goals(self, topic: str, kind: str, message: Any) -> None:
        if topic not in self._taken or not self._driver:
            return
        names, goals = named_goals(kind, partial(_field, message))
        if goals is None:
            self._say(f"Trajectories on {topic} are left out. Name its `controller_state` instead.")
            return
        if kind == FORWARD_COMMAND:
            stated = self._list_joints.get(topic) or names
            try:
                names = self._driver.list_names(topic, self._namespace, len(goals), stated)
            except InputError as error:
                self._say(str(error))
                return
            if names and names != stated:
                self._lists[topic] = names
            else:
                self._lists.pop(topic, None)
        if len(names) == len(goals):
            self._goals |= {n: goal for n, goal in zip(names, goals, strict=True) if goal == goal}
            self._since.append((monotonic(), self._sent(self._driver)))
        elif not names and self._searches > _DISCOVERY:
            self._say(
                f"The goals on {topic} are left out, as they do not name their {len(goals)} "
                "joints. Give those as `command_joints` in a `mapping`."
            )

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            _log.warning("%s", text)


def _field(message: Any, path: str) -> Any:
    """Return the field with a dotted name, or `None` past the end of a list."""
    try:
        for step in path.split("."):
            message = message[int(step)] if step.isdigit() else getattr(message, step)
    except IndexError:
        return None
    return message
