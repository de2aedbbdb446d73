"""Gripping with a force, and the cap on any squeeze, through the serial driver."""

import numpy as np
import pytest
from arm_rig import Trial
from behaviour_grip import command, slam

from neural_actuator_ros import Arm
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.arm.status import Code
from neural_actuator_ros.behaviours.grip import Grip
from neural_actuator_ros.behaviours.guide import Guide
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scene import Item


@pytest.fixture(params=["so101", "omx"])
def trial(request, tmp_path):
    save_profile(harder_arm(request.param, 0).profile, path := tmp_path / "true.yaml")
    with Trial(request.param, 0, path, approach_speed=3.0) as trial:
        trial.scene.item = Item(0.04, mass=0.1)
        yield trial


def codes(trial):
    return set().union(*(status.codes for status in trial.loop.statuses(trial.time)))


def test_a_grip_lasts_through_moves_and_stops_until_its_loss_is_told(trial):
    item, jaw = trial.scene.item, trial.loop.driver.jaw
    grip = trial.perform(Grip(trial.model, 5.0))
    assert grip.ok and grip.width == pytest.approx(0.039, abs=0.001)
    assert trial.move(np.append(trial.arm.home[:-1] - 0.3, np.nan))
    trial.loop.set_stopped(True)
    trial.run(0.5)
    trial.loop.set_stopped(False)
    assert jaw.holding and item.carried and not codes(trial) & {Code.GRIP_LOST, Code.STALLED}
    assert item.squeeze == pytest.approx(5.0, rel=0.25) and item.peak < 7.5
    trial.scene.item = None
    trial.run(1.0)
    assert not jaw.holding and Code.GRIP_LOST in codes(trial)
    assert trial.arm.jaw.width(trial.simulator.position[-1]) > 0.03, "it does not snap shut"
    command(trial, trial.arm.home[-1] + 0.1, 0.1)
    assert Code.GRIP_LOST not in codes(trial)


def test_a_second_grip_may_be_lighter_and_a_command_ends_it(trial):
    item = trial.scene.item
    assert trial.perform(Grip(trial.model, 9.0)) and trial.perform(Grip(trial.model, 4.0))
    assert item.carried and item.squeeze == pytest.approx(4.0, rel=0.3)
    command(trial, trial.arm.home[-1] + 0.1, 0.6)
    assert item.gone and not trial.loop.driver.jaw.holding and Code.GRIP_LOST not in codes(trial)


def test_a_light_grip_outlasts_guiding(trial):
    trial.scene.item = item = Item(0.04, mass=0.02)
    command(trial, 0.4 if trial.arm.name == "so101" else 0.1, 0.5)
    assert trial.perform(Grip(trial.model, 1.5)) and trial.perform(Guide(trial.model, 1.0))
    assert trial.loop.driver.jaw.holding and item.carried


def test_an_empty_jaw_is_told(trial):
    trial.scene.item = None
    command(trial, trial.arm.lower[-1] + 0.2, 1.0)
    grip = trial.perform(Grip(trial.model, 2.0))
    assert not grip and "nothing" in grip.reason.lower() and not trial.loop.driver.jaw.holding


def test_a_jaw_that_is_still_opening_does_not_pass_for_a_full_one(trial):
    trial.scene.item = None
    command(trial, trial.arm.upper[-1], 0.2)
    future = trial.loop.start(Grip(trial.model, 2.0))
    trial.run(1.5)
    assert not future.done()


@pytest.mark.parametrize("end", [lambda loop: loop.cancel(), lambda loop: loop.set_stopped(True)])
def test_a_grip_that_is_cut_short_closes_no_further(trial, end):
    trial.scene.item = None
    future = trial.loop.start(Grip(trial.model, 2.0))
    trial.run(0.4)
    end(trial.loop)
    angle = trial.simulator.position[-1]
    trial.run(0.6)
    assert not future.result() and angle - trial.simulator.position[-1] < 0.02


def test_a_force_that_cannot_be_made_is_refused_before_anything_moves(trial):
    goals = trial.bench.registers("goal")
    assert "at most" in trial.perform(Grip(trial.model, 80.0)).reason
    assert "no grip under" in trial.perform(Grip(trial.model, 0.2)).reason
    assert trial.bench.registers("goal") == goals
    for force in (0, -1.0, np.nan, np.inf, "2"):
        with pytest.raises(InputError, match="newtons"):
            Grip(trial.model, force)


def test_an_arm_without_a_jaw_is_refused():
    arm = load_arm_type("franka")
    model = ArmModel(arm, load_profile(arm), (arm.lower, arm.upper), np.full(7, np.nan))
    with pytest.raises(MotionRefused, match="no jaw"):
        Grip(model, 2.0)


def test_a_slammed_jaw_is_capped_at_once_and_an_empty_one_is_hardly_slower():
    with Trial("so101", 0, "default", approach_speed=3.0) as trial:
        (closing, over, force, _), (free, _, uncapped, _) = slam(trial, True), slam(trial, False)
    assert closing < 1.3 * free and over < 0.25 and force < 0.5 * uncapped


def test_a_stop_just_after_an_impact_keeps_the_squeeze():
    with Trial("so101", 0, "default", approach_speed=3.0) as trial:
        trial.scene.item = Item(0.03)
        command(trial, trial.arm.lower[-1], 0.02)
        while trial.scene.item.squeeze == 0 or trial.cycles[-1].frame.duty[-1] < -0.1:
            assert trial.step() or trial.time < 3
        trial.loop.set_stopped(True)
        trial.run(1.0)
        assert 0.2 < -trial.cycles[-1].frame.duty[-1] <= 0.24


def test_a_program_grips_and_releases():
    with Arm("so101") as arm:
        arm._loop.driver.arm.simulator.scene.item = item = Item(0.055, mass=0.05)
        grip = arm.grip(4.0)
        assert grip.ok and arm.holding and grip.width == pytest.approx(0.054, abs=0.001)
        assert arm.release() and not arm.holding and item.gone


def test_no_grip_force_is_told_near_a_cranks_dead_centre():
    arm = load_arm_type("omx")
    forces = [arm.jaw.force(0.6, angle) for angle in np.linspace(arm.lower[-1], arm.upper[-1])]
    assert np.isnan(forces[0]) and 12 < np.nanmin(forces) < np.nanmax(forces) < 40
    assert arm.jaw.force(0.0, arm.lower[-1]) == 0
