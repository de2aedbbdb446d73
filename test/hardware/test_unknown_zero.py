"""Calibrations and supplies that cannot be right: what `doctor` says, and what the driver does."""

import json
from functools import partial

import numpy as np
import pytest
from arm_rig import PATIENT

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware import examination
from neural_actuator_ros.hardware.calibration_files import read_calibration_file

ARM = load_arm_type("so101")
RANGES = [(720, 3380), (850, 3240), (930, 3160), (880, 3210), (0, 4095), (2010, 3470)]
IMPOSSIBLE = {
    "seam": ({1: (3, 4090), 2: (0, 4094)}, "shoulder_lift, elbow_flex", "passed its seam"),
    "new servo": ({5: (0, 4095)}, "gripper", "the servo is new"),
    "hardly moved": ({3: (1900, 2600)}, "wrist_flex", "far shorter"),
    "multi-turn": ({4: (1100, 4900)}, "wrist_roll", "multi-turn readings"),
    "refitted": ({1: (10, 2400), 2: (0, 2200)}, "elbow_flex", "far beyond"),
    "as delivered": (dict.fromkeys(range(6), (0, 4095)), "all joints", "Not calibrated"),
}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(examination, "examine", partial(examination.examine, timeout=PATIENT))


def store(bench, ranges):
    for index, (low, high) in ranges.items():
        bench.servos[index]["min_position"], bench.servos[index]["max_position"] = low, high
    return bench


def doctor(bench, capsys, *options):
    """Return the exit status, the problems other than a busy machine's, and the last line."""
    status = main(["doctor", "--port", bench.port, "--robot", bench.type.name, *options])
    lines = capsys.readouterr().out.strip().splitlines()
    problems = [line for line in lines if line.startswith(("WARN", "ERROR"))]
    return status, [line for line in problems if not line.startswith("WARN bus")], lines[-1]


def write(path, **changes):
    document = {
        name: {"id": i + 1, "drive_mode": 0, "homing_offset": 0, "range_min": a, "range_max": b}
        for i, (name, (a, b)) in enumerate(zip(ARM.joint_names, RANGES, strict=True))
    }
    document["wrist_roll"] |= changes
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_an_unknown_zero_is_told_once_and_never_powered(make_bench, make_rig, capsys, case):
    ranges, joints, cause = IMPOSSIBLE[case]
    bench = store(make_bench(position=np.array([0, -0.3, 1.0, 0.8, 0, 0.6])), ranges)
    status, (problem,), last = doctor(bench, capsys)
    assert status == 1 and problem.startswith(f"ERROR {joints}: ")
    assert cause in problem and "the zero is unknown" in problem
    assert last.startswith("Next: Mend the calibration")

    rig = make_rig(bench)
    assert "the zero is unknown" in rig.command(shoulder_pan=0.2)
    with pytest.raises(InputError, match="the zero is unknown"):
        rig.loop.set_torque(True)
    assert rig.step() and not any(bench.registers("torque"))


def test_a_leader_with_an_unknown_zero_is_not_followed(make_bench, make_rig):
    follower, leader = make_bench(), store(make_bench(leader=True), {1: (3, 4090)})
    with pytest.raises(InputError, match=r"leader .* shoulder_lift: .* zero is unknown"):
        make_rig(follower, leader=leader)
    assert not any(follower.registers("torque"))


def test_an_offset_vouches_for_a_range_that_is_short_on_purpose(make_bench, make_rig, capsys):
    bench = store(make_bench(), {0: (1500, 2500)})
    assert doctor(bench, capsys, "--offsets", "shoulder_pan=-0.07")[:2] == (0, [])
    assert make_rig(bench, offsets={"shoulder_pan": -0.07}).command(shoulder_pan=0.2) == ""


@pytest.mark.parametrize(
    "change", [{"range_max": 4900}, {"range_min": -80}, {"homing_offset": 3000}]
)
def test_a_file_with_multi_turn_readings_names_them(tmp_path, change):
    with pytest.raises(InputError, match=r"wrist_roll has .* multi-turn readings"):
        read_calibration_file(write(tmp_path / "arm.json", **change), ARM)


@pytest.mark.parametrize(
    ("low_voltage", "volts", "start", "remedy"),
    [(True, 12.0, "ERROR", "use 5 V"), (False, 5.0, "WARN", "plug in 12 V")],
)
def test_a_wrong_supply_is_one_problem(make_bench, capsys, low_voltage, volts, start, remedy):
    _, (problem,), last = doctor(make_bench(low_voltage=low_voltage, supply_voltage=volts), capsys)
    assert problem.startswith(f"{start} all joints: Supply is") and remedy in problem
    assert last.startswith("Next: Connect the right power supply")


@pytest.mark.parametrize("options", [{}, {"low_voltage": True}, {"robot": "omx"}])
def test_a_sound_arm_is_sent_on_to_identify(make_bench, capsys, options):
    status, problems, last = doctor(bench := make_bench(**options), capsys)
    assert (status, problems) == (0, []) and f"identify --port {bench.port}" in last


def test_a_gain_at_which_joints_swing_is_told(make_bench, capsys):
    status, (problem,), _ = doctor(make_bench(p_gain=32), capsys)
    assert status == 0 and problem.startswith("WARN all joints: With so high a P gain")
