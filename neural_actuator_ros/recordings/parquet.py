"""Opens the parquet files of NAD and of LeRobot, to read them a few rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow
from pyarrow import parquet

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lfs import refuse_pointer


@contextmanager
def open_parquet(path: Path) -> Iterator[parquet.ParquetFile]:
    refuse_pointer(path)
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield file
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{path} is no whole parquet file ({error}). Copy or download it again; a recording "
            "that was killed leaves its last file like this."
        ) from error
