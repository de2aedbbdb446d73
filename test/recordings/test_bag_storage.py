"""Bags as they really come."""

import contextlib
import shutil
import sqlite3
import subprocess
import sys

import lz4.frame
import made_up
import numpy as np
import pytest
from bag_builder import ORIGIN, arm_info, header, message, record, replay, serialize, write_bag
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from rosbags.rosbag2.storage_mcap import McapWriter

from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags import message_types
from neural_actuator_ros.recordings.bags import writer as bag_writer
from neural_actuator_ros.recordings.bags.writer import new_bag
from neural_actuator_ros.recordings.load import load_recording

TAKE = made_up.trajectory(rows=60)


def convert(bag, *options):
    return main(["bag-to-csv", str(bag), "--out", str(bag.parent / "out.csv"), *options])


def test_a_real_file_comes_back_byte_for_byte(shared, tmp_path, capsys, caplog):
    path = shared / "data/nad/so101/pick_and_place/500g/train/001.csv"
    with new_bag(tmp_path / "bag") as writer:
        record(writer, replay(made_up.read(path)))
    assert convert(tmp_path / "bag") == 0
    assert (tmp_path / "out.csv").read_bytes() == path.read_bytes()
    assert "765 rows of so101" in capsys.readouterr().out and not caplog.text
    assert convert(tmp_path / "bag") == 1 and convert(tmp_path / "bag", "--force") == 0
    with AnyReader([tmp_path / "bag"]) as reader:
        assert reader.message_count == 2 * 765 + 1


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("MCAP", mode) for mode in ("NONE", "STORAGE", "FILE", "MESSAGE")]
    + [("SQLITE3", mode) for mode in ("NONE", "FILE", "MESSAGE")],
)
def test_storage_formats_with_and_without_metadata(tmp_path, storage, compression, caplog):
    bag = write_bag(tmp_path / "bag", replay(TAKE), storage, compression)
    made_up.assert_same(load_recording(bag / "metadata.yaml"), TAKE)
    (bag / "metadata.yaml").unlink()
    made_up.assert_same(load_recording(bag), TAKE)
    made_up.assert_same(load_recording(next(bag.iterdir())), TAKE)
    assert not caplog.text


def test_lz4_chunks(tmp_path, monkeypatch):
    close_chunk = McapWriter.close_chunk

    def with_lz4(writer):
        writer.compression, writer.compressor = "lz4", lz4.frame.compress
        close_chunk(writer)

    monkeypatch.setattr(McapWriter, "close_chunk", with_lz4)
    made_up.assert_same(load_recording(write_bag(tmp_path / "bag", replay(TAKE))), TAKE)


def test_a_humble_bag_has_no_definitions(tmp_path):
    bag = write_bag(tmp_path / "bag", replay(TAKE), "SQLITE3", version=8)
    with contextlib.closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    made_up.assert_same(load_recording(bag), TAKE)


@pytest.mark.parametrize("pattern", ["take_{}.mcap", "{}_take_2026_01_01-10_00_00.mcap"])
def test_split_files_go_in_numeric_order(tmp_path, pattern, caplog):
    entries, bag = replay(TAKE), tmp_path / "take"
    bag.mkdir()
    for part in range(13):
        piece = write_bag(tmp_path / f"p{part}", entries[part * 10 :][:10])
        shutil.move(piece / f"p{part}.mcap", bag / pattern.format(part))
    made_up.assert_same(load_recording(bag), TAKE)
    (bag / pattern.format(5)).unlink()
    paths = [pattern.format(part) for part in range(13)]
    (bag / "metadata.yaml").write_text(
        f"rosbag2_bagfile_information: {{relative_file_paths: {paths}}}"
    )
    assert len(load_recording(bag)) == 55
    assert f"{pattern.format(5)} is missing" in caplog.text
    assert "dropped before recording: 5 (first at frame 26)" in caplog.text
    assert "gaps in time: 1" in caplog.text


@pytest.mark.parametrize(
    ("storage", "compression"), [("MCAP", "NONE"), ("MCAP", "STORAGE"), ("SQLITE3", "NONE")]
)
def test_a_cut_off_file_gives_its_start(tmp_path, storage, compression, caplog):
    take = made_up.trajectory(rows=900)
    bag = write_bag(tmp_path / "bag", replay(take), storage, compression)
    (bag / "metadata.yaml").unlink()
    file = next(bag.iterdir())
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    saved = load_recording(bag)
    assert 250 < len(saved) < 900
    made_up.assert_same(saved, take[: len(saved)], made_up.CHANNELS)
    assert "cut off" in caplog.text


