"""Copying a dataset with more features. A file that is there already is taken as finished."""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Meta, Struct

from neural_actuator_ros.arm.documents import read_json, validate
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.lerobot.dataset import (
    Dataset,
    count_rows,
    episode_tables,
    record_batches,
)
from neural_actuator_ros.recordings.lerobot.layout import INFO, STATS
from neural_actuator_ros.recordings.lerobot.statistics import EpisodeStatistics

Features = Mapping[str, Mapping[str, Any]]
"""Entries of `meta/info.json`, each with a `dtype`, a `shape` of one number, and `names`."""

_EPISODE_STATS = "meta/episodes_stats.jsonl"


class _EpisodeLine(Struct):
    episode_index: Annotated[int, Meta(ge=0, lt=2**31)]
    stats: dict[str, Any]


def dataset_files(root: Path) -> Iterator[Path]:
    """Yield all files in a fixed order, without hidden folders such as `.git` and `.cache`."""
    for path in sorted(root.iterdir()):
        if not path.is_dir():
            yield path
        elif not path.name.startswith(".") and not root.resolve().is_relative_to(path.resolve()):
            yield from dataset_files(path)


def copy_with_features(
    dataset: Dataset,
    target: Path,
    features: Features,
    values: Iterator[tuple[int, Array]],
    forces: slice,
    dropped: Collection[str] = (),
) -> None:
    """Fill the folder `target`. `values` has each episode's index and its features side by side.

    `forces` selects those among the values. The features in `dropped` are left out, with their
    statistics.
    """
    widths = {key: feature["shape"][0] for key, feature in features.items()}
    with tempfile.TemporaryFile(dir=target) as scratch:
        statistics = EpisodeStatistics(widths, forces, scratch, quantiles=dataset.version >= "v3")
        for source in dataset.data_files():
            copy, rows = target / source.relative_to(dataset.root), count_rows(source)
            mine = _take(values, rows, statistics)
            if not copy.exists():
                tables = zip(episode_tables(source), mine, strict=True)
                _write(
                    source, copy, (with_features(t, features, v) for (_, t), v in tables), dropped
                )
            for _ in mine:  # A finished file's episodes still count in the statistics.
                pass
        for source in dataset_files(dataset.root):
            name = source.relative_to(dataset.root).as_posix()
            if not (target / name).exists():
                _copy_other(source, target / name, name, features, statistics, dropped)


def with_features(table: pa.Table, features: Features, values: Array) -> pa.Table:
    """Return the table with these columns, which replace any of the same names."""
    start = 0
    for key, feature in features.items():
        (width,) = feature["shape"]
        column = pa.array(values[:, start : start + width].ravel().astype(feature["dtype"]))
        if width > 1:
            column = pa.FixedSizeListArray.from_arrays(column, width)
        table, start = _with_column(table, key, column), start + width
    return table


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    with atomic_output(path, overwrite=True) as draft:
        draft.write_text(json.dumps(document, indent=4) + "\n", encoding="utf-8")


def _take(
    values: Iterator[tuple[int, Array]], rows: int, statistics: EpisodeStatistics
) -> Iterator[Array]:
    while rows > 0:
        episode, block = next(values)
        statistics.add(episode, block)
        rows -= len(block)
        yield block


def _with_column(table: pa.Table, key: str, column: pa.Array) -> pa.Table:
    if key in table.column_names:
        return table.set_column(table.column_names.index(key), key, column)
    return table.append_column(key, column)


def _write(source: Path, copy: Path, tables: Iterable[pa.Table], dropped: Collection[str]) -> None:
    """Write one row group a table; LeRobot streams an episode at a time from those."""
    with atomic_output(copy) as draft, ExitStack() as stack:
        writer = None
        starts = tuple(f"stats/{key}/" for key in dropped)
        for whole in tables:
            gone = [
                name for name in whole.column_names if name in dropped or name.startswith(starts)
            ]
            table = whole.drop_columns(gone)
            writer = writer or stack.enter_context(pq.ParquetWriter(draft, table.schema))
            writer.write_table(table)
        if writer is None:
            shutil.copyfile(source, draft)


def _copy_other(
    source: Path,
    copy: Path,
    name: str,
    features: Features,
    statistics: EpisodeStatistics,
    dropped: Collection[str],
) -> None:
    def updated(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in {**old, **new}.items() if key not in dropped}

    if name == INFO:
        info = read_json(source, "dataset's description")
        write_json(copy, info | {"features": updated(info["features"], features)})
    elif name == STATS:
        write_json(copy, updated(read_json(source, "file of statistics"), statistics.overall()))
    elif name == _EPISODE_STATS:
        with (
            atomic_output(copy) as draft,
            source.open("rb") as lines,
            draft.open("w", encoding="utf-8") as out,
        ):
            for number, line in enumerate(lines, 1):
                if line.strip():
                    with _meta_errors(place := f"Line {number} of {source}"):
                        entry = json.loads(line)
                    old = validate(entry, _EpisodeLine, place, "Restore that file.")
                    stats = updated(old.stats, statistics.of_episode(old.episode_index))
                    out.write(
                        json.dumps(entry | {"episode_index": old.episode_index, "stats": stats})
                        + "\n"
                    )
    elif name.startswith("meta/episodes/") and name.endswith(".parquet"):
        with _meta_errors(source):
            tables = (_with_statistics(batch, statistics) for batch in record_batches(source))
            _write(source, copy, tables, dropped)
    elif source.is_file():
        with atomic_output(copy) as draft:
            shutil.copyfile(source, draft)
    elif not source.exists():
        raise InputError(f"{source} links to nothing. Download the dataset in full.")


def _with_statistics(batch: pa.RecordBatch, statistics: EpisodeStatistics) -> pa.Table:
    table = pa.Table.from_batches([batch])
    rows = [statistics.of_episode(int(index)) for index in np.array(batch["episode_index"])]
    for key, named in rows[0].items():
        for name in named:
            column = pa.array([row[key][name] for row in rows])
            table = _with_column(table, f"stats/{key}/{name}", column)
    return table


@contextmanager
def _meta_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore that file.") from error
