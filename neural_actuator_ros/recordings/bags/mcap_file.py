"""Reads an MCAP file from front to back.

rosbags needs the index at the file's end, which a killed recorder never writes.
"""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags.unpacking import unpack

MAGIC = b"\x89MCAP0\r\n"
MAX_CHUNK = 1 << 28
"""The largest chunk or record that is read [bytes]."""

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 2, 3, 4, 5, 6, 15
_RECORD = struct.Struct("<BQ")
_RECORD_AND_ID = struct.Struct("<BQH")
_LOG_TIME = struct.Struct("<15xq")
_PAYLOAD_OFFSET = 31
_CHUNK_START = struct.Struct("<16xQII")
_TAIL = struct.Struct("<BQQ12x8s")


class McapFile:
    """One file of a bag.

    Attributes:
        topics: The type of each topic.
        damage: What has been found wrong so far.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._schemas: dict[int, str] = {}
        self._channels: dict[int, str] = {}
        self.topics: dict[str, str] = {}
        self.damage: set[str] = set()
        self._define(self._summary())
        if not self.topics:
            for records in self._pieces():
                self._define(records)

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        """Yield the receive time [ns] and the bytes of each of a topic's messages."""
        wanted = {number for number, name in self._channels.items() if name == topic}
        head, log_time = _RECORD_AND_ID.unpack_from, _LOG_TIME.unpack_from
        for records in self._pieces() if wanted else ():
            start, size = 0, len(records)
            last = size - _PAYLOAD_OFFSET
            while start <= last:
                kind, length, channel = head(records, start)
                end = start + 9 + length
                if channel in wanted and kind == _MESSAGE and end <= size:
                    yield log_time(records, start)[0], records[start + _PAYLOAD_OFFSET : end]
                start = end
            if start > size:
                self.damage.add("has a cut-off or corrupt chunk")

    def _summary(self) -> bytes:
        with self._path.open("rb") as stream:
            end = stream.seek(max(0, stream.seek(0, 2) - _TAIL.size))
            kind, _, start, magic = _TAIL.unpack(stream.read().ljust(_TAIL.size))
            if kind != _FOOTER or magic != MAGIC or not 0 < start < end:
                return b""
            stream.seek(start)
            return stream.read(min(end - start, MAX_CHUNK))

    def _define(self, records: bytes) -> None:
        start = 0
        while start + _RECORD_AND_ID.size <= len(records):
            kind, length, number = _RECORD_AND_ID.unpack_from(records, start)
            body, start = start + _RECORD_AND_ID.size, start + _RECORD.size + length
            if kind == _SCHEMA and start <= len(records):
                self._schemas[number] = _string(records, body)
            elif kind == _CHANNEL and start <= len(records):
                self._channels[number] = topic = _string(records, body + 2)
                schema = int.from_bytes(records[body : body + 2], "little")
                self.topics[topic] = self._schemas.get(schema, "")

    def _pieces(self) -> Iterator[bytes]:
        """Yield runs of schema, channel and message records: a chunk's, or one on its own."""
        with self._path.open("rb") as stream:
            size = stream.seek(0, 2)
            start = stream.seek(len(MAGIC))
            while len(head := stream.read(_RECORD.size)) == _RECORD.size:
                kind, length = _RECORD.unpack(head)
                if kind in (_DATA_END, _FOOTER) and length <= 20:
                    return
                if kind == 0:
                    break
                length = min(length, size - start - _RECORD.size)
                if kind == _CHUNK:
                    yield self._chunk(stream, length)
                elif kind in (_SCHEMA, _CHANNEL, _MESSAGE) and length <= MAX_CHUNK:
                    yield head + stream.read(length)
                start = stream.seek(start + _RECORD.size + length)
        self.damage.add("is cut off, as by a killed recorder")

    def _chunk(self, stream: BinaryIO, length: int) -> bytes:
        start = stream.read(_CHUNK_START.size).ljust(_CHUNK_START.size, b"\0")
        plain_size, checksum, name_size = _CHUNK_START.unpack(start)
        method = stream.read(min(name_size, 8)).decode(errors="replace")
        packed_size = int.from_bytes(stream.read(8), "little")
        available = length - _CHUNK_START.size - name_size - 8
        if method in ("", "zstd", "lz4") and available > 0:
            if available > MAX_CHUNK or (packed_size == available and plain_size > MAX_CHUNK):
                raise InputError(
                    f"{self._path} has a chunk of over {MAX_CHUNK >> 20} MB. Rewrite it with "
                    "smaller ones, as `mcap compress` does."
                )
            records = stream.read(min(available, packed_size))
            records = unpack(records, method, min(plain_size, MAX_CHUNK)) if method else records
            whole = len(records) == plain_size and (not checksum or zlib.crc32(records) == checksum)
            if whole or available < packed_size:
                return records
        self.damage.add("has a cut-off or corrupt chunk")
        return b""


def _string(data: bytes, start: int) -> str:
    length = int.from_bytes(data[start : start + 4], "little")
    return data[start + 4 : start + 4 + length].decode(errors="replace")
