"""The goals in a bag of another driver."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.trajectory import spans
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags import cdr
from neural_actuator_ros.recordings.bags.message_types import FORWARD_COMMAND
from neural_actuator_ros.recordings.bags.storage import BagStorage, Latest, Samples, read_samples
from neural_actuator_ros.recordings.bags.topics import ArmTopics
from neural_actuator_ros.recordings.drivers.topics import named_goals
from neural_actuator_ros.recordings.screening import Findings

_ARRIVAL = 500_000_000  # ns for which a sudden goal may look like the pose in another order


class BagCommands:
    """Each joint's goal is the latest that any command topic gave it."""

    def __init__(self, bag: BagStorage, topics: ArmTopics, findings: Findings) -> None:
        self._bag, self._findings = bag, findings
        self._driver, self._namespace = topics.driver, topics.namespace
        self._lists: dict[str, list[str]] = {}
        width = len(topics.arm.joints)
        self._sources = [
            Latest(_held(read_samples(bag, t, partial(self._convert, t), findings)), width)
            for t in topics.commands
        ]

    def at(self, frames: Samples, channels: Mapping[str, Array]) -> Array:
        """Return the goal at each frame as shaft angles [rad]; NaN before the first command."""
        sent = np.full(channels["position"].shape, np.nan)
        youngest = np.full(sent.shape, np.inf)
        # A control loop reads and then commands, so each goal belongs to the nearest frame.
        ahead = int(np.median(np.diff(frames.received)) / 2) if len(frames.received) > 1 else 0
        stamp = np.where(frames.stamp, frames.stamp + ahead, 0)
        for source in self._sources:
            values, age = source.at(replace(frames, stamp=stamp, received=frames.received + ahead))
            newer = np.isfinite(values) & (age[:, None] < youngest)
            sent, youngest = np.where(newer, values, sent), np.where(newer, age[:, None], youngest)
        if self._lists:
            self._check_order(self._driver.crossed(sent, channels["position"]), frames)
        goal = self._driver.goals(sent, channels)
        resting = int((np.isnan(sent[:, -1]) & np.isfinite(goal[:, -1])).sum())
        self._findings.add("frames without a gripper's goal, so with no grip force", resting)
        return goal

    def _check_order(self, crossed: np.ndarray, frames: Samples) -> None:
        times = frames.received
        if any(times[stop - 1] - times[start] > _ARRIVAL for start, stop in spans(crossed)):
            topic, names = max(self._lists.items(), key=lambda item: len(item[1]))
            raise InputError(
                f"{self._bag.path}: the goals on {topic} are not in the order {', '.join(names)}, "
                "for the arm follows them in another. Give that with `bag-to-csv --command-joints`."
            )

    def _convert(self, topic: str, fields: cdr.Fields) -> dict[str, Array]:
        kind = self._bag.topics[topic]
        names, values = named_goals(kind, fields.get)
        if values is None:
            what = f"trajectories on {topic} left out (record its `controller_state` instead)"
            self._findings.add(what, len(fields["header.stamp.sec"]))
            return {}
        if kind == FORWARD_COMMAND:
            names = self._driver.list_names(topic, self._namespace, values.shape[1], names)
            if names:
                self._lists[topic] = names
        if (goal := self._driver.by_joint(names, values)) is not None:
            return {"value": goal}
        cause = f"they have no position for the arm's joints, but name {', '.join(names)}"
        if not names:
            cause = (
                f"they do not name their {values.shape[1]} joints "
                "(give them to `bag-to-csv --command-joints`)"
            )
        self._findings.add(f"commands on {topic} left out, as {cause}", len(values))
        return {}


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
