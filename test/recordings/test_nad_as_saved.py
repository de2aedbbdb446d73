"""NAD files as people, spreadsheets and failing recorders save them."""

import contextlib
import re

import made_up
import numpy as np
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad

CLEAN = made_up.text(made_up.table())


def by_line(change, head=None):
    def variant(text):
        first, *rest = text.splitlines()
        return "\n".join([(head or change)(first), *map(change, rest), ""])

    return variant


def continental(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(line):
    return ",".join(f'"{cell}"' for cell in line.split(","))


VARIANTS = {
    "semicolons and decimal commas": continental,
    "quoted decimal commas": lambda t: by_line(quoted)(t).replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "spaces": lambda t: "# " + t.replace(",", "  "),
    "padding": lambda t: t.replace(",", " , "),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "no final break": str.strip,
    "header case": by_line(str, lambda line: line.title().replace("_", " ")),
    "header units": lambda t: t.replace("timestamp", "timestamp (s)").replace("p1", "p1 [°C]"),
    "units row": lambda t: t.replace("\n", "\ns,rad,rad\n", 1),
    "reordered": by_line(lambda line: ",".join(line.split(",")[::-1])),
    "extra column": by_line(lambda line: line + ',"a, b"', lambda line: line + ",note"),
    "notes of two lines": by_line(lambda line: line + ',"a\n1,2"', lambda line: line + ",note"),
    "inches": by_line(lambda line: line + ',5" cube', lambda line: line + ",note"),
    "pandas index": by_line(lambda line: "7," + line, lambda line: "," + line),
    "trailing delimiters": by_line(lambda line: line + ",,"),
    "title rows": lambda t: "sep=,\nTake 3, timestamp in s\n\n" + t,
    "blank rows": lambda t: t.replace("\n", "\n\n,,,\n# note\n"),
    "empty force cells": lambda t: t.replace(",-999,-999,-999\n", ",,NaN,#N/A\n"),
    "dropped force cells": lambda t: t.replace(",-999,-999,-999\n", "\n"),
    "typographic minus": lambda t: t.replace(",-", ",−"),
    "padded with NUL": lambda t: t + "\0" * 100,
}


def save(tmp_path, content):
    path = tmp_path / "take.csv"
    content = made_up.text(content) if isinstance(content, dict) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_as_the_clean_file(tmp_path, name, caplog):
    made_up.assert_same(made_up.read(save(tmp_path, VARIANTS[name](CLEAN))), made_up.trajectory())
    assert not caplog.text


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252"]
)
def test_encodings(tmp_path, encoding):
    content = ("Prüfung bei 20 °C\n" + CLEAN).encode(encoding)
    made_up.assert_same(made_up.read(save(tmp_path, content)), made_up.trajectory())


def test_thousands_separators_follow_the_decimal_mark(tmp_path):
    columns = made_up.table()
    columns["vel1"][2] = 1550
    content = continental(made_up.text(columns)).replace(";1550;", ";1.550;")
    assert made_up.read(save(tmp_path, content)).columns["vel1"][2] == 1550


@pytest.mark.parametrize(
    ("robot", "column", "factor", "cause"),
    [
        ("so101", "pos2", 180 / np.pi, "degrees"),
        ("so101", "goal_pos3", 2048, "encoder ticks"),
        ("so101", "volts4", 0.1, "like volts. Convert it to decivolts"),
        ("omx", "volts1", 10, "like decivolts"),
        ("so101", "timestamp", 1e3, "milliseconds"),
        ("so101", "timestamp", 1e9, "nanoseconds"),
        ("so101", "load1", 1e-3, "fractions of full duty"),
        ("omx", "current2", 1e-3, "like A. Convert it to mA"),
    ],
)
def test_other_units_are_named(tmp_path, robot, column, factor, cause):
    columns = made_up.table(robot)
    columns[column] = columns[column] * factor
    with pytest.raises(InputError, match=f"column {column} .*{cause}"):
        made_up.read(save(tmp_path, columns))


def test_speed_in_radians_is_named(tmp_path):
    columns = made_up.table()
    columns["pos1"], columns["vel1"] = np.sin(columns["timestamp"]), np.cos(columns["timestamp"])
    with pytest.raises(InputError, match=r"vel1 .* rad/s\. Convert it to steps/s"):
        made_up.read(save(tmp_path, columns))


def with_line(number, change):
    lines = CLEAN.split("\n")
    lines[number - 1] = change(lines[number - 1])
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (CLEAN.split("\n")[0], "no usable rows"),
        (CLEAN.split("\n", 1)[1], "no NAD header"),
        ("time,x,y\n1,2,3\n", "no NAD header.*time,x,y"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00", "not a text file"),
        (b"PAR1 and then nothing", "no whole parquet"),
        (CLEAN.replace(",pos6", ",jaw"), "wrong header.*so101.*lacks the columns pos6"),
        (CLEAN.replace("load3", "lod3"), "lacks the columns load3"),
        (CLEAN.replace("goal_pos", "target"), "lacks the columns goal_pos1"),
        (CLEAN.replace("temp1", "pos1"), "pos1 twice"),
        (with_line(9, lambda line: line.replace(",", ",x", 1)), "line 9, column pos1: 'x"),
        (with_line(9, lambda line: line.replace(",", "", 1)), "line 9: 45 cells"),
        (with_line(9, lambda line: "1," + line), "line 9: 47 cells"),
        (with_line(9, lambda line: re.sub("^[^,]*", "", line)), "line 9: the timestamp is empty"),
        (with_line(9, lambda line: re.sub("^[^,]*", "0.01", line)), "line 9: time runs backwards"),
        (with_line(9, lambda line: re.sub("^[^,]*", "#REF!", line)), "line 9, column timestamp"),
        (with_line(9, lambda line: line.replace(",", ',"', 1)), "line 9: 2 cells.*quote"),
        (CLEAN + CLEAN, "line 43: time runs backwards"),
        (CLEAN + "1" * 70000, "line of over 65536"),
    ],
    ids=lambda value: value if len(value) < 45 else "file",
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load_recording(save(tmp_path, content))


