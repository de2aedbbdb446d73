"""A bag's files as one sequence of serialised messages for each topic."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings import mcap_file, sqlite_file
from neural_actuator_ros.recordings.bag_paths import is_bag_folder, missing_files, storage_files
from neural_actuator_ros.recordings.unpacking import ZSTD_MAGIC, unpack, unpack_file

logger = logging.getLogger(__name__)

_BATCH = 4096
_MAX_MESSAGE = 1 << 20


class BagStorage:
    """Any rosbag2 bag: a folder or a bare file, split, compressed or cut off.

    Attributes:
        topics: The type of each topic.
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
        self.topics = {t: kind for f in self._files.values() for t, kind in f.topics.items()}

    def batches(
        self, topic: str, size: int = _BATCH
    ) -> Iterator[tuple[NDArray[np.int64], list[bytes]]]:
        """Yield receive times [ns] and CDR messages. Each call reads the files on its own."""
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
