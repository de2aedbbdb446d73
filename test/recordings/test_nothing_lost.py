"""Recordings that end badly: on a full disk, by a kill, or with a servo in trouble."""

import os
import resource
import shutil
from contextlib import contextmanager
from dataclasses import replace

import made_up
import numpy as np
import pytest
from bag_builder import record, replay, write_bag

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags.writer import BagWriter, new_bag
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.recordings.takes import BadTake, new_take, save_take

OLD, NEW = made_up.trajectory(rows=60), made_up.trajectory(rows=200, seed=1)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def unfinished(path, take):
    with BagWriter(path) as writer:
        record(writer, replay(take))
    (writer.draft / "metadata.yaml").unlink()
    return writer.draft


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_bag_is_on_the_disk_once_it_is_closed(tmp_path, monkeypatch):
    synced = {}
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.update({(s := os.fstat(fd)).st_ino: s.st_size})
    )
    (file,) = unfinished(tmp_path / "bag", OLD).glob("*.mcap")
    assert synced[file.stat().st_ino] == file.stat().st_size


def test_rows_without_torque_give_no_force_after_conversion(tmp_path):
    powered = np.ones(OLD.position.shape, bool)
    powered[20:30, 1] = powered[40:, 5] = False
    bag = write_bag(tmp_path / "bag", replay(replace(OLD, torque_enabled=powered)))
    assert main(["bag-to-csv", str(bag), "--out", str(tmp_path / "a.csv")]) == 0
    found = made_up.read(tmp_path / "a.csv")
    for channel in (found.goal, found.duty):
        assert np.argwhere(np.isnan(channel)).tolist() == [[row, 1] for row in range(20, 30)]


def rerun_record(out):
    counts = ["--train=1", "--validation=0", "--test=0"]
    return main(["record", "--out", str(out), "--task", "lift", "--payload", "0.3", *counts])


@pytest.mark.parametrize(("room", "kept"), [(0, []), (500, []), (30_000, ["bag.aside"])])
def test_a_full_disk_never_costs_the_old_bag(tmp_path, room, kept):
    bag = write_bag(tmp_path / "bag", replay(OLD))
    full = pytest.raises(InputError, match="Cannot go on writing")
    with full, room_for(room), new_bag(bag, overwrite=True) as writer:
        record(writer, replay(NEW))
    made_up.assert_same(load_recording(bag), OLD)
    assert names(tmp_path) == ["bag", *kept]
    for name in kept:
        saved = load_recording(tmp_path / name)
        made_up.assert_same(saved, NEW[: len(saved)], made_up.CHANNELS)


def test_a_bag_that_appears_meanwhile_costs_neither_recording(tmp_path):
    with pytest.raises(InputError, match="exists"), new_bag(tmp_path / "bag") as writer:
        record(writer, replay(NEW))
        write_bag(tmp_path / "bag", replay(OLD))
    made_up.assert_same(load_recording(tmp_path / "bag"), OLD)
    made_up.assert_same(load_recording(tmp_path / "bag.aside"), NEW)


def test_readers_take_the_newest_recording_and_name_the_other(tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", replay(OLD))
    os.utime(next(bag.glob("*.mcap")), (0, 0))
    draft = unfinished(bag, NEW)
    made_up.assert_same(load_recording(bag), NEW)
    assert "older one" in caplog.text
    assert find_recordings([tmp_path]) == [draft]

    os.utime(draft / "bag_0.mcap", (1, 1))
    with new_bag(bag, overwrite=True) as writer:
        record(writer, replay(OLD[:20]))
    assert len(load_recording(bag)) == 20
    assert f"not the unfinished recording {draft}" in caplog.text
    made_up.assert_same(load_recording(draft), NEW)


def test_a_recorder_killed_before_its_first_frame_hides_nothing(tmp_path):
    bag = write_bag(tmp_path / "bag", replay(OLD))
    with BagWriter(tmp_path / "live/bag") as writer:
        shutil.copytree(writer.draft, tmp_path / writer.draft.name)
    made_up.assert_same(load_recording(bag), OLD)
    assert find_recordings([tmp_path]) == [bag]


def test_what_the_first_release_left_in_hidden_folders_is_found(tmp_path):
    write_bag(tmp_path / ".bag.partial-a1/bag", replay(NEW))
    made_up.assert_same(load_recording(tmp_path / "bag"), NEW)
    folder = tmp_path / "lift/300g/train"
    write_bag(folder / ".001.csv.partial-b2/.bag.partial-c3/bag", replay(NEW))
    assert rerun_record(tmp_path) == 0
    made_up.assert_same(load_recording(folder / "001.csv"), NEW)


def test_a_take_that_cannot_be_converted_waits_for_the_next_record(tmp_path):
    path = tmp_path / "lift/300g/train/001.csv"
    draft = unfinished(path, NEW)
    with pytest.raises(InputError, match=f"recorded is in {draft}"), room_for(1000):
        save_take(draft, path, None, labelled=True, overwrite=False)
    with pytest.raises(InputError, match="holds no"):
        find_recordings([tmp_path])  # Nothing trains on a take that was not judged.
    assert rerun_record(tmp_path) == 0
    assert names(path.parent) == ["001.csv"]
    made_up.assert_same(load_recording(path), NEW)


def with_cell(channel, usual, value, joint=2):
    values = np.full(NEW.position.shape, usual)
    values[100, joint] = value
    return replace(NEW, **{channel: values})


@pytest.mark.parametrize(
    ("take", "cause"),
    [
        (with_cell("torque_enabled", True, False), "elbow_flex was limp at 1.6 s"),
        (with_cell("faults", 0, Fault.RESET), "elbow_flex restarted"),
        (with_cell("faults", 0, Fault.TEMPERATURE), r"elbow_flex reported a fault \(temperature"),
        (with_cell("faults", 0, Fault.OVERLOAD), r"elbow_flex reported a fault \(overload"),
        (NEW[np.r_[:50, 150:200]], "stopped answering at 0.8 s"),
    ],
)
def test_a_take_with_a_servo_in_trouble_becomes_no_nad_file(tmp_path, take, cause):
    path = tmp_path / "001.csv"
    with pytest.raises(BadTake, match=cause), new_take(path, take.arm, overwrite=False) as writer:
        record(writer, replay(take))
    assert names(tmp_path) == ["001.csv.aside"]
    assert len(load_recording(tmp_path / "001.csv.aside")) == len(take)


def test_a_firm_grip_does_not_spoil_a_take(tmp_path):
    take, path = with_cell("faults", 0, Fault.OVERLOAD, NEW.arm.gripper), tmp_path / "001.csv"
    with new_take(path, take.arm, overwrite=False) as writer:
        record(writer, replay(take))
    assert names(tmp_path) == ["001.csv"]
