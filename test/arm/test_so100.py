"""The SO-100, which shares its servos and its joints' names with the SO-101."""

import json
from dataclasses import replace

import numpy as np
import pytest
from arm_rig import Bench
from packing import pack_recordings

from neural_actuator_ros import LeRobotEstimator
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.store import choose_profile, store_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.hardware.calibration import file_identity, file_scale
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.lerobot.label import Options, label_dataset
from neural_actuator_ros.loop.paced import PacedArm
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.lerobot.units import make_units
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

SO100, SO101 = load_arm_type("so100"), load_arm_type("so101")


@pytest.fixture(scope="module")
def take():
    return record(make_scenario("free", SO100), Simulator(SO100), period=1 / 30)[:150]


def calibration(folder):
    entries = {
        name: {"id": n + 1, "drive_mode": 0, "homing_offset": 101 * n - 333}
        | {"range_min": 2000 if name == "gripper" else 850, "range_max": 3250}
        for n, name in enumerate(SO100.joint_names)
    }
    folder.mkdir(exist_ok=True)
    (folder / "mine.json").write_text(json.dumps(entries))
    return folder / "mine.json"


def identify_as_so100(path):
    identity = file_identity(SO100, read_calibration_file(path, SO100))
    store_profile(replace(load_profile(SO100), identity=identity, identified=True))


def dataset(root, take, robot_type):
    pack_recordings(root, [take])
    info = root / "meta/info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"robot_type": robot_type}))
    return root


@pytest.mark.parametrize(
    ("pose", "tool", "gravity"),
    [
        ([0] * 6, [0.39051, 0, 0.28954], [0, -0.55258, -0.466, -0.1221, -0.00034, 0.00591]),
        (
            [0.7, -0.9, 0.6, 1.1, -2, 1],
            [0.21539, -0.13396, 0.193],
            [0, -0.09817, -0.41633, -0.10541, 0.00315, 0.00125],
        ),
    ],
)
def test_it_is_the_makers_model(pose, tool, gravity):
    """The figures are MuJoCo's for the maker's URDF, at the angles of docs/arms.md."""
    links = RigidBody(SO100).at(np.array(pose, dtype=float))
    assert links.tool_position == pytest.approx(tool, abs=2e-5)
    assert links.torque == pytest.approx(gravity, abs=2e-5)


def test_the_legacy_zero_is_the_arm_stretched_out(tmp_path):
    legacy = {"motor_names": SO100.joint_names, "calib_mode": ["DEGREE"] * 5 + ["LINEAR"]}
    legacy |= {"drive_mode": [0, 1, 0, 0, 1, 0], "homing_offset": [-2000, 2000] + [-2000] * 4}
    legacy |= {"start_pos": [2000] * 6, "end_pos": [3400] * 6}
    legacy["homing_offset"][4] = 2000
    (tmp_path / "main.json").write_text(json.dumps(legacy))
    joints = read_calibration_file(tmp_path / "main.json", SO100).joints.values()
    from_bus = [file_scale(SO100, n, joint).angle(2000) for n, joint in enumerate(joints)]
    from_dataset = make_units(SO100, "legacy").position(np.zeros(6))
    assert from_bus == pytest.approx(from_dataset, abs=0.002)
    assert RigidBody(SO100).at(from_dataset).tool_position[2] == pytest.approx(0.0883, abs=1e-3)


def test_its_recordings_carry_their_type(take, tmp_path):
    write_nad(take, tmp_path / "so100.csv")
    write_nad(replace(take, arm=SO101), tmp_path / "so101.csv")
    assert [load_recording(tmp_path / f"so10{n}.csv").arm for n in "01"] == [SO100, SO101]


@pytest.mark.parametrize(
    ("kind", "arm"),
    [("so100", SO100), ("bi_so100_follower", SO100), ("so101", SO101), ("so_follower", SO101)],
)
def test_a_dataset_names_its_arm(take, tmp_path, kind, arm):
    assert load_recording(dataset(tmp_path / "set", take, kind)).arm is arm


@pytest.mark.parametrize("told_by", ["flag", "folder", "identify"])
def test_a_dataset_of_either_arm_is_labelled_as_told(take, tmp_path, told_by):
    path = calibration(tmp_path / ("so100_follower" if told_by == "folder" else "so_follower"))
    if told_by == "identify":
        identify_as_so100(path)
    options = Options(calibration=[str(path)], robot="so100" if told_by == "flag" else None)
    counts = label_dataset(dataset(tmp_path / "set", take, "so_follower"), tmp_path / "a", options)
    assert counts == [0, len(take), 0, 0]
    label_dataset(tmp_path / "a", tmp_path / "again", Options())
    assert load_recording(tmp_path / "again").arm is SO100


def test_a_copy_that_took_it_for_an_so101_still_opens(take, tmp_path):
    root = dataset(tmp_path / "set", take, "so100_follower")
    label_dataset(root, tmp_path / "copy", Options(robot="so101"))
    assert load_recording(tmp_path / "copy").arm is SO101
    assert not LeRobotEstimator(tmp_path / "copy").problem


def test_an_identified_so100_is_known_again(tmp_path, capsys):
    identify_as_so100(path := calibration(tmp_path))
    file = read_calibration_file(path, SO101)
    (finding,) = choose_profile(SO101, file_identity(SO101, file)).findings
    assert "--robot so100" in finding.text
    bench = Bench(tmp_path / "tty", "so100", calibration=file)
    main(["doctor", "--port", bench.port])
    assert "--robot so100" in capsys.readouterr().out
    arm = PacedArm(bench.port, path, {}, timeout=5.0)
    arm.connect(watched=False)
    try:
        assert arm._estimation.choice.path.parent.name == file_identity(SO100, file)
    finally:
        arm.close(bench.advance)
        bench.close()
