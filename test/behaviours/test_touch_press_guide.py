from dataclasses import replace

import numpy as np
import pytest
from arm_rig import Trial

from neural_actuator_ros.arm.profile import save_profile
from neural_actuator_ros.behaviours.grip import Grip
from neural_actuator_ros.behaviours.guide import Guide
from neural_actuator_ros.behaviours.press import Press
from neural_actuator_ros.behaviours.touch import Touch
from neural_actuator_ros.behaviours.weigh import Weigh
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scene import Hand, Item, table

DOWN = np.array([0.0, 0.0, -1.0])
MAKERS = {
    "touch": lambda model: Touch(model, DOWN),
    "press": lambda model: Press(model, DOWN, 3.0),
    "guide": Guide,
}


@pytest.fixture(params=["so101", "omx"])
def trial(request, tmp_path):
    true = replace(harder_arm(request.param, 0).profile, identified=True)
    save_profile(true, tmp_path / "true.yaml")
    with Trial(request.param, 0, tmp_path / "true.yaml") as trial:
        yield trial


def put_table(trial, gap):
    trial.scene.things["table"] = table(height := trial.simulator.tool_position[2] - gap)
    return height


def stays(trial):
    trial.run(0.4)
    before = trial.simulator.position
    trial.run(1.0)
    return abs(trial.simulator.position - before).max() < 0.005


def test_a_touch_finds_the_table_gently(trial):
    height = put_table(trial, 0.03)
    found = trial.perform(Touch(trial.model, DOWN))
    assert found.ok and found.position[2] == pytest.approx(height, abs=0.008)
    assert stays(trial) and trial.scene.peak < 2.5


def test_a_touch_that_meets_nothing_goes_straight_and_says_so(trial):
    start = trial.simulator.tool_position
    found = trial.perform(Touch(trial.model, [0, 1, 1], 0.04))
    assert not found.ok and "Nothing was met" in found.reason
    assert trial.simulator.tool_position - start == pytest.approx([0, 0.028, 0.028], abs=0.005)


@pytest.mark.parametrize("slide", [(0, 0, 0), (0, 0.02, 0)])
def test_a_press_holds_its_force_and_lets_go(trial, slide):
    put_table(trial, 0.01)
    forces, start = [], trial.simulator.tool_position
    pressing = Press(trial.model, DOWN, 4.0, 2.0, slide)
    assert trial.perform(pressing, lambda: forces.append(trial.scene.force[2])).ok
    assert forces[-100:-25] == pytest.approx([4.0] * 75, abs=0.9)
    assert trial.simulator.tool_position[1] - start[1] == pytest.approx(2 * slide[1], abs=0.006)
    assert stays(trial) and trial.scene.force[2] < 2.5


def test_a_press_ends_where_the_surface_does(trial):
    height = put_table(trial, 0.01)
    future = trial.loop.start(Press(trial.model, DOWN, 4.0))
    trial.run(2.5)
    trial.scene.things.clear()
    trial.run(1.5)
    assert "gave way" in future.result(0).reason
    assert stays(trial) and trial.simulator.tool_position[2] > height - 0.04


@pytest.mark.parametrize("mass", [0.0, 0.3])
def test_a_guided_arm_follows_a_hand_and_stays(trial, mass):
    trial.simulator.payload_mass = mass
    trial.estimation.set_payload(mass, np.zeros(3))
    trial.run(0.5)
    trial.loop.start(Guide(trial.model))
    assert stays(trial)
    start = trial.simulator.tool_position
    trial.scene.things["hand"] = Hand(start + np.array([0.0, 0.05, 0.04]))
    trial.run(2.0)
    assert (
        np.linalg.norm(trial.scene.force) < 3.5 + 9.81 * mass
    )  # On the way up, the hand bears it.
    del trial.scene.things["hand"]
    assert stays(trial)
    assert np.linalg.norm(trial.simulator.tool_position - start) > 0.04


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("cause", ["stopped", "Cancelled", "stale"])
def test_an_interruption_leaves_the_arm_holding(trial, name, cause):
    put_table(trial, 0.03)
    future = trial.loop.start(MAKERS[name](trial.model))
    trial.run(0.8)
    if cause == "stale":
        trial.loop.estimation = None
    else:
        trial.loop.set_stopped(True) if cause == "stopped" else trial.loop.cancel()
    trial.run(0.3)
    assert not future.result(0).ok and cause in future.result().reason
    assert stays(trial)


def test_a_cancelled_press_does_not_keep_pressing(trial):
    put_table(trial, 0.01)
    trial.loop.start(Press(trial.model, DOWN, 5.0))
    trial.run(2.5)
    trial.loop.cancel()
    assert stays(trial) and trial.scene.force[2] < 3.0


def test_what_cannot_be_done_is_refused_with_the_cause(trial):
    model, home = trial.model, trial.arm.home
    with pytest.raises(MotionRefused, match="cannot keep up"):
        Press(model, DOWN, 50.0).check(home)
    with pytest.raises(MotionRefused, match="Slide less far"):
        Press(model, DOWN, 2.0, 20.0, (0.05, 0, 0)).check(home)
    poses = np.random.default_rng(0).uniform(*model.limits, (3000, len(home)))
    tools = model.body.at(poses).tool_position
    with pytest.raises(MotionRefused, match="stretched"):
        Touch(model, [0, 0, 1]).check(poses[tools[:, 2].argmax()])
    for wrong in ([0, 0, 0], [0, 1], [np.nan, 0, 1], "down"):
        with pytest.raises(InputError, match="direction"):
            Touch(model, wrong)


