"""Finds one arm's topics in a bag, and the driver that published them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType, shipped_arm_names
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags import cdr
from neural_actuator_ros.recordings.bags import message_types as types
from neural_actuator_ros.recordings.bags.storage import BagStorage, first_message
from neural_actuator_ros.recordings.drivers.driver import (
    Driver,
    candidate_arms,
    match_driver,
    recognised_mappings,
)
from neural_actuator_ros.recordings.drivers.mapping import PLAIN, DriverMapping, load_mapping
from neural_actuator_ros.recordings.drivers.topics import (
    absolute,
    goal_topics,
    namespace_of,
    state_topic,
)

logger = logging.getLogger(__name__)

MAPPING = "mapping.yaml"
"""In a bag's folder, it serves every command."""
HOW_TO_MAP = f"`bag-to-csv --mapping FILE`, or as {MAPPING} in the bag's folder"


@dataclass(frozen=True)
class BagChoices:
    """What a user says about a bag. `bag-to-csv` describes each."""

    namespace: str | None = None
    mapping: str | None = None
    command_topics: tuple[str, ...] = ()
    command_joints: tuple[str, ...] = ()


@dataclass(frozen=True)
class ArmTopics:
    """Where a bag has one arm's data. Topics have their whole names.

    Attributes:
        frames: A ServoTelemetry topic or, failing that, a JointState topic.
        info: The first ArmInfo message.
        commands: The topics that give the goals of a JointState topic.
    """

    driver: Driver
    namespace: str
    frames: str
    info: cdr.Fields | None
    labels: str | None
    commands: Sequence[str] = ()

    @property
    def arm(self) -> ArmType:
        return self.driver.arm


def find_arm(bag: BagStorage, robot: str | Path | ArmType | None, choices: BagChoices) -> ArmTopics:
    """Pick the bag's one arm, or the one in the chosen namespace."""
    beside = bag.path / MAPPING if bag.path.is_dir() else bag.path.with_name(MAPPING)
    name = choices.mapping or (beside if beside.is_file() else None)
    given = load_mapping(name) if name else None
    wanted = choices.namespace
    wanted = None if wanted is None else f"/{wanted.strip('/')}/".replace("//", "/")
    endings = given.states if given else ("joint_states", "joint_states_raw")
    states = [t for t in _of_type(bag, types.JOINT_STATE) if t.endswith(endings)]
    strangers: list[str] = []
    for topics in (_of_type(bag, types.SERVO_TELEMETRY), sorted(states, key=len)):
        found: dict[str, ArmTopics] = {}
        for topic in (t for t in topics if wanted in (None, namespace_of(t))):
            names, has_effort = _joints(bag, topic)
            if arm := _arm_on(bag, topic, names, robot, given, has_effort=has_effort):
                found.setdefault(arm.namespace, arm)
            elif names:
                strangers.append(f"{topic} has the joints {', '.join(names[:16])}")
        # A leader is moved by hand, and feels no force.
        followers = [arm for own, arm in found.items() if "leader" not in own] or [*found.values()]
        if len(followers) > 1:
            raise InputError(
                f"{bag.path} holds several arms, in the namespaces {', '.join(sorted(found))}. "
                "Choose one with `bag-to-csv --namespace`."
            )
        for arm in followers:
            return arm if arm.frames not in states else _with_goals(bag, arm, choices)
    if strangers:
        arms = " or ".join(arm.name for arm in candidate_arms(robot))
        remedy = f"Map its joints with {HOW_TO_MAP}"
        remedy += "." if robot else ". For another kind of arm, give its YAML file with --robot."
        raise InputError(
            f"{bag.path} has no telemetry of a known arm: {'; '.join(strangers)}, which are not "
            f"those of one {arms}. {remedy}"
        )
    remedy = "Record with the arm's driver running."
    if others := _of_type(bag, types.JOINT_STATE):
        remedy = f"To read {' or '.join(others)}, name it under `states` with {HOW_TO_MAP}."
    raise InputError(
        f"{bag.path} has no telemetry{f' in the namespace {wanted}' if wanted else ''}: no "
        f"messages on servo_telemetry or {endings[0]}. Its topics are "
        f"{', '.join(sorted(bag.topics)[:20]) or 'none'}. {remedy}"
    )


