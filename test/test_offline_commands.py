import os
import resource
import subprocess
import sys
import time

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.cli.main import COMMANDS, main
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
# Under a limit on file size, Python would cache cut-off bytecode.
PROGRAM = (sys.executable, "-B", "-m", "neural_actuator_ros")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "lift.csv"
    write_nad(record(make_scenario("demo", ARM), Simulator(ARM), duration=7), path)
    return path


def run(*arguments):
    return main([str(argument) for argument in arguments])


def edited(file, folder, change):
    rows = [line.split(",") for line in file.read_text().splitlines()]
    change(rows)
    (folder / "edited.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    return folder / "edited.csv"


def test_estimate_writes_the_apis_numbers_and_a_plot(file, tmp_path):
    assert run("estimate", file, "--out", tmp_path / "e.csv", "--plot", tmp_path / "e.png") == 0
    table = np.genfromtxt(tmp_path / "e.csv", delimiter=",", names=True)
    assert table.dtype.names[:9] == (
        *("timestamp", "force_x", "force_y", "force_z", "sigma_x", "sigma_y", "sigma_z"),
        *("contact", "external_torque1"),
    )
    assert table.dtype.names[14:20] == tuple(f"condition{n}" for n in range(1, 7))
    expected = estimate_trajectory(load_recording(file))
    assert table["force_z"] == pytest.approx(expected.force[:, 2], abs=1e-6)
    assert table["force_z"][-1] == pytest.approx(-2.94, abs=0.5)
    assert (tmp_path / "e.png").read_bytes().startswith(b"\x89PNG")


def test_a_nan_and_a_gap_cost_a_row_each_and_are_named(file, tmp_path, caplog):
    def damage(rows):
        rows[50][2] = "nan"
        del rows[100:160]

    assert run("estimate", edited(file, tmp_path, damage), "--out", tmp_path / "e.csv") == 0
    force = np.genfromtxt(tmp_path / "e.csv", delimiter=",", names=True)["force_z"]
    assert np.flatnonzero(np.isnan(force)).tolist() == [49, 99]
    assert "shoulder_lift is NaN" in caplog.text and "gap" in caplog.text


@pytest.mark.parametrize("command", ["estimate", "simulate", "identify"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.insert(300, rows[10]), "backwards"),
        (lambda rows: rows.__setitem__(0, ["a", "b"]), "header"),
        (lambda rows: rows.__delitem__(slice(1, None)), "no "),
    ],
)
def test_a_bad_file_gives_a_message_and_no_output(file, tmp_path, capsys, command, change, cause):
    assert run(command, edited(file, tmp_path, change), "--out", tmp_path / "out") == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["edited.csv"]


@pytest.mark.parametrize("command", ["estimate", "simulate", "identify"])
def test_an_input_is_never_replaced(file, command):
    before = file.read_bytes()
    assert run(command, file, "--out", file, "--force") == 1
    assert file.read_bytes() == before


def test_simulate_reads_only_the_first_pose_the_goals_and_the_labels(file, tmp_path):
    def freeze(rows):
        for row in rows[2:]:
            row[1:7], row[13:43] = rows[1][1:7], rows[1][13:43]

    assert run("simulate", edited(file, tmp_path, freeze), "--out", tmp_path / "s.csv") == 0
    error = load_recording(tmp_path / "s.csv").position - load_recording(file).position
    assert np.degrees(np.abs(error[:, :5]).mean()) < 0.1


def test_identify_writes_a_profile_and_reports_the_fit(file, tmp_path, capsys):
    assert run("identify", file, "--out", tmp_path / "arm.yaml") == 0
    assert load_profile(ARM, tmp_path / "arm.yaml").identified
    report = capsys.readouterr().out
    assert "The fit is good" in report and "Move wrist_roll" in report


def test_every_command_has_help_without_loading_heavy_libraries():
    script = (
        "import contextlib, sys\n"
        "from neural_actuator_ros.cli.main import COMMANDS, main\n"
        "for name in COMMANDS:\n"
        "    with contextlib.suppress(SystemExit):\n"
        "        main([name, '--help'])\n"
        "assert not {'torch', 'mujoco', 'rclpy', 'matplotlib', 'scipy'} & set(sys.modules)\n"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert all(f"neural-actuator {name}" in result.stdout for name in COMMANDS)


@pytest.mark.parametrize("command", ["estimate", "simulate"])
def test_the_profile_is_never_replaced_by_the_output(file, tmp_path, command):
    profile = tmp_path / "arm.yaml"
    profile.write_text(ARM.default_profile.read_text())
    assert run(command, file, "--profile", profile, "--out", profile, "--force") == 1
    assert load_profile(ARM, profile).robot == "so101"


def test_identify_never_reads_a_trees_test_folders(file, tmp_path, capsys):
    for name, text in (("train/1.csv", file.read_text()), ("Test/lift/1.csv", "unreadable")):
        (tmp_path / "nad" / name).parent.mkdir(parents=True)
        (tmp_path / "nad" / name).write_text(text)
    assert run("identify", tmp_path / "nad", "--out", tmp_path / "arm.yaml") == 0
    assert "Leaving out the 1 recordings" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["estimate", "simulate"])
def test_without_room_the_output_is_named_and_the_old_one_kept(file, tmp_path, command):
    (out := tmp_path / "out.csv").write_text("old")
    result = subprocess.run(
        [*PROGRAM, command, file, "--out", out, "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert f"'{out}'" in result.stderr and "free space" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_terminated_command_leaves_nothing_behind(tmp_path):
    # Reading a pipe that nobody writes to holds the command up with its output open.
    os.mkfifo(bag := tmp_path / "take.mcap")
    with subprocess.Popen([*PROGRAM, "estimate", bag, "--out", tmp_path / "e.csv"]) as process:
        while process.poll() is None and not any(tmp_path.glob(".e.csv.partial-*/e.csv")):
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == 143
    assert list(tmp_path.iterdir()) == [bag]


def test_a_reader_that_stops_early_is_no_error_to_report(file):
    with subprocess.Popen(
        [sys.executable, "-u", *PROGRAM[1:], "health", file],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b"Using the default so101 profile.\n"
    assert process.returncode == 141


def test_estimate_writes_no_csv_under_a_parquet_name(file, tmp_path, capsys):
    assert run("estimate", file, "--out", tmp_path / "e.parquet") == 1
    assert ".csv" in capsys.readouterr().err


def test_a_flag_that_takes_a_list_keeps_it_when_given_again(file, tmp_path, capsys):
    assert run("evaluate", file, "--model", "physics", "first", "--model", "physics") == 1
    assert "no model 'first'" in capsys.readouterr().err
    faults = ("--fault", "first", "--fault", "reset")
    assert run("emulate", "--link", tmp_path / "arm", *faults, "--duration", 0) == 1
    assert "first" in capsys.readouterr().err
