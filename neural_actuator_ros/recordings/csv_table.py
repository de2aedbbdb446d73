"""Reads columns of numbers from a CSV file, however a spreadsheet or a script has saved it.

It uses NumPy and not pyarrow, so that a node can replay a file.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.csv_dialect import MAX_LINE, CsvDialect, split_line
from neural_actuator_ros.recordings.findings import Findings
from neural_actuator_ros.recordings.nad_layout import plain_name
from neural_actuator_ros.recordings.table import Block, Places

_BLOCK = 1 << 20


class CsvTable:
    def __init__(self, path: Path, findings: Findings) -> None:
        self._path, self._findings = path, findings
        self._dialect = CsvDialect(path)
        self.header = self._dialect.header

    def blocks(self, columns: Mapping[str, int]) -> Iterator[Block]:
        for first, lines in self._line_blocks():
            values = self._parse_regular(lines, list(columns.values()))
            if values is None:
                places, values = self._parse_any(first, lines, columns)
            else:
                places = np.arange(first, first + len(lines))
            if len(places):
                yield places, dict(zip(columns, np.ascontiguousarray(values.T), strict=True))

    def _line_blocks(self) -> Iterator[tuple[int, list[str]]]:
        with self._path.open(encoding=self._dialect.encoding, errors="replace") as stream:
            for _ in range(self._dialect.header_line):
                stream.readline()
            first, previous = self._dialect.header_line + 1, ""
            while text := stream.read(_BLOCK) + stream.readline(MAX_LINE):
                # A power cut leaves NUL bytes at the end, and old Windows programs a Ctrl-Z.
                *lines, last = text.replace("\0", "").rstrip("\x1a").split("\n")
                if max(map(len, [*lines, last])) >= MAX_LINE:
                    raise InputError(
                        f"{self._path} has a line of over {MAX_LINE} characters after line "
                        f"{first - 1}. Check that it is a CSV file."
                    )
                previous = lines[-1] if lines else previous
                if last.strip() and self._is_cut_off(last, previous):
                    self._findings.add(
                        "cut-off last lines, left out", 1, f"line {first + len(lines)}"
                    )
                elif last.strip():
                    lines.append(last)
                if lines:
                    yield first, lines
                first += len(lines)

    def _is_cut_off(self, last: str, previous: str) -> bool:
        """Judge a last line that has no line break by the one before it."""
        cells, before = (
            split_line(last, self._dialect.delimiter),
            split_line(previous, self._dialect.delimiter),
        )
        if not before or len(cells) != len(before):
            return len(cells) < (len(before) or len(self.header)) and not last.startswith("#")
        end = cells[-1].strip()
        unfinished = end.lower().endswith(("-", "e")) and end[:1] in "-0123456789"
        return unfinished or (end != before[-1].strip() and before[-1].strip().startswith(end))

    def _parse_regular(self, lines: list[str], places: list[int]) -> Array | None:
        """Parse quickly if every line is a full row of plain numbers."""
        delimiters = {line.count(self._dialect.delimiter) for line in lines}
        if delimiters != {len(self.header) - 1} or self._dialect.delimiter == " ":
            return None
        if self._dialect.decimal == ",":
            if self._dialect.delimiter == "," or any("." in line for line in lines):
                return None
            lines = [line.replace(",", ".") for line in lines]
        if any(line.startswith("#") for line in lines):
            return None
        try:
            return np.loadtxt(
                lines, delimiter=self._dialect.delimiter, usecols=places, comments=None, ndmin=2
            )
        except ValueError:
            return None

    def _parse_any(
        self, first: int, lines: list[str], columns: Mapping[str, int]
    ) -> tuple[Places, Array]:
        places, rows = [], []
        width = len(self.header)
        # Some programs drop a row's empty cells from its end, which only labels can be.
        last_named = max(i for i, cell in enumerate(self.header) if cell.strip())
        unlabelled = [i for i, cell in enumerate(self.header) if plain_name(cell) == "forcex"]
        widths = {*range(last_named + 1, width + 1), *unlabelled}
        for number, cells in self._records(first, lines):
            if len(cells) not in widths and (len(cells) < width or "".join(cells[width:]).strip()):
                if number == first + len(lines) - 1 and len(cells) < width and self._ends(number):
                    self._findings.add("cut-off last lines, left out", 1, f"line {number}")
                    continue
                raise InputError(
                    f"{self._path}, line {number}: {len(cells)} cells under a header of {width}. "
                    "Mend or remove that line."
                )
            cells += [""] * (width - len(cells))
            places.append(number)
            rows.append(
                [self._dialect.number(cells[i], number, name) for name, i in columns.items()]
            )
        return np.array(places, dtype=np.int64), np.array(rows)

    def _ends(self, number: int) -> bool:
        with self._path.open(encoding=self._dialect.encoding, errors="replace") as stream:
            return sum(1 for _ in stream) == number

    def _records(self, first: int, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows that hold data: no blanks, comments, units or repeated headers."""
        if self._dialect.delimiter == " ":
            lines = [line.strip() for line in lines]
        reader = csv.reader(
            (line + "\n" for line in lines),
            delimiter=self._dialect.delimiter,
            skipinitialspace=True,
        )
        try:
            for cells in reader:
                number, text = first + reader.line_num - 1, "".join(cells).strip()
                units = number == self._dialect.header_line + 1 and not re.search(r"\d", text)
                # A spreadsheet's errors, such as #REF!, are no comments.
                comment = text.startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", text)
                if text and not (units or comment or cells == self.header):
                    yield number, cells
        except csv.Error as error:
            raise InputError(
                f"{self._path} has an unclosed quote before line {first + reader.line_num}. "
                "Remove it."
            ) from error
