"""A profile belongs to one arm: its identity, the store, and the commands that look there."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros.arm import store
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.identity import Stored, arm_identity, identity_in
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.hardware.calibration import file_identity
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.recorder import Recorder
from neural_actuator_ros.recordings.bags.writer import new_bag
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
SERVOS = [Stored(offset, 900, 3100) for offset in (-273, 388, 496, 179, 1140, 431)]
MINE, OTHER = arm_identity(ARM, SERVOS), arm_identity(ARM, SERVOS[::-1])


def run(*arguments):
    return main([str(argument) for argument in arguments])


def heavy(identity):
    return replace(load_profile(ARM), identified=True, identity=identity, mass_scale=2.0)


def write_bag(recording, path, identity):
    with new_bag(path) as bag:
        recorder = Recorder(bag, ARM, "", ArmDescription("serial", identity=identity), 0.016)
        for sequence, frame in enumerate(recording.frames()):
            recorder.write(Cycle(sequence, frame), 10**18, {})
    return path


@pytest.fixture(scope="module")
def free():
    return record(make_scenario("free", ARM), Simulator(ARM), duration=15)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "offsets", [[0] * 6, [85] * 6, [85, 0, 85, 0, 0, 0], [0, 1024, -1024, 512, 0, 0]]
)
def test_servos_that_any_arm_might_have_give_no_identity(offsets):
    assert arm_identity(ARM, [Stored(offset, 600, 3400) for offset in offsets]) == ""


def test_an_identity_lasts_and_follows_the_calibration():
    assert MINE == "so101-bdd17c40e5cb", "stored profiles are found by this"
    assert arm_identity(ARM, SERVOS, {"wrist_roll": 0.0}) == MINE
    others = {
        arm_identity(ARM, SERVOS, {"wrist_roll": 0.1}),
        arm_identity(ARM, [Stored(-273, 901, 3100), *SERVOS[1:]]),
        arm_identity(load_arm_type("omx"), SERVOS),
    }
    assert len(others - {MINE, ""}) == 3
    assert identity_in(ARM, "a file; arm ../../elsewhere") == ""


def test_real_calibrations_tell_their_arms_apart(shared):
    files = [read_calibration_file(p, ARM) for p in shared.glob("data/calibrations/*/**/*.json")]
    assert not any(file_identity(ARM, file) for file in files if file.legacy)
    found = [file_identity(ARM, file) for file in files if not file.legacy]
    assert len(set(found) - {""}) == len(found) > 5


@pytest.mark.parametrize("command", ["estimate", "simulate", "health"])
def test_a_command_finds_the_profile_of_a_recordings_arm(free, tmp_path, command, capsys, caplog):
    def result(recording, *options):
        caplog.clear()
        out = [] if command == "health" else ["--out", "out.csv", "--force"]
        assert run(command, recording, *out, *options) == 0
        printed = capsys.readouterr().out.partition("\n")[2]
        return (tmp_path / "out.csv").read_text() if out else printed

    mine, other = (write_bag(free[:300], tmp_path / name, name) for name in (MINE, OTHER))
    usual = result(mine)
    assert f"none is stored for the arm {MINE}" in caplog.text
    store.store_profile(heavy(MINE))
    own = result(mine)
    assert own != usual and f"Using the profile {store.profile_path(MINE)}" in caplog.text
    assert result(other) == result(mine, "--profile", "default") == usual
    assert result(other, "--profile", store.profile_path(MINE)) == own
    assert "profile of another arm" in caplog.text
    save_profile(heavy(""), tmp_path / "unknown.yaml")
    assert result(other, "--profile", "unknown.yaml") == own and "another arm" not in caplog.text


def test_a_nad_file_is_known_by_its_contents(free, tmp_path):
    assert run("bag-to-csv", write_bag(free, tmp_path / "bag", MINE), "--out", "take.csv") == 0
    shutil.copy("take.csv", "copy.csv")
    write_nad(free[5:], "take.csv", overwrite=True)
    assert load_recording("copy.csv").positions_only().identity == MINE
    assert load_recording("take.csv").identity == ""


def test_a_replay_keeps_the_identity(free, tmp_path, caplog):
    store.store_profile(heavy(MINE))
    bag = write_bag(free[:30], tmp_path / "bag", MINE)
    assert run("up", "--no-ros", "--file", bag, "--record", "again") == 0
    assert str(store.profile_path(MINE)) in caplog.text
    assert load_recording("again").identity == MINE


def test_identify_stores_a_profile_and_keeps_the_earlier_ones(free, tmp_path, capsys):
    bag, path = write_bag(free, tmp_path / "bag", MINE), store.profile_path(MINE)
    store.store_profile(heavy(MINE))
    first = path.read_text()
    assert run("identify", bag, "--out", "only.yaml") == 0
    assert path.read_text() == first and load_profile(ARM, "only.yaml").identity == MINE
    assert run("identify", bag) == 0
    second = path.read_text()
    assert load_profile(ARM, path).mass_scale == load_profile(ARM, "only.yaml").mass_scale < 1.5
    assert f"{path}.previous" in capsys.readouterr().out
    store.store_profile(heavy(MINE))
    kept = [file.read_text() for file in sorted(path.parent.glob("*.previous*"))]
    assert kept == [first, second]


def test_identify_writes_a_file_for_an_unknown_arm(free, tmp_path, config_folder):
    assert run("identify", write_bag(free, tmp_path / "bag", "")) == 0
    assert load_profile(ARM, "my_arm.yaml").identified and not any(config_folder.iterdir())


def test_identify_refuses_bags_of_two_arms(free, tmp_path, capsys):
    assert run("identify", *(write_bag(free, tmp_path / n, n) for n in (MINE, OTHER))) == 1
    assert "two arms" in capsys.readouterr().err


def test_a_dead_joint_is_named_and_its_fit_replaces_no_profile(tmp_path, capsys):
    simulator = Simulator(ARM)
    simulator.model.jnt_range[4] = simulator.position[4] + np.array([-0.002, 0.002])
    dead = record(make_scenario("free", ARM), simulator, duration=15)
    store.store_profile(heavy(MINE))
    assert run("identify", write_bag(dead, tmp_path / "bag", MINE)) == 0
    report = capsys.readouterr().out
    assert "Left out of the force estimate: wrist_roll." in report and "is good" not in report
    assert load_profile(ARM, store.profile_path(MINE)).mass_scale == 2.0
    assert load_profile(ARM, f"{store.profile_path(MINE)}.doubtful").left_out == ("wrist_roll",)


def test_a_flipped_load_sign_is_refused(free, capsys):
    write_nad(replace(free, duty=-free.duty), "flipped.csv")
    assert run("identify", "flipped.csv") == 1
    said = capsys.readouterr()
    assert "sign" in said.err and "is good" not in said.out


def test_a_wrong_p_gain_is_doubted(capsys):
    simulator = Simulator(ARM)
    simulator.p_gain = np.full(6, 32.0)
    stiff = record(make_scenario("free", ARM), simulator, duration=15)
    write_nad(stiff.positions_only(), "stiff.csv")
    assert run("identify", "stiff.csv") == 0
    report = capsys.readouterr().out
    assert "P gain" in report and "is good" not in report
