"""Fitting an arm again reports its wear, and hides none."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neural_actuator_ros import Estimator
from neural_actuator_ros.arm import history, store
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
ELBOW, IDENTITY = 2, "so101-3f9a0c12b7e4"


@cache
def motion(friction, seed):
    simulator = Simulator(ARM)
    simulator.faults.friction[ELBOW] = friction
    recording = record(make_scenario("free", ARM, seed), simulator, duration=30, period=0.02)
    return replace(recording, force=None)


@pytest.fixture
def identify(tmp_path, capsys):
    def run(friction, *options, identity=IDENTITY):
        path = tmp_path / f"{friction}.csv"
        if not path.exists():
            write_nad(motion(friction, 1), path)
            if identity:
                store.note_recording(path, identity)
        assert main(["identify", str(path), *map(str, options)]) == 0
        return capsys.readouterr().out

    return run


def estimates(friction, path=None):
    profile = load_profile(ARM, path or store.profile_path(IDENTITY))
    return Estimator(ARM, profile).run(motion(friction, 2))


def test_a_worn_joint_stays_flagged_until_its_servo_is_replaced(identify):
    assert "This fit is the arm's health baseline" in identify(0.0)
    assert estimates(0.3).condition[-1, ELBOW] < 0.2
    for _ in range(2):
        assert "Worn: elbow_flex." in identify(0.3)
        found = estimates(0.3)
        assert found.condition[-1, ELBOW] < 0.2
        assert (np.delete(found.condition[-1, :5], ELBOW) > 0.75).all()
    assert np.linalg.norm(found.force, axis=1).mean() < 0.15
    assert "new baseline" in identify(0.3, "--replaced", "elbow_flex")
    assert estimates(0.3).condition[-1, ELBOW] > 0.9


def test_wear_adds_up_over_fits_and_ends_with_a_noted_replacement(identify):
    identify(0.0)
    assert "No motor has worn" in identify(0.06)
    identify(0.12)
    assert "Worn: elbow_flex." in identify(0.18)
    history.mark_replaced(IDENTITY, ["elbow_flex"])
    assert "No motor has worn" in identify(0.18)
    assert "Worn: elbow_flex." in identify(0.4)


def test_an_arm_without_an_identity_keeps_the_baseline_of_its_file(identify, tmp_path):
    identify(0.0, "--out", out := tmp_path / "arm.yaml", identity="")
    assert "Worn: elbow_flex." in identify(0.3, "--out", out, "--force", identity="")
    assert estimates(0.3, out).condition[-1, ELBOW] < 0.2


def test_an_unknown_joint_is_refused(tmp_path, capsys):
    write_nad(motion(0.0, 1), path := tmp_path / "a.csv")
    assert main(["identify", str(path), "--replaced", "elbow"]) != 0
    assert "no joint 'elbow'" in capsys.readouterr().err
