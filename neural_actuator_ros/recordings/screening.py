"""The checks on time and missing readings that every source goes through."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import CHANNELS, Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad.columns import SI_UNITS, nad_columns

Places: TypeAlias = NDArray[np.int64]
"""Where each row stands in its source, counted from 1, for messages."""

Block: TypeAlias = tuple[Places, dict[str, Array]]


class Table(Protocol):
    """A file of named columns of numbers."""

    header: list[str]

    def blocks(self, columns: Mapping[str, int]) -> Iterator[Block]:
        """Yield a few thousand rows at a time of the columns at these places in the header."""


logger = logging.getLogger(__name__)


@dataclass
class Findings:
    """Flaws that do not stop the reading.

    Attributes:
        unit: What the places in the source are called: line, row or frame.
    """

    source: str
    unit: str = "line"
    _found: dict[str, tuple[int, str]] = field(default_factory=dict)

    def add(self, what: str, count: int = 1, first: str = "") -> None:
        """Count `what`, a plural noun phrase; `first` says where."""
        if count:
            earlier, first = self._found.get(what, (0, first))
            self._found[what] = (earlier + count, first)

    def add_rows(self, what: str, rows: Mask, places: Places, detail: str = "") -> None:
        if rows.any():
            self.add(what, int(rows.sum()), f"{self.unit} {places[np.argmax(rows)]}{detail}")

    def report(self) -> None:
        for what, (count, first) in self._found.items():
            where = f" ({'first ' if count > 1 else ''}at {first})" if first else ""
            logger.warning("%s: %s: %d%s.", self.source, what, count, where)
        self._found.clear()


MAX_FRAMES = 1_000_000
"""The most frames that are loaded at once: 4.4 hours at 62.5 Hz, and about 0.8 GB."""

_GAP = 3.0
"""A step of more than this many usual periods is a gap."""
_TELEMETRY = [name for name in SI_UNITS if name != "force"]


def screen(
    blocks: Iterable[tuple[Places, Trajectory]], findings: Findings, *, every_row: bool
) -> Iterator[Trajectory]:
    """Refuse time that runs backwards, and report gaps, repeated stamps and missing readings.

    Args:
        every_row: Keep the rows that repeat a stamp or lack a reading other than a temperature.
    """
    previous, period, rows = np.nan, 0.0, 0
    present = {"position"}
    fate = "" if every_row else ", left out"
    for places, block in blocks:
        steps = np.diff(block.time, prepend=previous)
        _check_time(block.time, steps, places, findings)
        previous = block.time[-1]
        if not period and (steps > 0).any():
            period = float(np.median(steps[steps > 0]))
        if (gaps := steps > _GAP * period).any():
            findings.add_rows("gaps in time", gaps, places, f", after {steps[gaps][0]:.3g} s")
        findings.add_rows(f"rows that repeat a timestamp{fate}", steps == 0, places)

        present |= {name for name in _TELEMETRY if _has_readings(getattr(block, name))}
        block = replace(block, **{name: None for name in _TELEMETRY if name not in present})  # type: ignore[arg-type]
        unusable = _lacks_readings(block, places, findings, fate) | (steps == 0)
        if not every_row and unusable.any():
            block = block[~unusable]
        rows += len(block)
        if len(block):
            yield block
    findings.report()
    if not rows:
        raise InputError(
            f"{findings.source} has no usable rows of telemetry. Check that the arm was "
            "connected while it was recorded."
        )


def _check_time(time: Array, steps: Array, places: Places, findings: Findings) -> None:
    if (bad := ~np.isfinite(time) | (steps < 0)).any():
        row = np.argmax(bad)
        where = f"{findings.source}, {findings.unit} {places[row]}"
        if not np.isfinite(time[row]):
            raise InputError(f"{where}: the timestamp is empty or NaN. Mend or remove that row.")
        raise InputError(
            f"{where}: time runs backwards by {-steps[row]:.6g} s, to {time[row]:.12g} s. "
            "Split the recording there if it joins two runs, or sort it by time."
        )


def _has_readings(channel: Array | None) -> bool:
    return channel is not None and bool(np.isfinite(channel).any())


def _lacks_readings(block: Trajectory, places: Places, findings: Findings, fate: str) -> Mask:
    unusable = np.zeros(len(block), bool)
    first = (len(block), "")
    for column in nad_columns(block.arm):
        channel = getattr(block, column.channel) if column.channel in _TELEMETRY else None
        if channel is None or column.derived:
            continue
        missing = ~np.isfinite(channel[:, column.index])
        vital = column.channel in ("position", "goal") and column.index != block.arm.gripper
        if column.channel == "temperature" or (missing.all() and not vital):
            findings.add_rows(f"rows without {column.name}", missing, places)
        elif missing.any():
            unusable |= missing
            first = min(first, (int(np.argmax(missing)), column.name), key=lambda found: found[0])
    what = f"rows with empty or NaN telemetry{fate}"
    findings.add_rows(what, unusable, places, f", column {first[1]}")
    return unusable


def concatenate(chunks: Iterable[Trajectory]) -> Trajectory:
    """Join the chunks of one recording."""
    parts, frames = [], 0
    for chunk in chunks:
        parts.append(chunk)
        if (frames := frames + len(chunk)) > MAX_FRAMES:
            raise InputError(
                f"{chunk.source} has over {MAX_FRAMES:,} frames, the most that this command loads "
                "at once. Split it; `estimate` and `bag-to-csv` take any length."
            )
    if len(parts) == 1:
        return parts[0]
    joined = {}
    for name in ("time", "force", *CHANNELS):
        values = [getattr(part, name) for part in parts]
        if (example := next((v for v in values if v is not None), None)) is not None:
            blank = {"torque_enabled": True, "faults": 0}.get(name, np.nan)
            joined[name] = np.concatenate(
                [
                    np.full((len(part), example.shape[1]), blank, example.dtype) if v is None else v
                    for part, v in zip(parts, values, strict=True)
                ]
            )
    columns = {name: np.concatenate([p.columns[name] for p in parts]) for name in parts[0].columns}
    return replace(parts[0], columns=columns, **joined)  # type: ignore[arg-type]
