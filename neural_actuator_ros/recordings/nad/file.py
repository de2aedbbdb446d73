"""Reads and writes the Neural Actuation Dataset's files, as CSV or parquet."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.store import note_recording, recorded_by
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.nad.checks import FailedReads, check_units, idle_despite_error
from neural_actuator_ros.recordings.nad.columns import (
    TIMESTAMP,
    decode,
    encode,
    match_header,
    nad_columns,
)
from neural_actuator_ros.recordings.screening import Findings, Places, Table, screen

_FEWEST_ROWS_TO_JUDGE = 100


def iter_nad(
    path: Path, robot: str | Path | ArmType | None, *, labels: bool, every_row: bool
) -> Iterator[Trajectory]:
    """Yield a NAD file in chunks. `iter_recording` describes the arguments."""
    findings = Findings(str(path))
    table = _open_table(path, findings)
    arm, places = match_header(table.header, robot, str(path))
    forces = {column.name for column in nad_columns(arm) if column.channel == "force"}
    if not labels:
        places = {name: place for name, place in places.items() if name not in forces}
    elif (absent := forces - set(places)) != forces:
        what = f"force columns missing and so unlabelled ({', '.join(sorted(absent))})"
        findings.add(what, len(absent))
    chunks = screen(_decode_blocks(table, arm, places, findings), findings, every_row=every_row)
    identity = recorded_by(arm, path) if path.is_file() else ""
    return (replace(chunk, identity=identity) for chunk in chunks)


def _open_table(path: Path, findings: Findings) -> Table:
    try:
        with path.open("rb") as stream:
            is_parquet = stream.read(4) == b"PAR1"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not is_parquet:
        from neural_actuator_ros.recordings.nad.csv_table import CsvTable

        return CsvTable(path, findings)
    from neural_actuator_ros.recordings.nad.parquet_table import ParquetTable, is_packed

    if is_packed(path):
        raise InputError(
            f"{path} packs many recordings, told apart by its column `trajectory`. Use the single "
            "files that `neural-actuator download` writes, or remove that column if it is one."
        )
    findings.unit = "row"
    return ParquetTable(path)


def _decode_blocks(
    table: Table, arm: ArmType, columns: dict[str, int], findings: Findings
) -> Iterator[tuple[Places, Trajectory]]:
    failed_reads = FailedReads(arm)
    latest = -np.inf
    for number, (places, raw) in enumerate(table.blocks(columns)):
        channels = decode(arm, raw)
        failed = failed_reads.blank(raw, channels)
        findings.add_rows("rows with zeros from a failed read, taken as NaN", failed, places)
        time = raw[TIMESTAMP]
        # Where the timestamp is zero too, the row takes that of the row before.
        reached = np.maximum(np.fmax.accumulate(time), latest)
        time, latest = np.where(failed & (time == 0), reached, time), reached[-1]
        if number == 0 or len(time) >= _FEWEST_ROWS_TO_JUDGE:
            check_units(arm, raw, channels, findings.source)
            what = "rows off their goal with zero duty (torque off? Remove placeholder columns)"
            findings.add_rows(what, idle_despite_error(channels), places)
        yield places, Trajectory(arm, time, columns=raw, source=findings.source, **channels)  # type: ignore[arg-type]


def write_nad(
    trajectory: Trajectory | Iterable[Trajectory], path: str | Path, overwrite: bool = False
) -> None:
    """Write a trajectory, or its chunks in turn, under NAD's header; as parquet by that suffix."""
    import pyarrow

    chunks = [trajectory] if isinstance(trajectory, Trajectory) else trajectory
    with atomic_output(Path(path), overwrite=overwrite) as draft, ExitStack() as stack:
        writer = None
        for chunk in chunks:
            table = pyarrow.table(encode(chunk))
            writer = writer or _open_writer(draft, table.schema, stack)
            writer.write_table(table)
        if writer is None:
            raise InputError(f"There are no frames to write to {path}. Check the input.")
    if chunk.identity:
        note_recording(Path(path), chunk.identity)


def _open_writer(path: Path, schema: Any, stack: ExitStack) -> Any:
    stream = stack.enter_context(path.open("wb"))
    if path.suffix.lower() == ".parquet":
        from pyarrow import parquet

        return stack.enter_context(parquet.ParquetWriter(stream, schema))
    from pyarrow import csv

    # Arrow would put the names in quotes.
    stream.write(",".join(schema.names).encode() + b"\n")
    options = csv.WriteOptions(include_header=False)
    return stack.enter_context(csv.CSVWriter(stream, schema, write_options=options))
