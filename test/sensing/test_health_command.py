import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, arm = tmp_path_factory.mktemp("health"), load_arm_type("so101")
    save_profile(replace(load_profile(arm), identified=True), folder / "arm.yaml")
    for name, friction in (("april", 0.0), ("may", 0.4)):
        simulator = Simulator(arm)
        simulator.faults.friction[2] = friction
        takes = record(make_scenario("free", arm, 3), simulator, duration=12, period=0.02)
        write_nad(takes, folder / "takes" / f"{name}.csv")
    return folder


def test_health_names_the_recording_and_the_joint_and_draws_the_trend(folder, tmp_path, capsys):
    plot = tmp_path / "trend.png"
    arguments = [folder / "takes", "--profile", folder / "arm.yaml", "--plot", plot]
    assert main(["health", *map(str, arguments)]) == 0
    april, may = capsys.readouterr().out.split("may.csv")
    assert "WARN" not in april
    assert "WARN: elbow_flex needs" in may
    assert "flagged in 1 of 2" in may
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_without_a_profile_it_says_how_to_get_one(folder, capsys):
    assert main(["health", str(folder / "takes/may.csv")]) == 0
    out = capsys.readouterr().out
    assert "does not fit this arm at elbow_flex" in out
    assert "identify" in out


@pytest.mark.parametrize(("name", "words"), [("kept.png", "--force"), ("trend.txt", ".png")])
def test_a_plot_that_cannot_be_written_is_refused_first(folder, tmp_path, capsys, name, words):
    (tmp_path / "kept.png").write_text("mine")
    assert main(["health", str(folder / "takes"), "--plot", str(tmp_path / name)]) == 1
    printed = capsys.readouterr()
    assert words in printed.err
    assert not printed.out
    assert (tmp_path / "kept.png").read_text() == "mine"


def test_two_kinds_of_arm_are_refused(folder, tmp_path, capsys):
    omx = load_arm_type("omx")
    write_nad(record(make_scenario("still", omx), Simulator(omx), duration=1), tmp_path / "omx.csv")
    assert main(["health", str(tmp_path / "omx.csv"), str(folder / "takes/april.csv")]) == 1
    assert "one arm" in capsys.readouterr().err


def test_a_still_arm_is_not_assessed(tmp_path, capsys):
    arm, path = load_arm_type("so101"), tmp_path / "still.csv"
    write_nad(record(make_scenario("still", arm), Simulator(arm), duration=1), path)
    options = ["--json", "--exit-status", "--plot", str(tmp_path / "still.png")]
    assert main(["health", str(path), *options]) == 4
    printed = capsys.readouterr()
    assert "No motor was assessed" in printed.err
    assert "flagged in" not in printed.err
    document = json.loads(printed.out)
    elbow = document["recordings"][0]["joints"]["elbow_flex"]
    assert document["status"] == elbow["status"] == "not assessed"
    assert elbow["lowest_condition"] is elbow["added_friction"] is None


@pytest.mark.parametrize("dated", [True, False])
def test_recordings_are_ordered_by_date(tmp_path, capsys, dated):
    arm, months = load_arm_type("so101"), ["jan", "feb", "apr"]
    take = record(make_scenario("still", arm), Simulator(arm), duration=0.5)
    for number, month in enumerate(months):
        time, path = 1.77e9 + 3e6 * number, tmp_path / f"{month}.csv"
        write_nad(replace(take, time=take.time + time * dated), path)
        os.utime(path, (0, 1.8e9 - number if dated else time))

    def order(*paths):
        assert main(["health", *map(str, paths), "--json"]) == 0
        return [Path(r["path"]).stem for r in json.loads(capsys.readouterr().out)["recordings"]]

    assert order(tmp_path) == months
    named = order(*(tmp_path / f"{month}.csv" for month in months[::-1]))
    assert named == (months if dated else months[::-1])
