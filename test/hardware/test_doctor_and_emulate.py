"""The two commands, on pseudo-terminals that the tests make."""

import io
import json
import os
import select
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware import examination, ports
from neural_actuator_ros.hardware.serial_arm import SerialArm
from neural_actuator_ros.simulation.emulator.arm import EmulatedArm
from neural_actuator_ros.simulation.emulator.packets import DynamixelProtocol, FeetechProtocol
from neural_actuator_ros.simulation.emulator.terminal import Terminal


@pytest.fixture(autouse=True)
def plug(tmp_path, monkeypatch):
    """Replace the machine's devices with a tree of our own. Returns a way to add an adapter."""
    adapters = []
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: adapters)
    monkeypatch.setattr(ports, "SYSFS_TTY", tmp_path / "class")
    monkeypatch.setattr(ports, "DEVICES", tmp_path / "dev")
    monkeypatch.setattr(examination, "examine", partial(examination.examine, timeout=0.08))
    (tmp_path / "dev").mkdir()

    def add(name, vendor, product, bench):
        device = str(tmp_path / "dev" / name)
        adapters.append(SimpleNamespace(device=device, vid=int(vendor, 16), pid=int(product, 16)))
        (tmp_path / "dev" / name).symlink_to(bench.port)

    return add


def test_doctor_shows_health_and_only_reads(make_bench, robot, capsys):
    bench = make_bench(robot)
    memories = [bytes(servo.memory) for servo in bench.servos]
    assert main(["doctor", "--port", bench.port, "--robot", robot]) == 0
    report = capsys.readouterr().out
    row = next(line for line in report.splitlines() if line.startswith(bench.type.joint_names[1]))
    expected = (
        ["STS3215", "3.10", "16/0/32"] if robot == "so101" else ["XM430-W350", "48", "800/0/0"]
    )
    assert {*expected, "32", "off", "none"} <= set(row.split())
    assert "rate achieved" in report and "latency timer" in report
    protocol = FeetechProtocol() if robot == "so101" else DynamixelProtocol()
    assert {r.instruction for r in iter(lambda: protocol.take(bench.requests), None)} == {0x82}
    assert [bytes(servo.memory) for servo in bench.servos] == memories


def test_doctor_names_each_trouble_and_fails(make_bench, capsys):
    bench = make_bench(low_voltage=True, supply_voltage=12.0)
    bench.servos[0]["firmware_minor"] = 9
    bench.happen("silence 99 wrist_roll")
    bench.happen("overload gripper")
    assert main(["doctor", "--port", bench.port]) == 1
    report = capsys.readouterr().out
    for words in ("wrist_roll: No answer", "Overload", "use 5 V", "mixed"):
        assert words in report


def test_doctor_finds_servos_with_other_ids(make_bench, monkeypatch):
    monkeypatch.setattr("neural_actuator_ros.hardware.bus.Bus.scan", lambda bus: {9: 777})
    bench = make_bench()
    bench.happen("silence 99")
    with pytest.raises(InputError, match=r"Found ID 9 \(model 777\)"):
        examination.examine(bench.port, [bench.type], timeout=0.002)


def test_doctor_compares_the_calibration(make_bench, tmp_path, capsys):
    bench = make_bench()
    entry = {"drive_mode": 0, "homing_offset": 7, "range_min": 900, "range_max": 3000}
    document = {joint.name: entry | {"id": joint.servo_id} for joint in bench.type.joints}
    (tmp_path / "arm.json").write_text(json.dumps(document))
    main(["doctor", "--port", bench.port, "--calibration", "arm.json"])
    assert capsys.readouterr().out.count("Calibration mismatch with arm.json") == 1


