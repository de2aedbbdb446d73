"""Reads columns of numbers from a parquet file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.table import Block

_BLOCK_ROWS = 4096


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            self.header: list[str] = file.schema_arrow.names

    def blocks(self, columns: Mapping[str, int]) -> Iterator[Block]:
        names = {name: self.header[place] for name, place in columns.items()}
        row = 1
        with self._open() as file:
            for batch in file.iter_batches(
                _BLOCK_ROWS, columns=list(names.values()), use_threads=False
            ):
                table = {name: self._numbers(batch[own], own) for name, own in names.items()}
                yield np.arange(row, row + len(batch)), table
                row += len(batch)

    def _numbers(self, column: pyarrow.Array, name: str) -> Array:
        try:
            return np.array(column.cast(pyarrow.float64(), safe=False), dtype=np.float64)
        except pyarrow.ArrowException as error:
            raise InputError(
                f"{self._path}: the column {name} holds {column.type}. Store plain numbers there."
            ) from error

    @contextmanager
    def _open(self) -> Iterator[parquet.ParquetFile]:
        try:
            with parquet.ParquetFile(self._path, buffer_size=1 << 16, pre_buffer=False) as file:
                yield file
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{self._path} is a damaged parquet file ({error}). Copy or save it again."
            ) from error
