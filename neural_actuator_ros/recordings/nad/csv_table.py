"""Reads columns of numbers from a CSV file, however a spreadsheet or a script has saved it.

It uses NumPy and not pyarrow, so that a node can replay a file.
"""

import codecs
import csv
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad.columns import TIMESTAMP, plain_name
from neural_actuator_ros.recordings.screening import Block, Findings, Places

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


MAX_LINE = 65536
"""The longest line, in characters."""

_EMPTY = {"", "-", "na", "n/a", "#n/a", "<na>", "null", "none"}
_TRUTH = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)")
_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}' \xa0\u202f]\d{{3}})+([{decimal}]\d*)?")
    for decimal, group in (".,", ",.")
}


class CsvDialect:
    """What the start of a file shows. `header_line` counts from 1."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as stream:
            start = stream.read(4 * MAX_LINE)
        self.encoding = _encoding(start)
        lines = re.split(r"\r\n|\r|\n", start.decode(self.encoding, "replace")[: 2 * MAX_LINE])
        self.header_line, self.delimiter, self.header = self._find_header(lines)
        self.decimal = self._find_decimal_mark(lines[self.header_line :][:50])

    def _find_header(self, lines: list[str]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(lines[:100], 1):
            for delimiter in ",;\t| ":
                cells = split_line(line.lstrip("# ")[:MAX_LINE].replace("\0", ""), delimiter)
                names = {plain_name(cell) for cell in cells}
                if len(names) > 2 and (
                    "pos1" in names or (TIMESTAMP in names and delimiter != " ")
                ):
                    return number, delimiter, cells
        first = next((line.strip() for line in lines if line.strip()), "")
        if not first:
            raise InputError(f"{self._path} is empty. Check that the recording was saved.")
        if not first[:80].replace("\t", "").isprintable() or "\ufffd" in first[:8]:
            raise InputError(
                f"{self._path} is not a text file. Unpack it if it is an archive, or save it as "
                "CSV if it is a workbook."
            )
        raise InputError(
            f"{self._path} has no NAD header: it starts with {first[:60]!r}. Give it a line of "
            "column names: timestamp, pos1, pos2 and so on."
        )

    def _find_decimal_mark(self, lines: list[str]) -> str:
        """Go by the cells whose mark cannot be a thousands separator, such as 0,015."""
        cells = [c.strip() for line in lines for c in split_line(line[:MAX_LINE], self.delimiter)]
        clear = [
            cell
            for cell in cells
            if re.fullmatch(r"[-+−]?\d*[.,]\d+", cell)
            and not re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", cell)
        ]
        return "," if 2 * sum("," in cell for cell in clear) > len(clear) else "."

    def number(self, cell: str, line: int, column: str) -> float:
        """Parse one cell; an empty one is NaN."""
        text = cell.strip().lower().replace("−", "-")
        if text in _EMPTY or text in _TRUTH:
            return _TRUTH.get(text, math.nan)
        if _GROUPED[self.decimal].fullmatch(text):
            text = re.sub(rf"[^-\d{self.decimal}]", "", text)
        if _NUMBER.fullmatch(text := text.replace(self.decimal, ".")):
            return float(text)
        raise InputError(
            f"{self._path}, line {line}, column {column}: {cell.strip()[:40]!r} is not a number "
            f"with '{self.decimal}' as its decimal mark. Mend that cell, or leave it empty."
        )


def split_line(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line.replace("\0", "")
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if not any(start[1:16:2]) or not any(start[0:16:2]):
        return "utf-16-le" if start[:1] != b"\0" else "utf-16-be"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"
