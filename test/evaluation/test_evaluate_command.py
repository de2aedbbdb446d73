import json
from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.evaluation import folds
from neural_actuator_ros.evaluation.cases import load_cases
from neural_actuator_ros.evaluation.evaluate import evaluate
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator


def run(*arguments):
    return main(["evaluate", *map(str, arguments)])


def results(out):
    return json.loads((out / "results.json").read_text(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    arm, path = load_arm_type("so101"), tmp_path_factory.mktemp("short") / "free.csv"
    write_nad(record(make_scenario("free", arm), Simulator(arm), duration=1.0), path)
    return path


def test_real_payloads_with_each_file_held_out(shared, tmp_path, capsys, monkeypatch):
    fitted_on, identify = [], folds.identify

    def spy(recordings, start):
        assert not start.trained_on
        fitted_on.append([recording.source for recording in recordings])
        return identify(recordings, start)

    monkeypatch.setattr(folds, "identify", spy)
    files = [shared / f"data/nad/so101/pick_and_place/{n}g/train/001.csv" for n in (300, 500)]
    assert run(*files, "--model", "physics", "--out", tmp_path / "out") == 0
    assert fitted_on == [[str(files[1])], [str(files[0])]]
    methods = results(tmp_path / "out")["methods"]
    assert {method["seen"] for method in methods.values()} == {"no"}
    assert {"fixed weight on squeeze", "ID-Linear", "ID-Friction", "momentum-observer"} < {*methods}
    zero, physics, goal = (methods[name]["scores"] for name in ("zero", "physics", "goal as pose"))
    labels = [np.abs(load_recording(file).force_or_zero()[:-1]).mean() for file in files]
    assert zero["force_mae"] == pytest.approx(np.mean(labels))
    assert physics["force_mae"] < zero["force_mae"]
    assert physics["joint_mae/elbow_flex"] < goal["joint_mae/elbow_flex"]
    assert methods["fixed weight on squeeze"]["tasks"]["300g"]["airborne_mae"] < 0.01
    assert (tmp_path / "out/results.md").read_text() in capsys.readouterr().out
    plots = {path.stem for path in (tmp_path / "out").glob("*.png")}
    assert plots == {"force", "torque-physics", "task-300g", "task-500g"}


def test_one_real_file_of_each_condition_is_held_out_by_time(shared, tmp_path):
    for path in (shared / "data/nad/motor_condition").glob("*/train/*.csv"):
        write_nad(load_recording(path)[200:600], tmp_path / "data" / path.parts[-3] / "a.csv")
    profile = load_arm_type("omx").default_profile
    options = ("--model", "physics", "--profile", profile, "--out", tmp_path / "out")
    assert run(tmp_path / "data", *options) == 0
    summary = results(tmp_path / "out")
    assert summary["condition_hold_out"] == "time"
    assert summary["condition"]["threshold"]["scores"]["samples"] == 4 * 5
    monitor = summary["condition"]["condition monitor"]
    assert monitor["scores"]["samples"] == 800


def test_a_lone_file_is_never_fitted_on(short, capsys, caplog):
    assert run(short, "--model", "physics", "--positions-only") == 0
    printed = capsys.readouterr().out
    assert "| physics" in printed
    assert "ID-Linear" not in printed
    assert "left out" in caplog.text


def test_a_torque_sensing_arm(tmp_path):
    arm = load_arm_type("franka")
    for seed in range(2):
        scenario = make_scenario("pushes", arm, seed)
        write_nad(record(scenario, Simulator(arm), duration=2.0), tmp_path / f"data/{seed}.csv")
    assert run(tmp_path / "data", "--out", tmp_path / "out") == 0
    methods = results(tmp_path / "out")["methods"]
    assert "fixed weight on squeeze" not in methods
    assert methods["ID-Linear"]["scores"]["answered"] == 1


def test_force_labels_change_no_estimate(short):
    (case,) = load_cases([short])
    pushed = replace(case, recording=replace(case.recording, force=case.recording.force + 2.0))
    free, labelled = (evaluate([one], ["physics"]).runs for one in (case, pushed))
    for first, second in zip(free, labelled, strict=True):
        np.testing.assert_array_equal(first.force, second.force)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--model", "nonesuch"], "no model 'nonesuch'"), (["--hold-out", "payload"], "one payload")],
)
def test_bad_options_are_named(short, capsys, options, message):
    assert run(short, *options) == 1
    assert message in capsys.readouterr().err


def test_force_replaces_only_an_earlier_evaluation(short, tmp_path, capsys):
    (tmp_path / "thesis.tex").write_text("mine")
    assert run(short, "--out", tmp_path) == 1
    assert run(short, "--out", tmp_path, "--force") == 1
    assert run(short, "--out", short.parent, "--force") == 1
    assert "no earlier evaluation" in capsys.readouterr().err
    assert (tmp_path / "thesis.tex").exists()
    assert short.exists()
