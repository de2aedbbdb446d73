"""Calibration files and registers to URDF angles."""

import json
import math
import shutil

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import calibrate, file_scale
from neural_actuator_ros.hardware.calibration_files import locate, read_calibration_file

SO101 = load_arm_type("so101")
FACTORY = [{"homing_offset": 0, "min_position": 0, "max_position": 4095}] * 6
DOCUMENT = {
    name: {
        "id": i + 1,
        "drive_mode": 0,
        "homing_offset": 99 * i - 200,
        "range_min": 900 + i,
        "range_max": 3300,
    }
    for i, name in enumerate(SO101.joint_names)
}
LEGACY = {
    "motor_names": SO101.joint_names,
    "calib_mode": ["DEGREE"] * 6,
    **dict.fromkeys(("drive_mode", "homing_offset", "start_pos", "end_pos"), (0,) * 6),
}


def registers(document):
    keys = {
        "homing_offset": "homing_offset",
        "min_position": "range_min",
        "max_position": "range_max",
    }
    return [
        {key: document[name][field] for key, field in keys.items()} for name in SO101.joint_names
    ]


def write(path, document=DOCUMENT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def test_real_current_files_give_lerobots_degrees_and_name_the_urdf(shared):
    paths = sorted((shared / "data" / "calibrations").glob("*/*/*/*.json"))
    assert len(paths) >= 8
    for path in paths:
        document = json.loads(path.read_text())
        found = calibrate(SO101, registers(document), str(path))
        assert not found.findings and "current format" in found.source
        assert "so101.urdf" in found.source
        for name, scale in zip(SO101.joint_names[:5], found.scales, strict=False):
            middle = (document[name]["range_min"] + document[name]["range_max"]) / 2
            degrees = (2900 - middle) * 360 / 4095
            assert math.degrees(scale.angle(2900)) == pytest.approx(degrees, abs=0.03)


def test_real_legacy_files_are_moved_to_the_urdfs_zero(shared):
    paths = sorted((shared / "data" / "calibrations").glob("*/*/main_*.json"))
    assert len(paths) >= 6
    for path in paths:
        document = json.loads(path.read_text())
        found = calibrate(SO101, FACTORY, str(path))
        assert not found.findings and "legacy format" in found.source
        signs = 1 - 2 * np.array(document["drive_mode"])
        old = (signs * 1500 + document["homing_offset"]) * 180 / 2048
        new = [old[0], 90 - old[1], old[2] - 90, old[3], signs[4] * old[4]]
        ours = np.degrees([scale.angle(1500) for scale in found.scales[:5]])
        np.testing.assert_allclose((ours - new + 180) % 360, 180)
        assert found.scales[5].angle(document["start_pos"][5]) == pytest.approx(SO101.lower[5])


def test_a_legacy_arm_is_found_and_never_driven_across_its_encoder_seam(
    shared, make_bench, make_rig, tmp_path
):
    path = tmp_path / ".cache" / "calibration" / "so101" / "main_follower.json"
    path.parent.mkdir(parents=True)
    shutil.copy(shared / "data" / "calibrations" / "Mineru98" / "so101" / path.name, path)
    pose = np.array([0.0, 0.9, -1.0, 0.0, 0.0, 0.6])
    rig = make_rig(make_bench(calibration=read_calibration_file(path, SO101), position=pose))
    np.testing.assert_allclose(rig.frames[0].goal, pose, atol=0.002)
    rig.command(shoulder_lift=1.7)
    rig.run(1.0)
    assert 4000 < rig.bench.registers("goal")[1] < 4095


def test_the_gripper_is_anchored_at_its_closed_end_and_joints_take_offsets(make_bench, make_rig):
    closed = SO101.home
    closed[5] = SO101.lower[5]
    bench = make_bench(position=closed)
    assert bench.registers("position")[5] == pytest.approx(
        bench.registers("min_position")[5], abs=1
    )
    rig = make_rig(bench, offsets={"shoulder_pan": 0.1})
    np.testing.assert_allclose(rig.frame.position[[0, 5]], [0.1, -0.1745], atol=0.002)
    rig.command(shoulder_pan=0.2)
    rig.run(0.3)
    assert rig.simulator.goal[0] == pytest.approx(0.1, abs=0.002)


def test_a_reversed_gripper_closes_at_the_top_of_its_range(tmp_path):
    document = DOCUMENT | {"gripper": DOCUMENT["gripper"] | {"drive_mode": 1}}
    entry = read_calibration_file(write(tmp_path / "a.json", document), SO101).joints["gripper"]
    scale = file_scale(SO101, 5, entry)
    assert scale.angle(3300) == pytest.approx(SO101.lower[5]) and scale.angle(3000) > 0


def test_a_dynamixels_drive_mode_is_read(make_bench, make_rig):
    bench = make_bench("omx")
    for index in (3, 4):
        bench.servos[index]["drive_mode"] ^= 1
    bench.advance(0.01)
    rig = make_rig(bench)
    assert bench.registers("position")[3] < 2048
    rig.command(joint4=1.0)
    rig.run(0.6)
    np.testing.assert_allclose(rig.frame.position, rig.simulator.position, atol=0.002)
    assert rig.frame.position[3] == pytest.approx(1.0, abs=0.05)


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("HF_LEROBOT_CALIBRATION", "robots/so_follower"),
        ("HF_LEROBOT_HOME", "calibration/robots/so101_follower"),
        ("HF_HOME", "lerobot/calibration/teleoperators/so_leader"),
        ("HOME", ".cache/huggingface/lerobot/calibration/robots/so_follower"),
    ],
)
def test_the_file_that_fits_is_found_in_the_usual_folders(variable, below, tmp_path, monkeypatch):
    for name in ("HF_LEROBOT_CALIBRATION", "HF_LEROBOT_HOME", "HF_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    other = {name: entry | {"homing_offset": 5} for name, entry in DOCUMENT.items()}
    write(tmp_path / below / "another.json", other)
    write(tmp_path / below / "broken.json", [])
    mine = write(tmp_path / below / "mine.json")
    assert str(mine) in calibrate(SO101, registers(DOCUMENT)).source
    assert locate("mine", leader=False) == mine
    with pytest.raises(InputError, match="another, broken, mine"):
        locate("yours", leader=False)


def test_a_mismatch_is_reported_and_the_servos_own_values_win(make_rig, tmp_path):
    rig = make_rig(calibration=str(write(tmp_path / "other.json")))
    status = rig.status("elbow_flex")
    assert status.level == Level.WARN and "homing_offset is -200 in the file" in status.message
    np.testing.assert_allclose(rig.frame.position, rig.simulator.position, atol=0.002)


def test_servos_as_delivered_are_called_uncalibrated():
    assert "Not calibrated" in calibrate(SO101, FACTORY).findings["elbow_flex"][0].text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("7", "is no calibration"),
        ("{}", "lacks `shoulder_pan`"),
        (json.dumps(DOCUMENT).replace("3300", "NaN"), "range_max` is nan"),
        (json.dumps(DOCUMENT).replace("3300", "100"), "range_max must lie above"),
        (json.dumps(DOCUMENT).replace('"id": 2', '"id": 9'), "ID 9"),
        (json.dumps(DOCUMENT).replace('mode": 0', 'mode": 2'), "drive_mode` is 2"),
        (json.dumps(LEGACY | {"drive_mode": [None] * 6}), "drive_mode.0.` is None"),
        (json.dumps(LEGACY | {"calib_mode": ["linear"] * 6}), "calib_mode.0.` is 'linear'"),
        ('{"motor_names": ["shoulder_pan"], "homing_offset": []}', "lacks `drive_mode`"),
    ],
)
def test_a_bad_file_is_explained(text, cause, tmp_path):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        calibrate(SO101, FACTORY, "bad.json")


def test_a_missing_file_or_a_bad_offset_is_explained():
    with pytest.raises(InputError, match="no calibration file at"):
        calibrate(SO101, FACTORY, "missing.json")
    for offsets in ({"knee": 0.1}, {"gripper": math.nan}):
        with pytest.raises(InputError, match="Cannot offset"):
            calibrate(SO101, FACTORY, offsets=offsets)
