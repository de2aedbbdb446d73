"""A dataset's description and its episodes, in the dataset's own units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct

from neural_actuator_ros.arm.documents import read_json, validate
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.layout import ACTION, INFO, STATE, is_dataset
from neural_actuator_ros.recordings.lfs import refuse_pointer
from neural_actuator_ros.recordings.parquet import open_parquet

VERSIONS = ("v2.0", "v2.1", "v3.0")
_BATCH_ROWS = 1024  # few, because a row may hold pictures
_SAMPLED_FILES = 60


@dataclass(frozen=True, eq=False)
class Episode:
    """One row a frame. Each action was sent just after its row's state was read."""

    index: int
    time: Array
    state: Array
    action: Array

    def __len__(self) -> int:
        return len(self.time)


class Feature(Struct):
    shape: list[int]
    names: Any = None


class Info(Struct):
    """What is read of `meta/info.json`."""

    codebase_version: str
    features: dict[str, Any]
    robot_type: str | None = None
    total_frames: int | None = None


class Dataset:
    """Reads an episode at a time, so that memory does not grow with the dataset."""

    def __init__(self, root: Path) -> None:
        if not is_dataset(root):
            raise InputError(
                f"{root} is no LeRobot dataset: it has no {INFO}. Give the dataset's folder on "
                "this computer, usually ~/.cache/huggingface/lerobot/USER/NAME."
            )
        refuse_pointer(root / INFO)
        self.root, remedy = root, "Restore that file."
        self.info = validate(
            read_json(root / INFO, "dataset's description"), Info, root / INFO, remedy
        )
        self.version = self.info.codebase_version
        if self.version not in VERSIONS:
            raise InputError(
                f"{root} has LeRobot's format {self.version}, and this release reads "
                f"{', '.join(VERSIONS)}. Convert it with LeRobot, or update neural_actuator_ros."
            )
        self.features: dict[str, Feature] = {}
        for key in (STATE, ACTION):
            if key not in self.info.features:
                raise InputError(
                    f"{root} has no feature '{key}'. Force needs the joints' positions and their "
                    "goals: give a dataset from `lerobot-record`."
                )
            entry = self.info.features[key]
            self.features[key] = validate(entry, Feature, root / INFO, remedy, f"features.{key}")
        if next(self.data_files(), None) is None:
            raise InputError(f"{root} has no data/*/*.parquet. Download or record it in full.")

    def data_files(self) -> Iterator[Path]:
        """Yield the tables in the order in which LeRobot joins them."""
        for chunk in sorted(self.root.glob("data/*")):
            yield from sorted(chunk.glob("[!.]*.parquet"))

    def episodes(self) -> Iterator[Episode]:
        for path in self.data_files():
            yield from self._episodes_in(path)

    def sample(self, frames: int, among: Mapping[int, int] | None = None) -> list[Episode]:
        """Return whole episodes from all over the dataset, about so many frames together.

        `among` has the lengths by index of those to choose from.
        """
        stride = 1 if among else -(-sum(1 for _ in self.data_files()) // _SAMPLED_FILES)
        files = [path for place, path in enumerate(self.data_files()) if place % stride == 0]
        share = frames / max(sum(among.values() if among else map(count_rows, files)), 1)
        chosen, owed = [], 0.0
        for path in files:
            for episode in self._episodes_in(path):
                if among and episode.index not in among:
                    continue
                if (owed := owed + share * len(episode)) > 0:
                    chosen.append(episode)
                    owed -= len(episode)
        if not chosen:
            raise InputError(f"{self.root} has no frames. Record an episode first.")
        return chosen

    def _episodes_in(self, path: Path) -> Iterator[Episode]:
        for index, table in episode_tables(path, ["timestamp", STATE, ACTION]):
            time = _numbers(table, "timestamp", [1], path)[:, 0]
            state, action = (
                _numbers(table, key, self.features[key].shape, path) for key in (STATE, ACTION)
            )
            yield Episode(index, time, state, action)


def count_rows(path: Path) -> int:
    with open_parquet(path) as file:
        return int(file.metadata.num_rows)


def record_batches(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """Yield a table's rows a few at a time, however large its row groups are."""
    with open_parquet(path) as file:
        if missing := set(columns or ()) - set(file.schema_arrow.names):
            raise InputError(f"{path} has no column '{min(missing)}'. Check the dataset.")
        yield from file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)


def episode_tables(
    path: Path, columns: Sequence[str] | None = None
) -> Iterator[tuple[int, pa.Table]]:
    """Yield the index and the rows of each episode in a file."""

    def pieces() -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in record_batches(path, columns and [*columns, "episode_index"]):
            indices = batch["episode_index"].to_numpy(zero_copy_only=False)
            if indices.dtype.kind not in "iu" or (indices < 0).any():
                raise InputError(f"{path} has a bad episode_index. Restore that file.")
            starts = np.flatnonzero(np.diff(indices, prepend=-1))
            for start, stop in zip(starts, [*starts[1:], len(batch)], strict=True):
                yield int(indices[start]), batch.slice(start, stop - start)

    for index, group in groupby(pieces(), key=lambda piece: piece[0]):
        yield index, pa.Table.from_batches([batch for _, batch in group])


def _numbers(table: pa.Table, key: str, shape: Any, path: Path) -> Array:
    column = table[key].combine_chunks()
    # PyArrow 15 does not count a list of fixed size as nested.
    if pa.types.is_nested(column.type) or pa.types.is_fixed_size_list(column.type):
        column = column.flatten()
    try:
        values = column.to_numpy(zero_copy_only=False).astype(np.float64)
        return values.reshape(len(table), *shape)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"In {path}, '{key}' is not {shape} numbers in every row, as {INFO} has it. "
            "Check that both belong to one dataset."
        ) from error
