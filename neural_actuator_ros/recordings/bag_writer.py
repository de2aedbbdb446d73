"""Writes an MCAP bag from serialised messages, without ROS."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final, cast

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
from neural_actuator_ros.outputs import atomic_output, check_output
from neural_actuator_ros.recordings.bag_paths import storage_files
from neural_actuator_ros.recordings.message_types import typestore

_METADATA_VERSION: Final = 8
"""The newest whose QoS entries Humble can parse."""
_FLUSH_PERIOD = 2.0
"""The most that a killed recorder loses [s]."""


def check_bag_output(path: Path, *, force: bool) -> None:
    """Refuse what exists, unless forced and it is a bag or an empty folder."""
    check_output(path, force=force)
    if path.exists() and (path.is_file() or (any(path.iterdir()) and not storage_files(path))):
        raise InputError(f"{path} is no bag, so it is not replaced. Choose another name.")


class BagWriter:
    """A bag folder that appears at `path` when it is closed. Use it from one thread.

    A recording cannot be made again, so what was written is kept after an error too. After a kill
    it stays in a hidden folder beside `path`, where the readers look for it.
    """

    def __init__(self, path: str | Path, force: bool = False) -> None:
        self._path = path = Path(path).expanduser()
        check_bag_output(path, force=force)
        with ExitStack() as stack:
            draft = stack.enter_context(atomic_output(path, force=force))
            self._writer = Writer(
                draft, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP
            )
            self._writer.open()
            # `ros2 bag reindex`, which mends an unfinished bag, finds only numbered files.
            storage = cast(McapWriter, self._writer.storage)
            storage.path = storage.path.rename(draft / f"{draft.name}_0.mcap")
            self._output = stack.pop_all()
        self._topics: dict[str, Connection] = {}
        self._flushed = time.monotonic()

    def add_topic(self, topic: str, type_name: str, latched: bool = False) -> None:
        """Declare a topic by its full name, with a type such as `sensor_msgs/msg/JointState`."""
        default = QosTime(0, 0)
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

    def write(self, topic: str, stamp_ns: int, data: bytes | memoryview) -> None:
        """Append one CDR message, received at `stamp_ns`."""
        try:
            self._writer.write(self._topics[topic], stamp_ns, data)
            if (now := time.monotonic()) - self._flushed > _FLUSH_PERIOD:
                self._flushed = now
                self._flush()
        except OSError as error:
            raise self._cut_short(error) from error

    def close(self) -> None:
        """Finish the bag and move it into place. Closing twice does nothing."""
        try:
            if self._writer.storage is not None:
                self._writer.close()
        except OSError as error:
            raise self._cut_short(error) from error
        self._output.close()

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _flush(self) -> None:
        storage = cast(McapWriter, self._writer.storage)
        if storage.chunk.bio.tell():
            storage.close_chunk()
        storage.bio.flush()

    def _cut_short(self, error: OSError) -> InputError:
        with suppress(OSError):
            self._writer.abort()
        self._output.close()
        return InputError(
            f"Cannot go on writing {self._path}: {error.strerror}. What it holds so far can be "
            "read. Free some space before recording again."
        )
