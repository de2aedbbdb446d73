"""The force limit, through the serial driver and the emulator."""

import numpy as np
import pytest
from arm_rig import Trial
from behaviour_limit import LIMIT, hit_wall

from neural_actuator_ros.arm.profile import save_profile
from neural_actuator_ros.behaviours.weigh import Weigh
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scene import Hand, wall


@pytest.fixture
def make_trial(tmp_path):
    def make(robot="so101", **settings):
        save_profile(harder_arm(robot, 4).profile, path := tmp_path / "profile.yaml")
        return Trial(robot, 4, path, **{"force_limit": LIMIT, "approach_speed": 3.0} | settings)

    return make


def frame(trial):
    return trial.cycles[-1].frame


def tool(trial):
    return trial.model.body.at(frame(trial).position).tool_position


def command(trial, joint, angle):
    name = trial.arm.joint_names[joint]
    assert not trial.loop.driver.command(Source.TOPIC, [name], [angle], trial.time)


def weight(newtons):
    """A hand that pulls down from so far away that its force is constant."""
    return Hand(np.array([0.0, 0.0, -1000.0]), newtons / 1000, 0.0)


@pytest.mark.parametrize(
    ("robot", "joint", "turn", "rate"),
    [("so101", 2, -0.6, 62.5), ("so101", 0, 0.6, 200.0), ("omx", 1, 0.6, 62.5)],
)
def test_a_wall_is_met_gently_and_can_be_left(make_trial, robot, joint, turn, rate):
    with make_trial(robot, rate=rate) as trial:
        start = frame(trial).goal[joint]
        force = hit_wall(trial, joint, turn, 1.5)
        assert 2.0 < trial.scene.peak < 6.5
        assert force[np.flatnonzero(force)[0] + round(0.5 * rate) :].max() < 3.5
        surface = trial.scene.things["wall"]
        assert surface.normal @ tool(trial) - surface.offset < 0.006
        assert "force_limit" in trial.loop.statuses(trial.time)[1].message
        command(trial, joint, start)
        trial.run(0.8)
        assert frame(trial).goal[joint] == pytest.approx(start, abs=0.002)
        assert "force_limit" not in trial.loop.statuses(trial.time)[1].message


def test_a_move_arrives_in_free_space_and_ends_at_a_wall(make_trial):
    with make_trial() as trial:
        home = frame(trial).goal
        trial.scene.things["wall"] = wall(tool(trial) + np.array([0, 0.03, 0]), [0, 1, 0])
        assert trial.move(home + np.array([0.4, 0.2, -0.3, 0.3, 0.5, 0]), speed=3.0)
        assert not trial.move(home - np.array([0.6, 0, 0, 0, 0, 0]), speed=3.0)
        assert 2.0 < trial.scene.peak < 6.5


def test_a_weight_over_the_limit_is_held_and_can_be_put_down(make_trial):
    with make_trial() as trial:
        goal = frame(trial).goal
        trial.scene.things["weight"] = weight(5.0)
        trial.run(1.0)
        assert frame(trial).goal == pytest.approx(goal)
        height = tool(trial)[2]
        command(trial, 1, goal[1] - 0.5)
        assert min(trial.run(1.5, lambda: tool(trial)[2])) > height - 0.003
        command(trial, 1, goal[1] + 0.2)
        trial.run(1.0)
        assert frame(trial).goal[1] == pytest.approx(goal[1] + 0.2, abs=0.002)


def test_a_load_that_the_estimator_knows_of_is_lifted(make_trial):
    with make_trial() as trial:
        trial.scene.things["weight"] = weight(4.0)
        trial.estimation.estimator.set_payload(4.0 / 9.81)
        trial.run(0.5)
        command(trial, 1, wanted := frame(trial).goal[1] - 0.3)
        trial.run(4.0)
        assert frame(trial).goal[1] == pytest.approx(wanted, abs=0.002)


@pytest.mark.parametrize("ceiling", [False, True])
def test_a_load_over_the_limit_is_weighed_and_a_ceiling_is_still_met_gently(make_trial, ceiling):
    with make_trial() as trial:
        trial.simulator.payload_mass = 0.4
        trial.run(1.0)
        if ceiling:
            above = trial.simulator.tool_position + np.array([0, 0, 0.01])
            trial.scene.things["wall"] = wall(above, [0, 0, 1])
        found = trial.perform(Weigh(trial.model))
        assert found.ok != ceiling and trial.scene.peak < 6.5
        assert ceiling or found.mass == pytest.approx(0.4, abs=0.05)
