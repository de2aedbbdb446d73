"""Which of a graph's or a bag's topics hold an arm's goals. Topics come with their types."""

from collections.abc import Mapping
from typing import Any

from neural_actuator_ros.recordings.bags import message_types as types
from neural_actuator_ros.recordings.drivers.mapping import DriverMapping

GOAL_TYPES = (types.JOINT_STATE, types.CONTROLLER_STATE, types.FORWARD_COMMAND, types.TRAJECTORY)


def absolute(topic: str, namespace: str = "/") -> str:
    """Return a topic's whole name. A namespace begins and ends with a slash."""
    return topic if topic.startswith("/") else namespace + topic


def namespace_of(topic: str) -> str:
    return absolute(topic).rpartition("/")[0] + "/"


def state_topic(mapping: DriverMapping, namespace: str, topics: Mapping[str, str]) -> str | None:
    names = (absolute(name, namespace) for name in mapping.states)
    return next((name for name in names if topics.get(name) == types.JOINT_STATE), None)


def goal_topics(
    mapping: DriverMapping, namespace: str, topics: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return the topics to take goals from, and the others whose type could hold some."""
    states = [absolute(name, namespace) for name in (*mapping.states, "joint_states")]
    possible = sorted(t for t, kind in topics.items() if kind in GOAL_TYPES and t not in states)
    if mapping.command_topics:
        named = [absolute(name, namespace) for name in mapping.command_topics]
        taken = [topic for topic in possible if topic in named]
    else:
        arms = {namespace_of(topic) for topic in topics if topic.endswith("joint_states")}
        others = tuple(other for other in arms if len(other) > len(namespace))
        near = [t for t in possible if t.startswith(namespace) and not t.startswith(others)]
        taken = [t for t in near if _is_command(t.removeprefix(namespace), topics[t])]
    return taken, [topic for topic in possible if topic not in taken]


def named_goals(type_name: str, field: Any) -> tuple[list[str], Any]:
    """Return the joint names and goals of a message, whose dotted fields `field` looks up.

    A list has the labels of its layout for names. A trajectory counts only if it is one point, as
    in teleoperation: between several, only its controller knows the goal.
    """
    if type_name == types.JOINT_STATE:
        return field("name"), field("position")
    if type_name == types.CONTROLLER_STATE:
        return field("joint_names"), field("reference.positions")
    if type_name == types.TRAJECTORY:
        single = field("points.1.positions") is None
        return field("joint_names"), field("points.0.positions") if single else None
    labels: list[str] = []
    while (label := field(f"layout.dim.{len(labels)}.label")) is not None:
        labels.append(label)
    return labels, field("data")


def _is_command(topic: str, type_name: str) -> bool:
    name = topic.rpartition("/")[2]
    # Our own `controller_commands` has a value for every joint, commanded or not.
    if "velocity" in topic or "effort" in topic or name == "controller_commands":
        return False
    return type_name == types.CONTROLLER_STATE or (
        type_name != types.TRAJECTORY and ("command" in name or "cmd" in name)
    )
