"""Recovers the goals of a bag that has only `joint_states`, from its command topics."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings import cdr
from neural_actuator_ros.recordings.bag_samples import Latest, Samples, read_samples
from neural_actuator_ros.recordings.bag_storage import BagStorage
from neural_actuator_ros.recordings.bag_topics import ArmTopics
from neural_actuator_ros.recordings.findings import Findings


class BagCommands:
    """Each joint's goal is the latest that any command topic gave it.

    Args:
        command_joints: The joints of a forward position controller, in its order. Its messages
            do not name them, and a guess would swap goals silently.
    """

    def __init__(
        self, bag: BagStorage, topics: ArmTopics, command_joints: Sequence[str], findings: Findings
    ) -> None:
        self._topics, self._findings = topics, findings
        names = topics.arm.joint_names
        self._command_joints = [topics.prefix + n if n in names else n for n in command_joints]
        if unknown := set(self._command_joints) - {topics.prefix + name for name in names}:
            raise InputError(
                f"{topics.arm.name} has no joint {min(unknown)}. Give --command-joints from "
                f"{', '.join(names)}."
            )
        self._sources = [
            Latest(_held(read_samples(bag, t, partial(self._convert, t), findings)), len(names))
            for t in topics.commands
        ]

    def at(self, frames: Samples) -> Array:
        """Return the goal at each frame as shaft angles [rad]; NaN before the first command."""
        goal = np.full((len(frames.stamp), len(self._topics.arm.joints)), np.nan)
        youngest = np.full(goal.shape, np.inf)
        for source in self._sources:
            values, age = source.at(frames)
            newer = np.isfinite(values) & (age[:, None] < youngest)
            goal, youngest = np.where(newer, values, goal), np.where(newer, age[:, None], youngest)
        return self._topics.arm.from_urdf(goal)

    def _convert(self, topic: str, fields: cdr.Fields) -> dict[str, Array]:
        if "joint_names" in fields:
            names, values = fields["joint_names"], fields["reference.positions"]
        elif "name" in fields:
            names, values = fields["name"], fields["position"]
        else:
            values = fields["data"]
            names = self._forward_names(topic, fields)
        goal = self._topics.by_joint(names, values)
        return {} if goal is None else {"value": goal}

    def _forward_names(self, topic: str, fields: cdr.Fields) -> list[str]:
        arm = self._topics.arm
        own = [self._topics.prefix + name for name in arm.joint_names]
        count, width = fields["data"].shape
        labels = [label for name, label in fields.items() if name.endswith(".label")]
        gripper = [own[arm.gripper]] if arm.gripper is not None and "gripper" in topic else []
        for names in (labels, gripper, self._command_joints):
            if len(names) == width and set(names) <= set(own):
                return names
        what = (
            f"commands on {topic} left out, as they do not name their {width} joints "
            "(give them to `bag-to-csv --command-joints`)"
        )
        self._findings.add(what, count)
        return []


def _held(batches: Iterator[Samples]) -> Iterator[Samples]:
    """Let a joint that a command does not name keep its goal."""
    last = None
    for samples in batches:
        goal = samples.values["value"]
        if last is not None:
            goal[0] = np.where(np.isnan(goal[0]), last, goal[0])
        named = np.where(np.isnan(goal), 0, np.arange(len(goal))[:, None])
        goal[:] = np.take_along_axis(goal, np.maximum.accumulate(named, axis=0), axis=0)
        last = goal[-1].copy()
        yield samples
