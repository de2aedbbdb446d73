"""`up`, `record` and `sweep` on the emulator, in processes that cannot import rclpy."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from neural_actuator_ros import Arm, MotionRefused
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.status import Code
from neural_actuator_ros.arm.store import profile_path, store_profile
from neural_actuator_ros.hardware.examination import examine
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.estimator import estimate_trajectory

pty = pytest.importorskip(
    "pty", exc_type=ImportError, reason="the emulator needs a pseudo-terminal"
)

WITHOUT_ROS = (
    "import sys; sys.modules['rclpy'] = None; "
    "from neural_actuator_ros.cli.main import main; sys.exit(main())"
)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Command:
    def __init__(self, log, arguments, **streams):
        self._log = log
        with log.open("w") as output:
            streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output} | streams
            command = [sys.executable, "-c", WITHOUT_ROS, *map(str, arguments)]
            self.process = subprocess.Popen(command, start_new_session=True, **streams)

    @property
    def output(self):
        return self._log.read_text()

    def says(self, text):
        until(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output

    def type(self, keys):
        self.process.stdin.write(keys.encode())
        self.process.stdin.flush()

    def ends(self, status):
        assert self.process.wait(120) == status, self.output


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path / "no_calibrations"))
    monkeypatch.setenv("_NEURAL_ACTUATOR_SOURCED", "1")  # Or a checkout would look for its ROS.
    commands = []

    def start(*arguments, **streams):
        commands.append(Command(tmp_path / f"output{len(commands)}.txt", arguments, **streams))
        return commands[-1]

    yield start
    for command in commands:
        command.process.kill()
        command.process.communicate()


@pytest.fixture
def emulator(cli, tmp_path):
    emulator = cli("emulate", "--link", tmp_path / "arm")
    emulator.says("Emulating")
    emulator.port = tmp_path / "arm"
    return emulator


def test_up_records_the_nodes_topics_and_a_key_enables_the_arm(cli, emulator, tmp_path):
    keys, terminal = pty.openpty()
    bag = tmp_path / "bag"
    up = cli("up", "--port", emulator.port, "--record", bag, stdin=terminal, stderr=terminal)
    up.says("force")
    screen = bytearray()
    os.set_blocking(keys, False)

    def shows(text):
        try:
            screen.extend(os.read(keys, 4096))
        except BlockingIOError:
            return text in b" ".join(screen.split())
        return False

    emulator.type("reset\n")
    until(lambda: shows(b"press e"))
    os.write(keys, b"e")
    until(lambda: shows(b"Torque is switched on"))
    up.process.send_signal(signal.SIGINT)
    up.ends(0)
    with AnyReader([bag]) as reader:
        counts = {c.topic[1:]: c.msgcount for c in reader.connections}
    assert f"{counts['servo_telemetry']} frames, {counts['force_estimate']} estimates" in up.output
    assert set(counts) == {
        *("arm_info", "servo_telemetry", "joint_states", "wrench", "force_estimate", "diagnostics"),
        "contact",
    }
    assert load_recording(bag).p_gain.tolist() == [16] * 6


def test_record_follows_a_leader_once_confirmed(cli, emulator, tmp_path):
    cli("emulate", "--link", tmp_path / "leader", "--leader").says("Emulating")
    counts = ["--train=1", "--validation=0", "--test=0", "--duration=2"]
    ports = ["--port", emulator.port, "--leader-port", tmp_path / "leader"]
    record = cli("record", "--out", tmp_path / "nad", "--task", "wave", *ports, *counts)
    record.type("yes\n\n")
    record.ends(0)
    take = load_recording(tmp_path / "nad/wave/empty/train/001.csv")
    assert np.ptp(take.position, axis=0).max() > 0.1


def test_up_replays_every_row_and_ends(cli, shared, tmp_path):
    old = shared / "released/v1/bag"
    up = cli("up", "--file", old, "--record", tmp_path / "bag")
    up.ends(0)
    before, after = load_recording(old), load_recording(tmp_path / "bag")
    for name in ("time", "position", "goal", "force"):
        np.testing.assert_allclose(getattr(after, name), getattr(before, name), atol=1e-9)


def test_record_labels_a_take_by_keys(cli, emulator, tmp_path):
    counts = ["--train=1", "--validation=0", "--test=0", "--duration=1"]
    place = ["--out", tmp_path / "nad", "--task", "lift", "--port", emulator.port]
    record = cli("record", *place, "--payload", "0.3", *counts)
    record.type(" \n")
    record.ends(0)
    force = load_recording(tmp_path / "nad/lift/300g/train/001.csv").force
    np.testing.assert_allclose(force[:, 2], -2.943)


def test_identify_powers_nothing_unless_confirmed(cli, emulator, tmp_path):
    identify = cli("identify", "--port", emulator.port, "--out", tmp_path / "arm.yaml")
    identify.type("no\n")
    identify.ends(1)
    assert "not confirmed" in identify.output and not list(tmp_path.glob("arm.*"))
    doctor = cli("doctor", "--port", emulator.port)
    doctor.ends(0)
    assert doctor.output.count(" off ") == 6


def test_a_sweep_that_cannot_go_on_keeps_what_it_recorded(cli, emulator, tmp_path):
    sweep = cli("sweep", "--port", emulator.port, "--out", tmp_path / "sweep")
    sweep.type("yes\n")
    until(lambda: any(file.stat().st_size > 50_000 for file in tmp_path.rglob("*_0.mcap")))
    emulator.type("reset\n")
    sweep.ends(1)
    assert "The sweep stopped" in sweep.output and "lost power" in sweep.output
    assert len(load_recording(tmp_path / "sweep")) > 30


def test_a_sweep_refuses_another_arms_calibration(cli, emulator, tmp_path):
    entry = {"drive_mode": 0, "homing_offset": 321, "range_min": 900, "range_max": 3000}
    joints = {
        joint.name: {"id": joint.servo_id, **entry} for joint in load_arm_type("so101").joints
    }
    (file := tmp_path / "other.json").write_text(json.dumps(joints))
    sweep = cli("sweep", "--port", emulator.port, "--calibration", file, "--dry-run")
    sweep.ends(1)
    assert "not safe to move" in sweep.output


def test_up_tells_of_a_pulled_cable_and_blames_nothing_else(cli, emulator):
    up = cli("up", "--port", emulator.port)
    until(lambda: up.output.count("motors OK") > 3)
    emulator.type("unplug 2\n")
    up.says("Reconnecting")
    up.says("A gap of")
    lines = up.output.count("motors")
    until(lambda: up.output.count("motors") > lines + 1)
    up.process.send_signal(signal.SIGINT)
    up.ends(0)
    assert "gripper: No" not in up.output
    assert "of 62.5 Hz" not in up.output.partition("Reconnecting")[2]


def test_ctrl_c_keeps_a_take_aside_and_asks_for_no_other(cli, emulator, tmp_path):
    record = cli("record", "--port", emulator.port, "--out", tmp_path, "--task", "lift")
    record.says("press Enter")
    record.type("\n")
    until(lambda: any(file.stat().st_size > 20_000 for file in tmp_path.rglob("*_0.mcap")))
    record.process.send_signal(signal.SIGINT)
    record.ends(0)
    assert record.output.count("press Enter") == 1
    assert len(load_recording(tmp_path / "lift/empty/train/001.csv.aside")) > 5


def test_offsets_reach_a_program_and_a_command(cli, emulator, tmp_path):
    with Arm("so101", emulator.port) as arm:
        plain = arm.position
    with Arm("so101", emulator.port, offsets={"wrist_roll": 0.3}) as arm:
        np.testing.assert_allclose(arm.position - plain, [0, 0, 0, 0, 0.3, 0], atol=0.05)
    up = ["up", "--port", emulator.port, "--duration", 0.5, "--record", tmp_path / "bag"]
    cli(*up, "--offsets", "wrist_roll=-0.2").ends(0)
    roll = load_recording(tmp_path / "bag").position[-1, 4]
    assert roll - plain[4] == pytest.approx(-0.2, abs=0.05)
    sweep = cli("sweep", "--port", emulator.port, "--dry-run", "--offsets", "knee=0.1")
    sweep.ends(1)
    assert "Cannot offset 'knee'" in sweep.output


def test_a_program_enables_the_arm_after_a_power_cut(emulator):
    with Arm("so101", emulator.port) as arm:
        emulator.type("reset\n")
        until(lambda: any("lost power" in status.message for status in arm.problems))
        with pytest.raises(MotionRefused, match="enable"):
            arm.move({"shoulder_pan": 0.2})
        arm.enable()
        assert arm.move({"shoulder_pan": 0.2}).ok


def test_an_arm_is_opened_with_its_own_profile_and_no_other_arms(cli, emulator, tmp_path):
    so101 = load_arm_type("so101")
    identity = examine(str(emulator.port), [so101]).identity
    store_profile(replace(load_profile(so101), identified=True, identity=identity))
    stored = profile_path(identity)
    (doctor := cli("doctor", "--port", emulator.port)).ends(0)
    assert f"profile: {stored}" in doctor.output
    with Arm("so101", emulator.port) as arm:
        assert arm.profile_path == stored and not arm.estimate.learning
    cli("emulate", "--link", tmp_path / "other", "--low-voltage").says("Emulating")
    with Arm("so101", tmp_path / "other") as arm:
        assert arm.profile_path is None
    with Arm("so101", tmp_path / "other", profile=stored) as arm:
        until(lambda: any(Code.OTHER_ARMS_PROFILE in status.codes for status in arm.problems))


def test_guide_asks_follows_a_hand_and_records_the_arm_repeating_it(cli, emulator, tmp_path):
    unasked = cli("guide", "--port", emulator.port)
    unasked.type("no\n")
    unasked.ends(1)
    bag, take = tmp_path / "bag", tmp_path / "take.csv"
    guide = cli("guide", "--port", emulator.port, "--duration", 4, "--record", bag, "--out", take)
    guide.type("yes\n")
    guide.says("Move the arm")
    emulator.type("hand 0.25 0.1 0.12\n")
    guide.says("Let go")
    emulator.type("hand off\n")
    guide.type("yes\nyes\n")
    guide.ends(0)
    shown, repeated = load_recording(bag), load_recording(take)
    assert shown.position[-1, 0] < -0.25
    np.testing.assert_allclose(repeated.position[[0, -1]], shown.position[[0, -1]], atol=0.12)
    estimates = estimate_trajectory(repeated)
    assert np.nanmean(estimates.in_contact) < 0.1


def test_weigh_asks_grips_and_weighs_and_a_second_run_keeps_the_grip(cli, emulator):
    for arguments, keys, cause in [
        ((), "no\n", "not confirmed"),
        (("--known-mass", 200), "", "kg"),
    ]:
        refused = cli("weigh", "--port", emulator.port, *arguments)
        refused.type(keys)
        refused.ends(1)
        assert cause in refused.output
    emulator.type("object 0.025 0.2\n")
    for arguments in (("--grip", 4), ()):
        weigh = cli("weigh", "--port", emulator.port, "--yes", *arguments)
        weigh.type("yes\nyes\n")
        weigh.ends(0)
        assert abs(int(re.search(r"(-?\d+) ± \d+ g", weigh.output)[1]) - 200) < 40