def test_a_5_volt_kit_arrives_although_it_sags():
    with Trial("so101", 1010, "default") as trial:
        assert trial.simulator.supply_voltage < 6
        trial.move([0.0, 0.3, -0.3, 0.0, 0.0, 0.3])
        assert trial.move([0.0, 0.0, -0.3, 0.0, 0.0, 0.3]).ok
        assert trial.cycles[-1].frame.position[1] > 0.1


def test_guiding_neither_pulls_a_joint_from_its_limit_nor_lets_one_past(trial):
    pose = trial.arm.home
    pose[0] = trial.model.limits[1][0]
    trial.move(pose)
    before = trial.simulator.position
    trial.loop.start(Guide(trial.model))
    trial.run(1.5)
    assert trial.simulator.position == pytest.approx(before, abs=0.02)
    outwards = trial.model.body.at(before).jacobian[:, 0]
    trial.simulator.force_in_base = 3 * outwards / np.linalg.norm(outwards)
    trial.run(1.5)
    assert trial.simulator.position[0] < pose[0] + 0.07


@pytest.mark.parametrize("cause", ["stop", "cable", "close"])
def test_a_press_lets_go_however_it_is_cut_short(trial, cause):
    put_table(trial, 0.005)
    trial.loop.start(Press(trial.model, DOWN, 5.0))
    trial.run(2.0)
    assert trial.scene.force[2] > 4.0
    if cause == "close":
        trial.loop.shutdown(trial.bench.advance)
        trial.bench.advance(0.5)
    else:
        trial.loop.set_stopped(True) if cause == "stop" else trial.bench.happen("unplug 0.5")
        trial.run(2.0)
    assert trial.scene.force[2] < 3.0


def test_a_press_that_a_guard_holds_back_does_not_succeed(trial):
    put_table(trial, 0.005)
    future = trial.loop.start(Press(trial.model, DOWN, 6.0, 2.0))
    trial.loop.driver.configure(replace(trial.loop.driver.settings, force_limit=3.0))
    trial.run(4.0)
    assert not future.result(0).ok and "holds the force back" in future.result().reason
    with pytest.raises(MotionRefused, match="force_limit is 3 N"):
        trial.loop.start(Press(trial.model, DOWN, 6.0))


def test_a_5_volt_kit_refuses_a_press_that_would_trip_it():
    with Trial("so101", 1010, "default") as trial:
        assert "cannot keep up" in trial.perform(Press(trial.model, [0, 1, 0], 7.0)).reason


@pytest.mark.parametrize("name", MAKERS)
def test_a_payload_that_has_gone_is_not_borne(trial, name):
    trial.estimation.set_payload(0.4, np.zeros(3))
    trial.run(0.5)
    assert "set the payload to 0" in trial.perform(MAKERS[name](trial.model), limit=1.0).reason
    assert stays(trial)


def grip(trial, mass):
    width = trial.arm.jaw.width(trial.simulator.position[-1])
    trial.scene.item = Item(width - 0.002, mass=mass)
    assert trial.perform(Grip(trial.model, 6.0))


@pytest.mark.parametrize("gripped", [False, True])
@pytest.mark.parametrize(("mass", "most"), [(0.2, 0.025), (0.4, 0.06)])
def test_a_guided_arm_stays_when_its_load_is_taken_off(trial, gripped, mass, most):
    if gripped:
        grip(trial, mass)
    else:
        trial.simulator.payload_mass = mass
    trial.estimation.set_payload(mass, np.zeros(3))
    trial.run(0.5)
    future, start = trial.loop.start(Guide(trial.model)), trial.simulator.tool_position
    trial.run(0.5)
    trial.simulator.payload_mass, trial.scene.item = 0.0, None
    trial.run(0.5)
    assert stays(trial) and not future.done()
    assert np.linalg.norm(trial.simulator.tool_position - start) < most


@pytest.mark.parametrize(("before", "after"), [(1.5, 0.0), (3.0, 0.0), (0.0, 1.5), (0.0, 5.0)])
def test_a_guided_arm_does_not_drift_with_a_wrong_gripped_weight(trial, before, after):
    grip(trial, 0.0)
    trial.simulator.force_in_base = before * DOWN
    trial.run(0.5)
    future, start = trial.loop.start(Guide(trial.model)), trial.simulator.tool_position
    trial.run(0.5)
    trial.simulator.force_in_base = after * DOWN
    trial.run(0.5)
    assert stays(trial) and future.done() == (after > 3)
    moved = np.linalg.norm(trial.simulator.tool_position - start)
    assert moved < (0.08 if future.done() else 0.04)


def test_being_held_back_by_force_limit_is_no_touch(trial):
    grip(trial, 0.4)
    trial.loop.driver.configure(replace(trial.loop.driver.settings, force_limit=3.0))
    trial.run(0.5)
    assert "force_limit" in trial.perform(Touch(trial.model, -DOWN, 0.03)).reason


def test_what_is_no_number_is_refused_by_name(trial):
    with pytest.raises(InputError, match="distance"):
        Touch(trial.model, DOWN, "far")
    with pytest.raises(InputError, match="force"):
        Press(trial.model, DOWN, None)
    with pytest.raises(InputError, match="duration"):
        Guide(trial.model, None)


def test_a_5_volt_kit_with_the_default_profile_touches_nothing_in_free_air():
    with Trial("so101", 1010, "default") as trial:
        put_table(trial, 0.02)
        assert trial.perform(Touch(trial.model, DOWN))
        trial.scene.things.clear()
        trial.move(trial.arm.home)
        assert "Nothing was met" in trial.perform(Touch(trial.model, -DOWN, 0.04)).reason


def test_a_5_volt_kit_with_the_default_profile_lifts_what_it_can():
    with Trial("so101", 1010, "default") as trial:
        trial.simulator.payload_mass = 0.1
        trial.run(0.3)
        assert trial.perform(Weigh(trial.model)).ok
