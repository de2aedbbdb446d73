"""Writes an MCAP bag from serialised messages, without ROS."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, cast

from filelock import FileLock
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_output, flush_to_disk, move_into_place, unused_name
from neural_actuator_ros.recordings.bags.folders import (
    LOCK,
    UNFINISHED,
    has_frames,
    set_aside,
    storage_files,
    unfinished_bags,
)
from neural_actuator_ros.recordings.bags.message_types import ARM_INFO, typestore

logger = logging.getLogger(__name__)

_METADATA_VERSION: Final = 8
"""The newest whose QoS entries Humble can parse."""
_FLUSH_PERIOD = 0.5
"""The most that a killed recorder loses [s]."""


def check_bag_output(path: Path, *, overwrite: bool) -> None:
    """Refuse what exists, unless forced and it is a bag or an empty folder."""
    check_output(path, overwrite=overwrite)
    if path.exists() and (path.is_file() or (any(path.iterdir()) and not storage_files(path))):
        raise InputError(f"{path} is no bag, so it is not replaced. Choose another name.")


class BagWriter:
    """Writes the bag `draft`, beside the `path` that it is for. Use it from one thread.

    A recording cannot be made again, so the draft outlives an error or a kill. Leaving the block
    only closes it, and removes it if it holds no frame; `new_bag` also gives it its name.
    """

    def __init__(self, path: Path) -> None:
        typestore()  # Slow the first time, so not in the middle of the stream.
        for earlier in unfinished_bags(path):
            logger.warning("An earlier, unfinished recording stays in %s.", earlier)
        self._path, self.draft = path, unused_name(path, UNFINISHED)
        self._writer = Writer(
            self.draft, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP
        )
        self._lock = FileLock(self.draft / LOCK)
        try:
            self._writer.open()
            self._lock.acquire()
            # `ros2 bag reindex`, which mends an unfinished bag, finds only numbered files.
            storage = cast(McapWriter, self._writer.storage)
            storage.path = storage.path.rename(self.draft / f"{path.name}_0.mcap")
        except OSError as error:
            self._release()
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from error
        self._topics: dict[str, Connection] = {}
        self._flushed = time.monotonic()

    def _add_topic(self, topic: str, type_name: str) -> None:
        default, latched = QosTime(0, 0), type_name == ARM_INFO
        qos = Qos(
            history=QosHistory.KEEP_LAST,
            depth=1 if latched else 100,
            reliability=QosReliability.RELIABLE,
            durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
            deadline=default,
            lifespan=default,
            liveliness=QosLiveliness.AUTOMATIC,
            liveliness_lease_duration=default,
            avoid_ros_namespace_conventions=False,
        )
        self._topics[topic] = self._writer.add_connection(
            topic, type_name, typestore=typestore(), offered_qos_profiles=[qos]
        )

    def write(self, topic: str, type_name: str, stamp_ns: int, data: bytes | memoryview) -> None:
        """Append one CDR message of a topic, named in full, received at `stamp_ns`."""
        try:
            if topic not in self._topics:
                self._add_topic(topic, type_name)
            self._writer.write(self._topics[topic], stamp_ns, data)
            if (now := time.monotonic()) - self._flushed > _FLUSH_PERIOD:
                self._flushed = now
                self._flush()
        except OSError as error:
            raise self._cut_short(error) from error

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._writer.storage is not None:
                self._writer.close()
                flush_to_disk(self.draft)
        except OSError as error:
            raise self._cut_short(error) from error
        self._release()

    def _flush(self) -> None:
        storage = cast(McapWriter, self._writer.storage)
        if storage.chunk.bio.tell():
            storage.close_chunk()
        storage.bio.flush()

    def _release(self) -> None:
        with suppress(OSError):
            self._writer.abort()
        self._lock.release()
        if has_frames(self.draft):
            (self.draft / LOCK).unlink(missing_ok=True)
        else:
            shutil.rmtree(self.draft, ignore_errors=True)

    def _cut_short(self, error: OSError) -> InputError:
        self._release()
        return InputError(
            f"Cannot go on writing {self._path}: {error.strerror}. "
            "Free some space before recording again."
        )


@contextmanager
def new_bag(path: Path, *, overwrite: bool = False) -> Iterator[BagWriter]:
    """Record the bag `path`. Only a recording that has frames and ends well replaces another."""
    path = path.expanduser()
    check_bag_output(path, overwrite=overwrite)
    writer = BagWriter(path)
    try:
        with writer:
            yield writer
        if writer.draft.exists():
            check_bag_output(path, overwrite=overwrite)
            move_into_place(writer.draft, path, overwrite=overwrite)
    finally:
        if writer.draft.exists():
            kept = set_aside(writer.draft, path) if path.exists() else writer.draft.rename(path)
            logger.warning("What was recorded until then is in %s.", kept)
