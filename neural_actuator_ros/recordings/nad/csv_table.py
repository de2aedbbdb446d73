"""Reads columns of numbers from a CSV file, however a spreadsheet or a script has saved it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow
import webencodings
from pyarrow import csv as arrow_csv

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad.columns import TIMESTAMP, plain_name
from neural_actuator_ros.recordings.screening import Block, Findings

MAX_LINE = 65536
"""The longest line, in characters."""

_BLOCK_ROWS = 4096
_EMPTY = ["", "-", "na", "n/a", "#n/a", "<na>", "null", "none"]
_WORDS = dict.fromkeys(_EMPTY, math.nan) | {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}'\s\ufffd]\d{{3}})+([{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
# A blank row or a comment. A spreadsheet's errors, such as #REF!, are no comments.
_NO_DATA = re.compile(r'[\s,;|"]*($|#(?!N/A|[A-Z/0]+[!?]))')
_CELL_OF_LINES = re.compile(r'"(?<![^,;\t|\n]")(?:[^"\n]|"")*\n(?:[^"]|"")*"(?=[,;\t|\n])')


class CsvTable:
    """Finds the header, the delimiter and the rows of data. Arrow parses those."""

    def __init__(self, path: Path, findings: Findings) -> None:
        self._path, self._findings = path, findings
        self._ends_in_line = False
        lines = self._lines()
        number, line, self._delimiter, self.header = self._find_header(lines)
        data = ((n, text) for n, text in lines if text != line and not _NO_DATA.match(text))
        # A row of units may follow the header.
        start = [
            (n, text) for n, text in islice(data, 50) if n > number + 1 or re.search(r"\d", text)
        ]
        self._mark = self._find_decimal_mark([text for _, text in start])
        self._rows = chain(start, data)

    def blocks(self, columns: Mapping[str, int]) -> Iterator[Block]:
        rows = list(islice(self._rows, _BLOCK_ROWS))
        while rows:
            following = list(islice(self._rows, _BLOCK_ROWS))
            if len(following) <= 1:
                rows, following = self._without_cut_off(rows + following), []
            if rows:
                numbers, lines = map(list, zip(*rows, strict=True))
                yield np.array(numbers), self._parse(numbers, lines, columns)
            rows = following

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number. A line break within a cell becomes a carriage return."""
        breaks, number, last = io.IncrementalNewlineDecoder(None, translate=True), 1, ""
        with self._path.open("rb") as stream:
            pieces = iter(partial(stream.read, 1 << 20), b"")
            for piece in webencodings.iter_decode(pieces, "utf-8", errors="replace")[0]:
                # A power cut leaves NUL bytes at the end, and old Windows programs a Ctrl-Z.
                text = last + breaks.decode(piece.replace("\0", "").rstrip("\x1a"))
                *lines, last = _CELL_OF_LINES.sub(lambda m: m[0].replace("\n", "\r"), text).split(
                    "\n"
                )
                if max(map(len, [*lines, last])) >= MAX_LINE:
                    raise InputError(
                        f"{self._path} has a line of over {MAX_LINE} characters after line "
                        f"{number - 1}. Check that it is a CSV file."
                    )
                for line in lines:
                    yield number, line
                    number += 1 + line.count("\r")
        self._ends_in_line = not (breaks.decode("", final=True) or _NO_DATA.match(last))
        yield number, last

    def _find_header(self, lines: Iterator[tuple[int, str]]) -> tuple[int, str, str, list[str]]:
        first = ""
        for number, line in islice(lines, 100):
            first = first or line.strip()
            for delimiter in ",;\t| ":
                cells = _cells(line.lstrip("# "), delimiter)
                names = {plain_name(cell) for cell in cells}
                if len(names) > 2 and (
                    "pos1" in names or (TIMESTAMP in names and delimiter != " ")
                ):
                    return number, line, delimiter, cells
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
        clear = re.compile(r"[-+−]?(?![1-9]\d{0,2}[.,]\d{3}$)\d*([.,])\d+")
        cells = (cell.strip() for line in lines for cell in _cells(line, self._delimiter))
        marks = [match[1] for cell in cells if (match := clear.fullmatch(cell))]
        return "," if 2 * marks.count(",") > len(marks) else "."

    def _without_cut_off(self, rows: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """Judge the file's last row, by the one before it if it has no line break."""
        cells = _cells(rows[-1][1], self._delimiter)
        before = _cells(rows[-2][1], self._delimiter) if len(rows) > 1 else self.header
        cut = len(cells) < len(self.header) and not self._is_whole(cells)
        if self._ends_in_line and len(cells) == len(before):
            end, earlier = cells[-1].strip(), before[-1].strip()
            cut |= end.lower().endswith(("-", "e")) and end[:1] in "-0123456789"
            cut |= len(rows) > 1 and end != earlier and earlier.startswith(end)
        if cut or (self._ends_in_line and len(cells) < len(before)):
            self._findings.add("cut-off last lines, left out", 1, f"line {rows.pop()[0]}")
        return rows

    def _is_whole(self, cells: list[str]) -> bool:
        """Some programs add empty cells to a row's end, or drop them, which only labels can be."""
        rest = [*cells[len(self.header) :], *self.header[len(cells) :]]
        return not "".join(rest).strip() or plain_name(rest[0]) == "forcex"

    def _parse(
        self, numbers: list[int], lines: list[str], columns: Mapping[str, int]
    ) -> dict[str, Array]:
        try:
            table = self._read(lines, columns)
            if len(table) == len(lines):
                return {name: np.array(table[str(place)]) for name, place in columns.items()}
        except pyarrow.ArrowInvalid:
            pass
        # Some row or cell is irregular. Going cell by cell is slow, and finds the place.
        width, rows = len(self.header), []
        for number, line in zip(numbers, lines, strict=True):
            if not self._is_whole(cells := _cells(line, self._delimiter)):
                raise InputError(
                    f"{self._path}, line {number}: {len(cells)} cells under a header of {width}. "
                    "Mend or remove that line, and close any open quote."
                )
            cells += [""] * (width - len(cells))
            rows.append([self._number(cells[i], number, name) for name, i in columns.items()])
        return dict(zip(columns, np.array(rows).T.copy(), strict=True))

    def _read(self, lines: list[str], columns: Mapping[str, int]) -> pyarrow.Table:
        if self._delimiter == " ":
            lines = [" ".join(line.split()) for line in lines]
        text, wanted = "\n".join(lines).replace("−", "-").encode(), list(map(str, columns.values()))
        return arrow_csv.read_csv(
            pyarrow.BufferReader(text),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(len(self.header)))),
                use_threads=False,
                block_size=len(text) + 1,
            ),
            arrow_csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pyarrow.float64()),
                decimal_point=self._mark,
                null_values=[*_EMPTY, *map(str.upper, _EMPTY)],
            ),
        )

    def _number(self, cell: str, line: int, column: str) -> float:
        text = cell.strip().lower().replace("−", "-")
        if text in _WORDS:
            return _WORDS[text]
        if _GROUPED[self._mark].fullmatch(text):
            text = re.sub(rf"[^-\d{self._mark}]", "", text)
        if _NUMBER.fullmatch(text := text.replace(self._mark, ".")):
            return float(text)
        raise InputError(
            f"{self._path}, line {line}, column {column}: {cell.strip()[:40]!r} is not a number "
            f"with '{self._mark}' as its decimal mark. Mend that cell, or leave it empty."
        )


def _cells(line: str, delimiter: str) -> list[str]:
    line = (line.strip() if delimiter == " " else line).replace("\r", " ")
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
