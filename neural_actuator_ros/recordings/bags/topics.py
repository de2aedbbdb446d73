"""Finds one arm's topics in a bag, and its joints among a message's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type, shipped_arm_names
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags import cdr
from neural_actuator_ros.recordings.bags import message_types as types
from neural_actuator_ros.recordings.bags.storage import BagStorage, first_message


@dataclass(frozen=True)
class ArmTopics:
    """Where a bag has one arm's data.

    Attributes:
        frames: A ServoTelemetry topic or, failing that, a JointState topic.
        prefix: What stands before each joint's name.
        info: The first ArmInfo message.
        commands: Topics that may give the goals of a JointState topic.
    """

    arm: ArmType
    frames: str
    prefix: str
    info: cdr.Fields | None
    labels: str | None
    commands: list[str]

    def by_joint(self, names: Sequence[str], values: Array) -> Array | None:
        """Put a message array's columns into the arm's order; `None` if it has none of them."""
        own = [self.prefix + name for name in self.arm.joint_names]
        if values.shape[1] != len(names) or not set(own) & set(names):
            return None
        ordered = np.full((len(values), len(own)), np.nan)
        for index, name in enumerate(own):
            if name in names:
                ordered[:, index] = values[:, names.index(name)]
        return ordered


def find_arm(
    bag: BagStorage, robot: str | Path | ArmType | None, namespace: str | None
) -> ArmTopics:
    """Pick the bag's one arm, or the one in `namespace`."""
    arms = [load_arm_type(name) for name in ([robot] if robot else shipped_arm_names())]
    states = [t for t in _of_type(bag, types.JOINT_STATE) if t.endswith("joint_states")]
    sources = [_of_type(bag, types.SERVO_TELEMETRY), sorted(states, key=len)]
    wanted = None if namespace is None else f"/{namespace.strip('/')}/".replace("//", "/")
    strangers: list[str] = []
    for topics in sources:
        found: dict[str, tuple[str, ArmType, str]] = {}
        for topic in (t for t in topics if wanted in (None, _namespace(t))):
            names = _joint_names(bag, topic)
            if match := _match(arms, names, needs_gripper=not robot):
                found.setdefault(_namespace(topic), (topic, *match))
            elif names:
                _arm_info(bag, _namespace(topic))  # A newer format is the likelier cause.
                strangers.append(f"{topic} has the joints {', '.join(names[:12])}")
        if len(found) > 1:
            raise InputError(
                f"{bag.path} holds several arms, in the namespaces {', '.join(sorted(found))}. "
                "Choose one with `bag-to-csv --namespace`."
            )
        for own, (topic, arm, prefix) in found.items():
            others = {_namespace(t) for t in states if len(_namespace(t)) > len(own)}
            near = [t for t in bag.topics if _absolute(t).startswith(own)]
            near = [t for t in near if not _absolute(t).startswith(tuple(others))]
            labels = [t for t in _of_type(bag, types.WRENCH_STAMPED) if _is(t, own, "force_label")]
            commands = [t for t in near if _is_command(t, bag.topics[t])]
            info = _arm_info(bag, own)
            if info and not robot and info["arm_type"] in shipped_arm_names():
                arm = load_arm_type(info["arm_type"])  # Two types may share their joints' names.
            elif info and not robot and info["arm_type"]:
                raise InputError(
                    f"{bag.path} was recorded on the arm type '{info['arm_type']}'. Give its "
                    "YAML file with --robot."
                )
            return ArmTopics(arm, topic, prefix, info, next(iter(labels), None), commands)
    if strangers:
        raise InputError(
            f"{bag.path} has no telemetry of a known arm: {'; '.join(strangers)}, which are not "
            f"those of {' or '.join(arm.name for arm in arms)}. Give its arm type with --robot."
        )
    raise InputError(
        f"{bag.path} has no telemetry{f' in the namespace {wanted}' if wanted else ''}: no "
        f"messages on servo_telemetry or joint_states. Its topics are "
        f"{', '.join(sorted(bag.topics)[:20]) or 'none'}. Record with the arm's driver running."
    )


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _namespace(topic: str) -> str:
    return _absolute(topic).rpartition("/")[0] + "/"


def _is(topic: str, namespace: str, name: str) -> bool:
    return _absolute(topic) == namespace + name


def _of_type(bag: BagStorage, type_name: str) -> list[str]:
    return [topic for topic, kind in bag.topics.items() if kind == type_name]


def _is_command(topic: str, type_name: str) -> bool:
    name = topic.rpartition("/")[2]
    if type_name == types.FORWARD_COMMAND:
        return name == "commands" and "velocity" not in topic and "effort" not in topic
    return type_name == types.CONTROLLER_STATE or (
        type_name == types.JOINT_STATE and ("command" in name or "cmd" in name)
    )


def _joint_names(bag: BagStorage, topic: str) -> list[str]:
    """Return the names in a topic's first messages: several drivers may share `joint_states`."""
    _, messages = next(bag.batches(topic, size=200), (None, []))
    groups = cdr.decode(bag.topics[topic], messages, "name")
    return list(dict.fromkeys(name for _, fields in groups for name in fields["name"]))


def _match(
    arms: list[ArmType], names: list[str], *, needs_gripper: bool
) -> tuple[ArmType, str] | None:
    for arm in arms:
        needed = arm.joint_names if needs_gripper else arm.joint_names[arm.arm_joints]
        prefixes = {name.removesuffix(needed[0]) for name in names if name.endswith(needed[0])}
        prefixes = {p for p in prefixes if all(p + name in names for name in needed)}
        if "" in prefixes or len(prefixes) == 1:
            return arm, min(prefixes)
    return None


def _arm_info(bag: BagStorage, namespace: str) -> cdr.Fields | None:
    constants = types.definition(types.ARM_INFO)[0]
    newest = next(value for name, _, value in constants if name == "FORMAT_VERSION")
    for topic in _of_type(bag, types.ARM_INFO):
        if _namespace(topic) == namespace and (
            start := first_message(bag, topic, "format_version")
        ):
            if (version := start["format_version"][0]) > newest:
                raise InputError(
                    f"{bag.path} has recording format version {version}, and this release reads "
                    f"up to {newest}. Update neural_actuator_ros."
                )
            return first_message(bag, topic)
    return None