def test_doctor_finds_the_arm_and_leaves_other_devices_alone(make_bench, plug, capsys):
    assert main(["doctor"]) == 1
    assert "--port" in capsys.readouterr().err
    arm, printer = make_bench("omx"), make_bench()
    plug("ttyUSB0", "0403", "6014", arm)
    plug("ttyACM0", "2341", "0043", printer)
    assert main(["doctor"]) == 0
    assert "omx on" in capsys.readouterr().out and not printer.requests


@pytest.mark.parametrize("answer", ["yes", ""])
def test_doctor_asks_before_it_opens_a_printers_chip(make_bench, plug, monkeypatch, answer):
    plug("ttyUSB0", "1a86", "7523", device := make_bench())
    monkeypatch.setattr(sys, "stdin", typed := io.StringIO(f"{answer}\n"))
    typed.isatty = lambda: True
    main(["doctor"])
    assert bool(device.requests) == bool(answer)


def test_a_port_is_reopened_by_its_lasting_name(make_bench, tmp_path):
    device = Path(make_bench().port).resolve()
    lasting = tmp_path / "dev" / "serial" / "by-id" / "usb-arm"
    lasting.parent.mkdir(parents=True)
    lasting.symlink_to(device)
    assert ports.stable_name(str(device)) == str(lasting)


def test_emulate_serves_takes_typed_faults_and_cleans_up(tmp_path):
    link = tmp_path / "arm"
    command = [sys.executable, "-m", "neural_actuator_ros", "emulate", "--link", str(link)]
    options = ["--p-gain", "32", "--low-voltage", "--fault", "overcurrent elbow_flex at 0.1"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command + options, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as process:
        try:
            assert "Emulating" in process.stdout.readline()
            arm = SerialArm(load_arm_type("so101"), str(link), timeout=5.0)
            assert arm.connect().servos["gripper"].p_gain == 32
            print("explode\nunplug 0.2\novercurrent gripper", file=process.stdin, flush=True)
            deadline, wanted = time.monotonic() + 60, [0, 0, Fault.CURRENT, 0, 0, Fault.CURRENT]
            while not (got := arm.read(time.monotonic())) or got.frame.faults.tolist() != wanted:
                assert time.monotonic() < deadline
                time.sleep(0.02)
            assert got.frame.voltage[0] == pytest.approx(5.0, abs=0.3)
            assert arm.statuses()[0].values["reconnections"] == "1"
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Unknown fault 'explode'" in process.communicate(timeout=60)[1]
    assert process.returncode == 0 and not link.is_symlink()


def test_replies_take_their_time_on_the_wire(tmp_path):
    terminal = Terminal(EmulatedArm(load_arm_type("so101")), tmp_path / "arm")
    client = os.open(terminal.link, os.O_RDWR | os.O_NOCTTY)
    os.write(client, bytes.fromhex("fffffe0a82380f01020304050619"))
    select.select(terminal.descriptors, [], [], 30)
    start = time.monotonic()
    terminal.serve()
    assert time.monotonic() - start >= 1.4e-3 and len(os.read(client, 999)) == 6 * 21
    os.close(client)
    terminal.close()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fault", "corrupt 2"], "from 0 to 1"),
        (["--fault", "reset knee"], "The joints are"),
        (["--fault", "unplug"], "number of seconds"),
        (["--payload", "nan"], "--payload"),
        (["--p-gain", "300"], "--p-gain"),
        (["--robot", "franka"], "no serial servo bus"),
        (["--robot", "omx", "--low-voltage"], "no 7.4 V variant"),
        (["--link", "no/such/folder"], "Cannot make the link"),
    ],
)
def test_emulate_explains_bad_options(options, cause, capsys):
    assert main(["emulate", "--link", "arm", *options]) == 1
    assert cause in capsys.readouterr().err


def test_emulate_never_replaces_a_file(tmp_path):
    (tmp_path / "notes").write_text("keep")
    with pytest.raises(InputError, match="already exists"):
        Terminal(EmulatedArm(load_arm_type("so101")), tmp_path / "notes", overwrite=True)
    assert (tmp_path / "notes").read_text() == "keep"
