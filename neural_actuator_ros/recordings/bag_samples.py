"""A topic's messages as arrays, and looking up the latest of them at other times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.recordings import cdr
from neural_actuator_ros.recordings.bag_storage import BagStorage
from neural_actuator_ros.recordings.findings import Findings

Nanoseconds: TypeAlias = NDArray[np.int64]

_DISORDER = 1_000_000_000
"""How much older than its predecessors a message may be and still be found [ns]."""


@dataclass(frozen=True)
class Samples:
    """Consecutive messages of one topic.

    Attributes:
        stamp: The headers' stamps; zero where there is none.
        received: When the recorder got each message.
        values: Arrays with one row a message; NaN where a message lacks the value.
    """

    stamp: Nanoseconds
    received: Nanoseconds
    values: dict[str, Array]


def first_message(bag: BagStorage, topic: str, last_field: str | None = None) -> cdr.Fields | None:
    """Return the fields of a topic's first readable message."""
    for _, messages in bag.batches(topic, size=1):
        for _, fields in cdr.decode(bag.topics[topic], messages, last_field):
            return fields
    return None


def read_samples(
    bag: BagStorage,
    topic: str,
    convert: Callable[[cdr.Fields], dict[str, Any]],
    findings: Findings,
) -> Iterator[Samples]:
    """Yield what `convert` makes of a topic. Messages of which it makes nothing are skipped."""
    for received, messages in bag.batches(topic):
        stamp = np.zeros(len(messages), np.int64)
        used, decoded = np.zeros(len(messages), bool), 0
        values: dict[str, Array] = {}
        for rows, fields in cdr.decode(bag.topics[topic], messages):
            decoded += len(rows)
            if "header.frame_id" in fields:
                stamp[rows] = cdr.stamps(fields)
            for name, value in convert(fields).items():
                if name not in values:
                    values[name] = np.full((len(messages), *value.shape[1:]), np.nan)
                values[name][rows], used[rows] = value, True
        findings.add(f"corrupt messages on {topic}, left out", len(messages) - decoded)
        if used.any():
            yield Samples(stamp[used], received[used], {k: v[used] for k, v in values.items()})


class Latest:
    """Answers "what did this topic say last?" for a bag's frames, batch by batch.

    It goes by stamps, so the order of arrival does not matter. A topic without stamps goes by
    the time of arrival instead. The samples hold one matrix, named `value`.
    """

    def __init__(self, samples: Iterator[Samples], width: int) -> None:
        self._samples = samples
        self._times: Nanoseconds = np.empty(0, np.int64)
        self._values = np.empty((0, width))
        self._stamped: bool | None = None
        self.count = 0

    def at(self, frames: Samples) -> tuple[Array, Array]:
        """Return the latest value at each frame, and its age [s]: NaN and infinite if none."""
        while not len(self._times) or self._times[-1] <= self._clock(frames).max() + _DISORDER:
            if (samples := next(self._samples, None)) is None:
                break
            if self._stamped is None:
                self._stamped = bool(samples.stamp.any() and frames.stamp.any())
            self._extend(samples, self._clock(frames).min())
        times = self._clock(frames)
        if not len(self._times):
            return np.full((len(times), self._values.shape[1]), np.nan), np.full(len(times), np.inf)
        latest = np.searchsorted(self._times, times, side="right") - 1
        age = np.where(latest >= 0, (times - self._times[latest]) / 1e9, np.inf)
        return np.where(latest[:, None] >= 0, self._values[latest], np.nan), age

    def _clock(self, samples: Samples) -> Nanoseconds:
        return samples.stamp if self._stamped else samples.received

    def _extend(self, samples: Samples, needed_from: int) -> None:
        self.count += len(samples.stamp)
        times = np.concatenate([self._times, self._clock(samples)])
        order = np.argsort(times, kind="stable")
        order = order[max(0, int(np.searchsorted(times[order], needed_from, side="right")) - 1) :]
        self._times = times[order]
        self._values = np.concatenate([self._values, samples.values["value"]])[order]