def _arm_on(
    bag: BagStorage,
    topic: str,
    names: list[str],
    robot: str | Path | ArmType | None,
    given: DriverMapping | None,
    *,
    has_effort: bool,
) -> ArmTopics | None:
    namespace = namespace_of(topic)
    info = _arm_info(bag, namespace)
    stated = info["arm_type"] if info and not robot else ""
    if stated and stated not in shipped_arm_names():
        raise InputError(
            f"{bag.path} was recorded on the arm type '{stated}'. Give its YAML file with --robot."
        )
    if bag.topics[topic] == types.SERVO_TELEMETRY or (info and not given):
        mappings = [replace(load_mapping(PLAIN), doubt="")]
    else:
        recognised = recognised_mappings(namespace, bag.topics, has_effort=has_effort)
        mappings = [given] if given else recognised
    if not (driver := match_driver(robot or stated, mappings, names)):
        return None
    if bag.topics[topic] == types.JOINT_STATE:
        topic = state_topic(driver.mapping, namespace, bag.topics) or topic
    labels = absolute("force_label", namespace)
    has_labels = bag.topics.get(labels) == types.WRENCH_STAMPED
    return ArmTopics(driver, namespace, topic, info, labels if has_labels else None)


def _with_goals(bag: BagStorage, arm: ArmTopics, choices: BagChoices) -> ArmTopics:
    mapping = arm.driver.mapping
    mapping = replace(
        mapping,
        command_topics=choices.command_topics or mapping.command_topics,
        command_joints=choices.command_joints or mapping.command_joints,
    )
    driver = replace(arm.driver, mapping=mapping)
    taken, unread = goal_topics(mapping, arm.namespace, bag.topics)
    if missing := {absolute(t, arm.namespace) for t in mapping.command_topics} - set(taken):
        raise InputError(
            f"{bag.path} has no goals on {', '.join(sorted(missing))}. The topics that could hold "
            f"goals are {', '.join([*taken, *unread]) or 'none'}. Name those."
        )
    unread = [topic for topic in unread if topic != arm.frames]
    remedy = f"Correct any of this with {HOW_TO_MAP}."
    if not taken:
        remedy = "Force needs the goals: record the controller's commands or `controller_state`"
        remedy += ", or choose a topic with `bag-to-csv --command-topics`." if unread else "."
    logger.warning("%s: %s %s", bag.path, driver.account(arm.frames, taken, unread), remedy)
    return replace(arm, driver=driver, commands=taken)


def _of_type(bag: BagStorage, type_name: str) -> list[str]:
    return [topic for topic, kind in bag.topics.items() if kind == type_name]


def _joints(bag: BagStorage, topic: str) -> tuple[list[str], bool]:
    """Return the names in a topic's first messages, and whether any of them has an effort."""
    _, messages = next(bag.batches(topic), (None, []))
    # Several drivers may share `joint_states`.
    last = "effort" if bag.topics[topic] == types.JOINT_STATE else "name"
    groups = [fields for _, fields in cdr.decode(bag.topics[topic], messages, last)]
    names = list(dict.fromkeys(name for fields in groups for name in fields["name"]))
    return names, any(np.nan_to_num(fields.get("effort", 0)).any() for fields in groups)


def _arm_info(bag: BagStorage, namespace: str) -> cdr.Fields | None:
    constants = types.definition(types.ARM_INFO)[0]
    newest = next(value for name, _, value in constants if name == "FORMAT_VERSION")
    for topic in _of_type(bag, types.ARM_INFO):
        if namespace_of(topic) == namespace and (
            start := first_message(bag, topic, "format_version")
        ):
            if (version := start["format_version"][0]) > newest:
                raise InputError(
                    f"{bag.path} has recording format version {version}, and this release reads "
                    f"up to {newest}. Update neural_actuator_ros."
                )
            return first_message(bag, topic)
    return None