def test_a_missing_file_and_the_wrong_arm(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        load_recording(tmp_path / "none.csv")
    with pytest.raises(InputError, match="has the column pos6, but omx has 5 joints"):
        load_recording(save(tmp_path, CLEAN), "omx")


def test_a_misspelt_force_column_is_reported(tmp_path, caplog):
    assert np.isnan(load_recording(save(tmp_path, CLEAN.replace("force_z", "fz"))).force).all()
    assert "force columns missing and so unlabelled (force_z)" in caplog.text


def test_columns_of_zeros_are_not_believed_silently(tmp_path, caplog):
    columns = made_up.table()
    columns |= {name: np.zeros(40) for name in columns if name.startswith(("load", "volts"))}
    found = load_recording(save(tmp_path, columns))
    assert len(found) == 40 and found.voltage is None and "zero duty" in caplog.text
    write_nad(found, tmp_path / "copy.csv")
    np.testing.assert_equal(dict(made_up.read(tmp_path / "copy.csv").columns), columns)


def test_a_packed_parquet_file_is_not_taken_for_one_recording(tmp_path):
    columns = made_up.table() | {"trajectory": ["001"] * 20 + ["002"] * 20}
    parquet.write_table(pyarrow.table(columns), tmp_path / "train.parquet")
    with pytest.raises(InputError, match="packs many recordings"):
        load_recording(tmp_path / "train.parquet")


def test_nan_gaps_and_repeats_are_counted(tmp_path, caplog):
    columns = made_up.table()
    columns["load3"][[4, 30]] = np.nan
    columns["timestamp"][10] = columns["timestamp"][9]
    columns["timestamp"][20:] += 0.5
    path = save(tmp_path, columns)
    kept = load_recording(path)
    assert len(kept) == 37 and (np.diff(kept.time) > 0).all() and np.isfinite(kept.duty).all()
    assert "NaN telemetry, left out: 2 (first at line 6, column load3)" in caplog.text
    assert "repeat a timestamp, left out: 1 (at line 12)" in caplog.text
    assert "gaps in time: 1 (at line 22, after 0.51" in caplog.text
    assert len(load_recording(path, every_row=True)) == 40


def test_failed_reads_are_not_taken_as_poses(tmp_path, caplog):
    columns = made_up.table()
    for name, values in columns.items():
        values[5] = values[5] if name == "timestamp" else 0
        for row, start in ((12, "pos"), (20, "goal_pos"), (25, "volts")):
            values[row] = 0 if name.startswith(start) else values[row]
    path = save(tmp_path, columns)
    every = made_up.read(path)
    assert np.flatnonzero(np.isnan(every.position).any(axis=1)).tolist() == [5, 12]
    assert np.isnan(every.goal[20]).all() and np.isnan(every.voltage[25]).all()
    assert "failed read, taken as NaN: 4 (first at line 7)" in caplog.text
    assert len(load_recording(path)) == 36
    write_nad(every, tmp_path / "copy.csv")
    np.testing.assert_equal(dict(made_up.read(tmp_path / "copy.csv").columns), columns)


def test_a_row_of_nothing_but_zeros_does_not_turn_time_back(tmp_path):
    assert len(load_recording(save(tmp_path, with_line(9, lambda _: ",".join("0" * 46))))) == 39


def test_an_arm_at_zero_is_no_failed_read(tmp_path, caplog):
    columns = made_up.table()
    for joint in range(1, 7):
        columns[f"pos{joint}"] = np.maximum(0, np.arange(40) - 10) * 0.01
        columns[f"goal_pos{joint}"][:10] = 0
    assert len(load_recording(save(tmp_path, columns))) == 40 and not caplog.text


@pytest.mark.parametrize("end", [",-999,-999,-9", ",-999,-999,-", ",-999,", "", ",-999\n"])
def test_a_cut_off_last_line_is_left_out(tmp_path, caplog, end):
    content = CLEAN[: CLEAN.rindex(",-999,-999,-999")] + end
    assert len(load_recording(save(tmp_path, content))) == 19
    assert "cut-off last lines, left out: 1 (at line 21)" in caplog.text


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 9), st.binary(max_size=4))))
def test_damage_never_gives_a_traceback(tmp_path_factory, edits):
    content = bytearray(CLEAN[:2000].encode())
    for start, length, new in edits:
        content[start : start + length] = new
    with contextlib.suppress(InputError):
        trajectory = load_recording(save(tmp_path_factory.getbasetemp(), bytes(content)))
        assert (np.diff(trajectory.time) > 0).all()
