import subprocess
import sys
from dataclasses import replace

import made_up
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings import screening
from neural_actuator_ros.recordings.load import find_recordings, iter_recording, load_recording
from neural_actuator_ros.recordings.nad import csv_table
from neural_actuator_ros.recordings.nad.columns import encode, nad_columns
from neural_actuator_ros.recordings.nad.file import write_nad

ROBOTS = st.sampled_from(["so101", "so100", "omx", "franka"])
SEEDED = settings(derandomize=True, deadline=None, max_examples=25, database=None)


def test_real_files_come_back_byte_for_byte(shared, tmp_path, caplog):
    paths = find_recordings([shared / "data/nad"])
    assert len(paths) == 10
    for path in paths:
        write_nad(made_up.read(path), tmp_path / "copy.csv", overwrite=True)
        assert (tmp_path / "copy.csv").read_bytes() == path.read_bytes()
    assert not caplog.text


def test_real_files_come_back_from_si_alone(shared):
    for path in find_recordings([shared / "data/nad"]):
        trajectory = made_up.read(path)
        for name, values in encode(replace(trajectory, columns={})).items():
            tolerance = 0.01 if "aperture" in name else 0
            np.testing.assert_allclose(values, trajectory.columns[name], 0, tolerance, err_msg=name)


def test_so101_units_and_signs(shared):
    trajectory = made_up.read(shared / "data/nad/so101/pick_and_place/500g/train/001.csv")
    row = trajectory[399:400]
    assert row.duty[0, 1] == pytest.approx(-0.308)
    assert row.goal[0, 1] < row.position[0, 1]
    assert row.velocity[0, 0] == pytest.approx(-100 * 2 * np.pi / 4096)
    assert row.voltage[0, 0] == pytest.approx(12.3)
    assert row.current[0, 1] == pytest.approx(52 * 0.0065)
    opening = np.degrees(0.2887) / 100
    assert row.position[0, 5] == pytest.approx(-0.174533 + opening * 1463 * 2 * np.pi / 4096)
    np.testing.assert_array_equal(row.force[0], [np.nan, np.nan, -4.9])


def test_omx_units_and_signs(shared):
    row = made_up.read(shared / "data/nad/force_sensor/force_y_plus/train/001.csv")[399:400]
    assert row.arm.name == "omx"
    assert row.duty[0, 0] == pytest.approx(-225 / 885)
    assert row.current[0, 0] == pytest.approx(-0.65098)
    assert (row.voltage[0, 0], row.position[0, 4]) == (12.7, -1.152024)


def test_sage_has_no_load(shared, tmp_path):
    trajectory = load_recording(shared / "data/sage/figure_eight.parquet")
    assert trajectory.arm.name == "so101"
    assert trajectory.duty is trajectory.voltage is trajectory.force is None
    write_nad(trajectory, tmp_path / "sage.csv")
    made_up.assert_same(made_up.read(tmp_path / "sage.csv"), trajectory, made_up.CHANNELS)


def test_franka_header():
    def each(*names):
        return [f"{name}{joint}" for name in names for joint in range(1, 8)]

    middle = each("vel", "vel_d", "tau_d", "tau", "tau_ext", "cmd_pos", "motor_pos", "motor_vel")
    axes = [f"{name}_{axis}" for name in ("force", "torque_ext") for axis in "xyz"]
    header = ["timestamp", *each("pos"), "gripper_width", *middle, *axes, "lifting"]
    trajectory = made_up.trajectory("franka")
    assert list(encode(trajectory)) == header and len(header) == 72
    assert (trajectory.effort[:, 2] == trajectory.columns["tau3"]).all()
    assert (trajectory.goal[:, 6] == trajectory.columns["cmd_pos7"]).all()


@SEEDED
@given(ROBOTS, st.integers(0, 2**32), st.sampled_from([".csv", ".parquet"]))
def test_seventeen_digits_survive(tmp_path_factory, robot, seed, suffix):
    folder, columns = tmp_path_factory.mktemp("nad"), made_up.table(robot, 12, seed, None)
    (folder / "in.csv").write_text(made_up.text(columns))
    write_nad(made_up.read(folder / "in.csv"), folder / f"out{suffix}")
    again = made_up.read(folder / f"out{suffix}")
    assert again.arm.name == robot
    np.testing.assert_equal(dict(again.columns), columns)


@SEEDED
@given(st.sampled_from(["so101", "omx"]), st.integers(0, 2**32))
def test_registers_and_short_decimals_survive_si(robot, seed):
    trajectory = made_up.trajectory(robot, 200, seed)
    for name, values in encode(replace(trajectory, columns={})).items():
        if "aperture" not in name and "force_gripper" not in name:
            np.testing.assert_array_equal(values, trajectory.columns[name], name)


