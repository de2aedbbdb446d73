"""Decodes many CDR messages at once.

Messages of one topic nearly always have the same strings and array lengths, and so the same
layout. One is parsed, by rosbags' definition of its type, and the rest are read as a matrix.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype

from neural_actuator_ros.recordings.bags.message_types import CONTROLLER_STATE, definition

Fields: TypeAlias = dict[str, Any]
"""By dotted name: a string or a list of strings that all the messages share, or an array of
numbers with one row a message."""

_HEADER = 4
_PADDING = 7
_ONE_BYTE = {"bool": "uint8", "byte": "uint8", "char": "uint8", "octet": "uint8"}


def decode(
    type_name: str, messages: Sequence[bytes], last_field: str | None = None
) -> Iterator[tuple[NDArray[np.intp], Fields]]:
    """Yield the indices and fields of each group with one layout. Corrupt messages are left out.

    Args:
        last_field: Where to stop, if only the start of each message is wanted.
    """
    sizes = np.fromiter(map(len, messages), np.intp, len(messages))
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        joined = b"".join([messages[row] for row in rows.tolist()])
        matrix = np.frombuffer(joined, np.uint8).reshape(len(rows), size)
        while len(rows):
            try:
                layout = _Layout(matrix[0].tobytes(), type_name, last_field)
            except ValueError:
                rows, matrix = rows[1:], matrix[1:]
                continue
            same = (matrix[:, layout.fixed] == matrix[0, layout.fixed]).all(axis=1)
            yield rows[same], layout.read(matrix if same.all() else matrix[same])
            rows, matrix = rows[~same], matrix[~same]


def stamps(fields: Fields, name: str = "header.stamp") -> NDArray[np.int64]:
    """Return a time field in nanoseconds."""
    seconds: NDArray[np.int64] = fields[f"{name}.sec"].astype(np.int64)
    return seconds * 1_000_000_000 + fields[f"{name}.nanosec"]


class _Layout:
    """Where one message's fields are.

    Attributes:
        fixed: The bytes that another message must share to have this layout.
    """

    def __init__(self, message: bytes, type_name: str, last_field: str | None) -> None:
        if message[:2] not in (b"\0\0", b"\0\1"):
            raise ValueError("not plain CDR")
        self._message, self._offset = message, _HEADER
        self._order: Literal["little", "big"] = "little" if message[1] else "big"
        self._strings: Fields = {}
        self._numbers: dict[str, tuple[int, np.dtype[Any], int | None]] = {}
        self.fixed = [0, 1]
        for name, description in definition(type_name)[1]:
            self._walk(name, description)
            if name == last_field:
                return
        if len(message) - self._offset > _PADDING and type_name != CONTROLLER_STATE:
            raise ValueError("the message is longer than its type")

    def read(self, matrix: NDArray[np.uint8]) -> Fields:
        fields = dict(self._strings)
        for name, (start, dtype, count) in self._numbers.items():
            end = start + dtype.itemsize * (1 if count is None else count)
            values = matrix[:, start:end].copy().view(dtype)
            fields[name] = values[:, 0] if count is None else values
        return fields

    def _walk(self, name: str, description: Any) -> None:
        kind, detail = description
        count = None
        if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
            count = detail[1] if kind == Nodetype.ARRAY else self._length()
            kind, detail = detail[0]
        if kind == Nodetype.NAME:
            for prefix in [name] if count is None else (f"{name}.{i}" for i in range(count)):
                for field, inner in definition(detail)[1]:
                    self._walk(f"{prefix}.{field}", inner)
        elif detail[0] == "string":
            strings = [self._string() for _ in range(1 if count is None else count)]
            self._strings[name] = strings[0] if count is None else strings
        else:
            dtype = np.dtype(_ONE_BYTE.get(detail[0], detail[0])).newbyteorder(self._order)
            start = self._take(dtype.itemsize, 1 if count is None else count)
            self._numbers[name] = (start, dtype, count)

    def _take(self, size: int, count: int) -> int:
        start = self._offset + (-(self._offset - _HEADER) % size if count else 0)
        self._offset = start + size * count
        if self._offset > len(self._message):
            raise ValueError("the message ends early")
        return start

    def _fixed(self, size: int, count: int) -> bytes:
        start = self._take(size, count)
        self.fixed += range(start, self._offset)
        return self._message[start : self._offset]

    def _length(self) -> int:
        return int.from_bytes(self._fixed(4, 1), self._order)

    def _string(self) -> str:
        return self._fixed(1, self._length()).rstrip(b"\0").decode()
