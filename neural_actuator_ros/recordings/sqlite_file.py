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
            self.topics = dict(self._rows("SELECT name, type FROM topics"))
            if not self.damage:
                break

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        return self._rows(
            "SELECT timestamp, data FROM messages NOT INDEXED "
            "WHERE topic_id IN (SELECT id FROM topics WHERE name = ?) "
            "AND typeof(data) = 'blob' AND typeof(timestamp) = 'integer' ORDER BY id",
            topic,
        )

    def _rows(self, query: str, *arguments: str) -> Iterator[Any]:
        try:
            with closing(sqlite3.connect(f"{self._uri}?{self._mode}", uri=True)) as database:
                # This lets SQLite read a file that is shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
                for row in database.execute(query, arguments):  # noqa: UP028
                    yield row
        except (sqlite3.Error, UnicodeError) as error:
            self.damage.add(f"is cut off or corrupt ({error})")