def test_a_changed_channel_wins_over_the_raw_column():
    trajectory = made_up.trajectory("omx")
    position = np.zeros_like(trajectory.position)
    table = encode(replace(trajectory, position=position, force=None, duty=None))
    assert (table["pos1"] == 0).all() and (table["force_z"] == -999).all()
    assert table["aperture"] == pytest.approx(1000 * trajectory.arm.to_urdf(position)[:, 4])
    assert np.isnan(table["pwm1"]).all()


def test_a_load_of_minus_999_is_a_reading(tmp_path):
    columns = made_up.table()
    columns["load2"][3] = -999
    (tmp_path / "a.csv").write_text(made_up.text(columns))
    assert load_recording(tmp_path / "a.csv").duty[3, 1] == pytest.approx(0.999)


@pytest.mark.parametrize(("robot", "joints"), [("omx", 5), ("so101", 6), ("franka", 7)])
def test_positions_only_files(tmp_path, robot, joints):
    columns = {"timestamp": np.arange(3) * 0.02}
    columns |= {f"{p}{j + 1}": np.full(3, 0.1) for p in ("pos", "goal_pos") for j in range(joints)}
    (tmp_path / "a.csv").write_text(made_up.text(columns))
    trajectory = load_recording(tmp_path / "a.csv")
    assert (trajectory.arm.name, trajectory.goal.shape) == (robot, (3, joints))
    assert trajectory.velocity is trajectory.duty is trajectory.force is None


def test_labels_can_be_left_unread(tmp_path):
    (tmp_path / "a.csv").write_text(made_up.text(made_up.table()).replace("-999,-999,", "a,b,"))
    trajectory = load_recording(tmp_path / "a.csv", labels=False)
    assert trajectory.force is None and "force_z" not in trajectory.columns


def test_chunks_add_up_to_the_file_and_the_limit_is_stated(tmp_path, monkeypatch):
    expected = made_up.trajectory(rows=300)
    write_nad(expected, tmp_path / "a.csv")
    monkeypatch.setattr(csv_table, "_BLOCK_ROWS", 20)
    chunks = list(iter_recording(tmp_path / "a.csv"))
    assert max(map(len, chunks)) < 30
    made_up.assert_same(screening.concatenate(chunks), expected)
    monkeypatch.setattr(screening, "MAX_FRAMES", 100)
    with pytest.raises(InputError, match="over 100 frames"):
        load_recording(tmp_path / "a.csv")


def test_writing_is_all_or_nothing(tmp_path):
    def failing():
        yield made_up.trajectory()
        raise InputError("halfway")

    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        write_nad(made_up.trajectory(), tmp_path / "a.csv")
    with pytest.raises(InputError, match="halfway"):
        write_nad(failing(), tmp_path / "a.csv", overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def own_arm(tmp_path, nad):
    so101 = load_arm_type("so101")
    document = yaml.safe_load(so101.path.read_text())
    document |= {"name": "mine", "urdf": str(so101.urdf), "nad": nad}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(document))
    return load_arm_type(tmp_path / "mine.yaml")


def test_an_arm_without_a_layout_gets_si_columns(tmp_path):
    arm = own_arm(tmp_path, {})
    expected = replace(made_up.trajectory(), arm=arm, columns={})
    write_nad(expected, tmp_path / "a.csv")
    found = made_up.read(tmp_path / "a.csv", arm)
    made_up.assert_same(found, expected)
    assert (found.columns["duty2"] == expected.duty[:, 1]).all()


@pytest.mark.parametrize(
    "entry",
    [{"each": "x", "channel": "heat"}, {"each": "x", "scale": 0}, {"each": "x", "scal": 2}, "x"],
)
def test_a_bad_layout_names_its_file(tmp_path, entry):
    arm = own_arm(tmp_path, {"columns": [{"each": "pos", "channel": "position"}, entry]})
    with pytest.raises(InputError, match=r"mine\.yaml.*`nad\.columns\[1\]"):
        nad_columns(arm)


def test_find_recordings(tmp_path):
    names = ["a/train/2.csv", "a/train/1.CSV", "a/x.parquet", "a/notes.txt", "a/.hidden/3.csv"]
    names += ["bag/metadata.yaml", "bag/bag_0.mcap", "bag/bag.csv", "loose/p.mcap", "loose/q.db3"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = find_recordings([tmp_path, tmp_path / "a/x.parquet"])
    expected = "a/train/1.CSV a/train/2.csv a/x.parquet bag loose/p.mcap loose/q.db3"
    assert " ".join(str(path.relative_to(tmp_path)) for path in found) == expected
    (tmp_path / "none").mkdir()
    with pytest.raises(InputError, match="holds no CSV"):
        find_recordings([tmp_path / "none"])


def test_reading_csv_stays_light(tmp_path):
    write_nad(made_up.trajectory(), tmp_path / "a.csv")
    script = (
        "import sys; from neural_actuator_ros.recordings.load import load_recording as load;"
        "load(sys.argv[1]); assert not {'mujoco', 'rosbags'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.csv"], check=True)
