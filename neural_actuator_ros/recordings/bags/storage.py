"""A bag's files as one sequence of messages for each topic, serialised or as arrays."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags import cdr, mcap_file, sqlite_file
from neural_actuator_ros.recordings.bags.folders import is_bag_folder, missing_files, storage_files
from neural_actuator_ros.recordings.bags.unpacking import ZSTD_MAGIC, unpack, unpack_file
from neural_actuator_ros.recordings.screening import Findings

logger = logging.getLogger(__name__)

_BATCH = 4096
_MAX_MESSAGE = 1 << 20


class BagStorage:
    """Any rosbag2 bag: a folder or a bare file, split, compressed or cut off.

    Attributes:
        topics: The type of each topic, by its name with a leading slash.
    """

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        """Open the bag. Compressed files are unpacked into a folder that `cleanup` removes."""
        self.path = path
        self._cleanup = cleanup
        self._damage = [f"{name} is missing" for name in missing_files(path)]
        if path.is_dir() and not is_bag_folder(path):
            holds = "files of several bags" if storage_files(path) else "no .mcap or .db3 file"
            raise InputError(f"{path} holds {holds}. Name one bag's folder, or a single file.")
        paths = storage_files(path) or [path]
        self._files = {p.name: file for p in paths if (file := self._open(p)) is not None}
        if not self._files:
            raise InputError(
                f"{path} is no readable ROS 2 bag: {'; '.join(self._damage)}. Name a bag's folder, "
                "or its .mcap or .db3 file; convert a ROS 1 bag with rosbags-convert first."
            )
        stored = {t: kind for f in self._files.values() for t, kind in f.topics.items()}
        self._stored_names = {"/" + topic.lstrip("/"): topic for topic in stored}
        self.topics = {whole: stored[topic] for whole, topic in self._stored_names.items()}

    def batches(
        self, topic: str, size: int = _BATCH
    ) -> Iterator[tuple[NDArray[np.int64], list[bytes]]]:
        """Yield receive times [ns] and CDR messages. Each call reads the files on its own."""
        topic = self._stored_names[topic]
        messages = chain.from_iterable(file.messages(topic) for file in self._files.values())
        while batch := list(islice(messages, size)):
            yield (
                np.array([time for time, _ in batch], dtype=np.int64),
                [
                    unpack(data, "zstd", _MAX_MESSAGE) if data[:4] == ZSTD_MAGIC else data
                    for _, data in batch
                ],
            )

    def report_damage(self) -> None:
        """Log what the reading has met so far."""
        found = [f"{name} {what}" for name, f in self._files.items() for what in sorted(f.damage)]
        for what in [*self._damage, *found]:
            logger.warning("%s: %s; what is there has been read.", self.path, what)

    def _open(self, path: Path) -> mcap_file.McapFile | sqlite_file.SqliteFile | None:
        if _start(path).startswith(ZSTD_MAGIC):
            folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bag-"))
            packed, path = path, Path(folder, path.name)
            if not unpack_file(packed, path):
                self._damage.append(f"{path.name} unpacks only in part")
        start = _start(path)
        if start.startswith(mcap_file.MAGIC):
            return mcap_file.McapFile(path)
        if start == sqlite_file.MAGIC:
            return sqlite_file.SqliteFile(path)
        self._damage.append(f"{path.name} is {'neither MCAP nor sqlite3' if start else 'empty'}")
        return None


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(16)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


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
