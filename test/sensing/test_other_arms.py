"""The estimator on harder simulated arms, which differ from its equations and its default."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neural_actuator_ros import Estimator
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.behaviours.sweep import plan_sweep
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scenarios import Scenario, Track, make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

WEAK, RAMPED, WORN = 2, 0, 4  # seeds: a 7.4 V kit, a late and ramped arm, and one with much play


def pulse(start, end, value):
    zero = np.zeros_like(value)
    return Track([(start, zero), (start + 0.2, value), (end, value), (end + 0.2, zero)])


def between(estimates, start, end):
    return (estimates.time > start) & (estimates.time < end)


@cache
def identified(seed):
    drawn, _ = wander(seed)
    sweep, simulator = plan_sweep(drawn.arm), drawn.simulator()
    take = record(Scenario(sweep.duration, sweep.goal), simulator)
    return identify([replace(take, force=None, p_gain=simulator.p_gain)]).profile


@cache
def wander(seed):
    drawn = harder_arm("so101", seed)
    return drawn, make_scenario("pushes", drawn.arm, seed).goal


OUTWARD = pytest.param((3, 0, 0), marks=pytest.mark.xfail(reason="reads 1.2 N", strict=True))


@pytest.mark.parametrize("push", [(0, 0, -3), (0, 0, 3), OUTWARD, (-3, 0, 0), (0, 3, 0)])
def test_a_still_arm_feels_a_push_and_its_end(push):
    drawn = harder_arm("so101", WORN)
    home = drawn.arm.home
    goal = Track([(0, home), (1, home + 0.3), (2, home)])
    take = record(Scenario(9, goal, push=pulse(3, 6, np.array(push, float))), drawn.simulator())
    estimates = estimate_trajectory(take, identified(WORN))
    held = between(estimates, 4, 6)
    assert estimates.in_contact[held].all()
    assert np.linalg.norm(estimates.force[held].mean(axis=0) - push) < 1.3
    assert not estimates.in_contact[between(estimates, 7.2, 9)].any()


@pytest.mark.parametrize("push", [(0, 3, 0), (0, 2, 0), (0, 0, -3)])
def test_a_push_on_a_still_arm_is_not_learned_as_a_trait_of_it(push):
    arm = load_arm_type("so101")
    scenario = Scenario(8, Track([(0, arm.home)]), push=pulse(3, 8, np.array(push, float)))
    estimates = estimate_trajectory(record(scenario, Simulator(arm)))
    error = estimates.force[between(estimates, 6, 8)].mean(axis=0) - push
    assert (np.abs(error) < np.where(push, 1.3, 0.2)).all()


@pytest.mark.parametrize("seed", [WEAK, RAMPED])
@pytest.mark.parametrize("channels", ["all", "positions"])
def test_an_unknown_arm_is_learned_while_it_moves(seed, channels):
    drawn, goal = wander(seed)
    scenario = Scenario(50, goal, push=pulse(44, 50, np.array([0.0, 0.0, -4.0])))
    take = record(scenario, drawn.simulator())
    estimates = estimate_trajectory(take if channels == "all" else take.positions_only())
    assert estimates.learning[0]
    assert estimates.in_contact[between(estimates, 0, 44)].mean() < 0.03
    assert estimates.sigma[:30].mean() > estimates.sigma[between(estimates, 35, 44)].mean()
    assert estimates.force[between(estimates, 45, 50), 2].mean() == pytest.approx(-4, rel=0.3)


@pytest.mark.parametrize("grasps", [(), ((9.0, 70.0),)])
def test_a_weight_is_not_learned_away(grasps):
    drawn, goal = wander(WORN)
    take = record(Scenario(58, goal, payload=pulse(10, 70, 0.25), grasps=grasps), drawn.simulator())
    estimates = estimate_trajectory(take)
    assert estimates.force[between(estimates, 50, 58), 2].mean() == pytest.approx(-2.45, rel=0.25)


def test_a_touch_on_the_forearm_is_placed_there_and_has_a_torque():
    drawn, goal = wander(WORN)
    simulator, estimator = drawn.simulator(), Estimator("so101", identified(WORN))
    force, found = np.array([0.0, 2.0, -5.0]), []
    for row in range(500):
        simulator.goal = goal(row * 0.016)
        simulator.touch = "lower_arm_link", (-0.08, 0.0, 0.0), force * (row > 150)
        found.append(estimator.step(simulator.frame()))
        simulator.advance(0.016)
    assert np.mean([estimate.link == "lower_arm_link" for estimate in found[250:]]) > 0.8
    assert found[100].link == ""
    last = found[-1]
    tool = RigidBody(drawn.arm).at(simulator.position).tool_position
    assert last.force == pytest.approx(force, abs=2.0)
    assert last.torque == pytest.approx(np.cross(last.contact_point - tool, last.force), abs=0.1)
    assert np.linalg.norm(last.torque) > 0.5


def test_a_snagged_joint_gives_no_more_force_than_the_arm_could_bear():
    drawn, goal = wander(WORN)
    take = record(Scenario(6, goal), drawn.simulator()).positions_only()
    snagged = take.goal + np.outer(np.clip(take.time - 2, 0, 1), [0, 0, 0.7, 0, 0, 0])
    estimates = estimate_trajectory(replace(take, goal=snagged))
    assert estimates.in_contact[between(estimates, 3, 4)].all()
    assert np.linalg.norm(estimates.force, axis=1).max() < 30


def test_a_parked_arm_is_free_though_its_goal_is_beyond_reach():
    drawn = harder_arm("so101", WORN)
    parked = np.array([0.0, -1.72, 1.6, 1.2, 0.0, 0.0])
    take = record(Scenario(3, Track([(0, parked)])), drawn.simulator(position=parked))
    beyond = replace(take.positions_only(), goal=take.goal + np.array([0, -0.05, 0.05, 0, 0, 0]))
    estimates = estimate_trajectory(beyond)
    assert not estimates.in_contact.any()
    assert np.abs(estimates.force).max() < 0.3


def test_a_follower_that_starts_far_from_its_leader_feels_nothing():
    drawn = harder_arm("so101", RAMPED)
    take = record(Scenario(3, Track([(0, drawn.arm.home + 0.5)])), drawn.simulator(), period=1 / 30)
    assert np.nanmax(np.abs(estimate_trajectory(take.positions_only()).force)) < 1.0


def test_a_signed_current_counts_where_the_goal_is_an_outer_loops():
    drawn = harder_arm("omx", 0)
    take = record(make_scenario("free", drawn.arm), drawn.simulator(), duration=8)
    softer = take.position + 4 * (take.goal - take.position)
    estimates = estimate_trajectory(replace(take, duty=None, goal=softer), drawn.profile)
    assert np.abs(estimates.force).mean() < 0.1


def test_a_jittery_policy_does_not_teach_a_weight_away():
    drawn, random = harder_arm("so101", WORN), np.random.default_rng(0)
    simulator, estimator, lifted = drawn.simulator(), Estimator("so101"), []
    for row in range(300):
        simulator.payload_mass = 0.3 * (row >= 90)
        simulator.goal = drawn.arm.home + np.r_[random.normal(0.0, 0.05, 5), 0.0]
        lifted.append(estimator.step(simulator.frame()).force[2])
        simulator.advance(1 / 30)
    assert np.median(lifted[150:]) == pytest.approx(-2.94, abs=1.0)


def test_a_wrong_goal_at_rest_teaches_nothing():
    """A controller that has yet to move reports the measured pose as its goal."""
    drawn = harder_arm("omx", 0)
    home = drawn.arm.home
    goal = Track([(2, home), (4, home + 0.3), (7, home - 0.3)])
    take = record(Scenario(7, goal), drawn.simulator()).positions_only()
    reported = np.where(take.time[:, None] < 2, take.position, take.goal)
    estimates = estimate_trajectory(replace(take, goal=reported))
    assert abs(np.nanmedian(estimates.force[between(estimates, 2, 7), 2])) < 0.7
