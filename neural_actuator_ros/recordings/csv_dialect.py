"""Works out how a CSV file is written: its encoding, header, delimiter and numbers."""

import codecs
import csv
import math
import re
from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad_layout import TIMESTAMP, plain_name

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