def test_a_killed_writer_leaves_what_it_had_flushed(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(bag_writer, "_FLUSH_PERIOD", -1)
    with new_bag(tmp_path / "live/bag") as writer:
        record(writer, replay(TAKE))
        shutil.copytree(tmp_path / "live", tmp_path / "killed")
    assert not (tmp_path / "killed/bag").exists()
    assert list(tmp_path.glob("killed/bag.unfinished/bag_0.mcap")), (
        "`ros2 bag reindex` needs the number"
    )
    made_up.assert_same(load_recording(tmp_path / "killed/bag"), TAKE)
    assert "never finished" in caplog.text and "killed recorder" in caplog.text


def test_a_full_disk_keeps_the_recording_so_far(tmp_path):
    script = """
import pathlib, resource, signal, sys
import bag_builder, made_up
from neural_actuator_ros.recordings.bags.writer import new_bag
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))
with new_bag(pathlib.Path(sys.argv[1])) as writer:
    bag_builder.record(writer, bag_builder.replay(made_up.trajectory(rows=60)))
"""
    path = f"import sys; sys.path.insert(0, {made_up.__file__.rpartition('/')[0]!r})"
    command = [sys.executable, "-B", "-c", path + script, tmp_path / "bag"]
    assert "Cannot go on writing" in subprocess.run(command, capture_output=True, text=True).stderr
    assert 20 < len(load_recording(tmp_path / "bag")) < 60


def test_the_writer_replaces_only_bags_and_only_by_force(tmp_path):
    write_bag(tmp_path / "bag", replay(TAKE))
    for path, force, cause in ((tmp_path / "bag", False, "--force"), (tmp_path, True, "is no bag")):
        with pytest.raises(InputError, match=cause), new_bag(path, overwrite=force):
            pytest.fail("the recording began")
    with new_bag(tmp_path / "bag", overwrite=True) as writer:
        record(writer, replay(TAKE[:10]))
    assert len(load_recording(tmp_path / "bag")) == 10
    assert sorted(p.name for p in tmp_path.rglob("*")) == ["bag", "bag_0.mcap", "metadata.yaml"]


def test_two_arms_a_camera_and_simulated_time(tmp_path, capsys):
    right = made_up.trajectory("omx")
    data = np.zeros(2_000_000, np.uint8)
    image = message("sensor_msgs/msg/CompressedImage", header=header(0), format="", data=data)
    entries = [*replay(TAKE, "/left", 0), ("/image", 5, image), *replay(right, "/cell/right", 0)]
    bag = write_bag(tmp_path / "bag", [(t, ORIGIN + at, item) for t, at, item in entries])
    assert convert(bag) == 1
    assert "namespaces /cell/right/, /left/" in capsys.readouterr().err
    for namespace, expected in (("left", TAKE), ("/cell/right", right)):
        assert convert(bag, "--namespace", namespace, "--force") == 0
        made_up.assert_same(made_up.read(tmp_path / "out.csv"), expected)
    assert convert(bag, "--namespace", "middle", "--force") == 1
    assert "no telemetry in the namespace /middle/" in capsys.readouterr().err


def test_corrupt_and_big_endian_messages(tmp_path, caplog):
    entries = replay(TAKE)
    for index, data in ((8, serialize(entries[8][2], False)), (9, serialize(entries[9][2])[:99])):
        entries[index] = (*entries[index][:2], data)
    found = load_recording(write_bag(tmp_path / "bag", entries))
    made_up.assert_same(found, TAKE[np.arange(60) != 4])
    assert "corrupt messages on /servo_telemetry, left out: 1" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda e: [x for x in e if "tele" not in x[0]], "no telemetry.*/arm_info, /force_label"),
        (lambda e: e + e[:1], "frame 61: time runs backwards"),
        (lambda e: [("/arm_info", 0, arm_info(TAKE.arm, format_version=2)), *e], "version 2"),
        (lambda e: [("/arm_info", 0, arm_info(TAKE.arm, arm_type="mine")), *e], "'mine'.*--robot"),
    ],
)
def test_refusals_leave_no_output(tmp_path, change, cause):
    bag = write_bag(tmp_path / "bag", change(replay(TAKE)))
    with pytest.raises(InputError, match=cause):
        load_recording(bag)
    assert convert(bag) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]


def test_the_output_never_replaces_the_bag(tmp_path):
    bag = write_bag(tmp_path / "bag", replay(TAKE))
    for out in (bag, bag / "bag.mcap", bag / "metadata.yaml"):
        assert main(["bag-to-csv", str(bag), "--out", str(out), "--force"]) == 1
    made_up.assert_same(load_recording(bag), TAKE)


def test_what_is_no_bag(tmp_path, capsys):
    (tmp_path / "old.bag").write_bytes(b"#ROSBAG V2.0\n")
    (tmp_path / "empty.mcap").touch()
    (tmp_path / "folder").mkdir()
    causes = {"old.bag": "rosbags-convert", "empty.mcap": "is empty", "folder": "no .mcap"}
    for name, cause in {**causes, "none": "does not exist"}.items():
        assert convert(tmp_path / name) == 1
        assert cause in capsys.readouterr().err


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    forms = (("MCAP", "NONE"), ("MCAP", "STORAGE"), ("MCAP", "FILE"), ("SQLITE3", "NONE"))
    bags = [write_bag(folder / "".join(form), replay(TAKE[:8]), *form) for form in forms]
    return [next(bag.glob(f"{bag.name}.*")) for bag in bags]


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(st.integers(0, 3), st.integers(0, 2**32), st.booleans())
def test_damage_never_gives_a_traceback(small_files, which, seed, cut):
    random, file = np.random.default_rng(seed), small_files[which]
    content = np.frombuffer(file.read_bytes(), np.uint8).copy()
    content[random.integers(len(content), size=8)] = random.integers(256, size=8)
    damaged = file.parents[1] / file.name
    damaged.write_bytes(content[: random.integers(len(content)) if cut else None])
    with contextlib.suppress(InputError):
        assert (np.diff(load_recording(damaged).time) > 0).all()


def test_the_readers_definitions_are_the_standard_ones():
    for name in message_types._READ:
        assert message_types.definition(name) == message_types.typestore().fielddefs[name]
