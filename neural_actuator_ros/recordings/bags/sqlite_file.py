"""Reads a rosbag2 sqlite3 file in the order in which it was written, up to any damage."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    """One file of a bag, with the attributes of `McapFile`."""

    def __init__(self, path: Path) -> None:
        self._uri = path.resolve().as_uri()
        self.damage: set[str] = set()
        self.topics: dict[str, str] = {}
        # Only the first mode sees a write-ahead log; only the second needs no lock or rollback.
        for self._mode in ("mode=ro", "immutable=1"):
            self.damage.clear()
            rows = self._rows("SELECT name, type FROM topics")
            self.topics = {str(name): str(kind) for name, kind in rows}
            if not self.damage:
                break

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        # SQLite fills a torn page with zeros, which shows as rows without a topic.
        for time, data in self._rows(
            "SELECT timestamp, data FROM messages NOT INDEXED WHERE coalesce(topic_id, -1) IN "
            "(SELECT id FROM topics WHERE name = ? UNION SELECT -1) ORDER BY id",
            topic,
        ):
            if not isinstance(time, int) or not isinstance(data, bytes):
                self.damage.add("is cut off or corrupt")
                return
            yield time, data

    def _rows(self, query: str, *arguments: str) -> Iterator[Any]:
        try:
            with closing(sqlite3.connect(f"{self._uri}?{self._mode}", uri=True)) as database:
                # This lets SQLite read a file that is shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
                yield from database.execute(query, arguments)
        except (sqlite3.Error, UnicodeError, MemoryError):
            self.damage.add("is cut off or corrupt")
