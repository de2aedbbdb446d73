from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neural_actuator_ros import Estimator
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.physics.compiling import blank
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.error_network import NETWORK, load_network, log_error
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.sensing.mechanics import HISTORY_SIZE
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.scenarios import Scenario, Track, record
from neural_actuator_ros.simulation.simulator import Simulator

PUSH = (2.0, -3.0, 2.5)
WEIGHT = (0.0, 0.0, -2.943)


@cache
def swing(robot="so101", push=(0.0, 0.0, 0.0), payload=0.0, rest=0.0, grasps=()):
    """Four seconds of motion, loaded from the first on, then `rest` seconds of standing still."""
    arm = load_arm_type(robot)
    goal = Track([(0, arm.home), (1.3, arm.home + 0.3), (2.7, arm.home - 0.3), (4, arm.home)])
    loads = [Track([(0.8, np.zeros_like(value)), (1.1, value)]) for value in (push, payload)]
    return record(Scenario(4 + rest, goal, *loads, grasps=grasps), Simulator(arm))


def late(estimates, name="force"):
    return np.median(getattr(estimates, name)[150:240], axis=0)


@pytest.mark.parametrize(
    ("robot", "model"),
    [
        ("so101", "default"),
        ("so101", "physics"),
        ("so101", "momentum-observer"),
        ("omx", "default"),
    ],
)
def test_a_push_is_felt_in_all_three_axes(robot, model):
    estimates = estimate_trajectory(swing(robot, PUSH), model=model)
    assert late(estimates) == pytest.approx(PUSH, abs=0.9 if "observer" in model else 0.5)
    assert estimates.in_contact[150:240].all()


@pytest.mark.parametrize("channel", ["effort", "goal"])
def test_a_franka_feels_a_push_by_its_torque_sensors_or_its_goals(channel):
    recording = swing("franka", (10.0, -8.0, 12.0))
    recording = recording if channel == "effort" else recording.positions_only()
    assert late(estimate_trajectory(recording)) == pytest.approx((10, -8, 12), abs=1.5)


@pytest.mark.parametrize("stride", [1, 2, 3])
def test_positions_alone_give_the_force_at_any_rate(stride):
    estimates = estimate_trajectory(swing(push=PUSH)[::stride].positions_only())
    assert np.median(estimates.force[150 // stride :], axis=0) == pytest.approx(PUSH, abs=0.7)


def test_joint_torques_and_tool_axes_agree_with_the_force():
    estimator = Estimator("so101")
    *_, estimate = map(estimator.step, swing(payload=0.3)[:220].frames())
    simulator = Simulator(estimator.arm, position=swing(payload=0.3).position[219])
    rotation = simulator.data.body(estimator.arm.tool_frame).xmat.reshape(3, 3)
    assert rotation @ estimate.force_in_tool == pytest.approx(estimate.force)
    assert estimate.external_torque[1] > 0.5  # A weight pulls the shoulder forwards.
    assert estimate.actuator_torque[1] < -estimate.external_torque[1]


def test_a_squeeze_is_grip_effort_and_no_force():
    estimates = estimate_trajectory(swing(rest=3.0, grasps=((0.2, 8.0),)))
    assert np.linalg.norm(estimates.force, axis=1).max() < 0.3
    assert not estimates.in_contact.any()
    assert estimates.grip_effort[-1] > 0.5 > 10 * estimates.grip_effort[0]


def test_a_weight_is_remembered_at_rest_with_more_doubt():
    estimates = estimate_trajectory(swing(payload=0.3, rest=8.0, grasps=((0.2, 13.0),)))
    assert estimates.force[-1] == pytest.approx(WEIGHT, abs=0.7)
    assert estimates.sigma[-1, 2] > late(estimates, "sigma")[2]


def test_doubt_is_greatest_along_a_stretched_arm():
    arm = load_arm_type("so101")
    stretched = np.array([0.0, 1.3, -1.3, 0.0, 0.0, 0.6])
    goal = Track([(0, stretched + 0.15), (1.5, stretched - 0.15)])
    recording = record(Scenario(1.0, goal), Simulator(arm, position=stretched + 0.15))
    along, across, up = estimate_trajectory(recording).sigma[50]
    assert along > 1.5 * max(across, up)


def test_estimates_are_causal_and_blind_to_labels_and_to_the_clocks_origin():
    recording = swing(push=PUSH)
    shifted = replace(recording, force=None, time=recording.time + 1000)[:150]
    whole = estimate_trajectory(recording).force
    assert estimate_trajectory(shifted).force == pytest.approx(whole[:150], abs=1e-6)


@pytest.mark.parametrize("model", ["default", "momentum-observer"])
@pytest.mark.parametrize("how", ["zero", "set_payload"])
def test_a_known_weight_can_be_left_out(model, how):
    estimator, recording = Estimator("so101", model=model), swing(payload=0.3)
    assert estimator.run(recording[:140]).force[-1, 2] < -2
    estimator.zero() if how == "zero" else estimator.set_payload(0.3)
    after = estimator.run(recording[140:])
    assert np.median(after.force, axis=0) == pytest.approx(
        np.zeros(3), abs=0.3 if model == "default" else 1
    )


def test_a_goal_set_after_the_step_counts_like_one_in_the_frame():
    recording, estimator = swing(push=PUSH).positions_only()[:120], Estimator("so101")
    late_goals = replace(recording, goal=np.vstack([recording.goal[:1], recording.goal[:-1]]))
    for frame, goal in zip(late_goals.frames(), recording.goal, strict=True):
        estimate = estimator.step(frame)
        estimator.set_goal(goal)
    assert estimate.force == pytest.approx(estimate_trajectory(recording).force[-1])


def test_a_stored_error_network_matches_its_onnx_graph(shared):
    arm = load_arm_type("so101")
    folder, history = (
        read_model_folder(shared / "released/v1/filter", arm),
        np.random.default_rng(0).random((HISTORY_SIZE, 9)),
    )
    inputs = np.arcsinh(history.T * folder.normalization()["scale"]).astype(np.float32)
    (expected,) = folder.session().run(None, {"history": inputs})
    network = blank(NETWORK)
    load_network(network, folder)
    found = [log_error(network, column) for column in history.T]
    assert found == pytest.approx(expected[:, 0], abs=1e-4)


def test_a_real_500_gram_weight_is_weighed(shared):
    recording = load_recording(shared / "data/nad/so101/pick_and_place/500g/train/001.csv")
    estimates, time = estimate_trajectory(recording), recording.time
    assert np.median(estimates.force[(time > 5) & (time < 8.5), 2]) == pytest.approx(-4.9, abs=0.7)
    assert np.abs(estimates.force[(time < 3) | (time > 10)]).max() < 0.3
