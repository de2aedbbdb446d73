"""Reads parquet files: single recordings, and the Hub's, which pack many."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.parquet import open_parquet
from neural_actuator_ros.recordings.screening import Block

_BLOCK_ROWS = 4096
_FOLDERS = ("subset", "task", "payload")
_FILE = "trajectory"


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self._path = path
        with open_parquet(self._path) as file:
            self.header: list[str] = file.schema_arrow.names

    def blocks(self, columns: Mapping[str, int]) -> Iterator[Block]:
        names = {name: self.header[place] for name, place in columns.items()}
        row = 1
        with open_parquet(self._path) as file:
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


def is_packed(path: Path) -> bool:
    return path.suffix == ".parquet" and _FILE in ParquetTable(path).header


def unpack(path: Path, folder: Path) -> list[Path]:
    """Write each recording as `SUBSET/TASK/PAYLOAD/SPLIT/NAME.parquet`, and return the paths.

    The split is the packed file's name.
    """
    try:
        table = parquet.read_table(path)
        keys = [name for name in _FOLDERS if name in table.column_names] + [_FILE]
        rows = zip(*(table[name].to_pylist() for name in keys), strict=True)
    except (pyarrow.ArrowException, KeyError, OSError) as error:
        raise InputError(f"{path} is no packed NAD file ({error}). Download it again.") from error
    telemetry, start, written = table.drop_columns(keys), 0, []
    for (*folders, name), group in groupby(rows):
        name = f"{name:03}" if isinstance(name, int) else str(name).removesuffix(".csv")
        parts = [_plain(part) for part in (*folders, path.stem) if part not in (None, "")]
        target = folder.joinpath(*parts, f"{_plain(name)}.parquet")
        if target.exists():
            raise InputError(f"{path} holds the recording {name} twice. Download it again.")
        target.parent.mkdir(parents=True, exist_ok=True)
        count = sum(1 for _ in group)
        parquet.write_table(telemetry.slice(start, count), target)
        start += count
        written.append(target)
    return written


def _plain(part: object) -> str:
    """Return one path component, whatever the cell holds."""
    return re.sub(r"[^\w-]", "_", str(part))
