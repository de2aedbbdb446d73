from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.model_writer import write_model_folder
from neural_actuator_ros.simulation.batch.servo_arms import ServoArms
from neural_actuator_ros.simulation.batch.timing import follow_in_time
from neural_actuator_ros.simulation.predict import predict
from neural_actuator_ros.simulation.reaching import EPISODE_STEPS, GOAL_STEP, SPREAD, Reaching

pytest.importorskip("gymnasium")

from neural_actuator_ros.simulation.environment import ReachEnv

ARM = load_arm_type("so101")
STILL = np.zeros((8, 5))


@pytest.fixture(scope="module")
def env():
    return ReachEnv(8)


def write_model(path, spread, kind="gean"):
    """Two members whose torques are `spread` above and below zero, in every joint."""
    bias = np.float32(spread) * np.float32([1, -1])[:, None, None] * np.ones(6, np.float32)
    write_model_folder(
        path,
        kind=kind,
        arm=ARM,
        settings={"period": 0.02, "armature": [0.02] * 6},
        normalization={
            "input_mean": np.zeros(48),
            "input_std": np.ones(48),
            "torque_mean": np.zeros(6),
            "torque_std": np.full(6, 0.01),
        },
        weights={"0.weight": np.zeros((2, 48, 6), np.float32), "0.bias": bias},
        graph=None,
        card="",
    )
    return path


@pytest.mark.parametrize("robot", ["so101", "omx", "franka"])
def test_a_batch_of_servo_arms_moves_like_the_simulator(robot):
    arm = load_arm_type(robot)
    time = 0.02 * np.arange(100)
    goal = arm.home + 0.2 * np.sin(np.outer(time, np.linspace(2, 5, len(arm.joints))))
    expected = predict(Trajectory(arm, time, goal, goal)).position
    position = follow_in_time(ServoArms(arm, load_profile(arm)), goal[0], goal, time)
    assert np.degrees(np.abs(position - expected).mean()) < 0.15


def test_a_plain_feedback_law_reaches_and_is_rewarded(env):
    returns = []
    for gain in (0.0, 0.35):
        observation, _ = env.reset(seed=1)
        total = 0.0
        for _ in range(EPISODE_STEPS):
            observation, reward, *_, info = env.step(gain * observation[:, :5] * SPREAD / GOAL_STEP)
            assert observation in env.observation_space
            total += reward
        returns.append(total)
    assert np.degrees(info["error"].mean()) < 1.0
    assert (returns[1] > returns[0]).all()


def test_episodes_end_together_restart_on_the_next_step_and_repeat_by_seed(env):
    first, _ = env.reset(seed=3)
    assert len(np.unique(first, axis=0)) == 8
    for step in range(1, EPISODE_STEPS + 1):
        _, _, terminated, truncated, _ = env.step(STILL)
        assert not terminated.any()
        assert truncated.tolist() == [step == EPISODE_STEPS] * 8
    fresh, reward, _, truncated, _ = env.step(STILL)
    assert not (reward.any() or truncated.any() or np.array_equal(fresh, first))
    np.testing.assert_array_equal(env.reset(seed=3)[0], first)


def test_gymnasiums_own_wrappers_take_it(env):
    from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

    wrapped = RecordEpisodeStatistics(NormalizeObservation(env))
    wrapped.reset(seed=0)
    for _ in range(EPISODE_STEPS):
        info = wrapped.step(wrapped.action_space.sample())[-1]
    assert info["episode"]["l"].tolist() == [EPISODE_STEPS] * 8


def test_disagreement_is_taken_off_the_reward(tmp_path):
    model, rewards = write_model(tmp_path / "model", spread=0.5), []
    for penalty in (0.0, 0.025):
        env = ReachEnv(8, model=model, disagreement_penalty=penalty)
        env.reset(seed=0)
        _, reward, _, _, info = env.step(STILL)
        rewards.append(reward)
    np.testing.assert_allclose(info["disagreement"], 6 * 0.5)
    np.testing.assert_allclose(rewards[0] - rewards[1], 0.025 * 6 * 0.5)


def test_a_profile_changes_the_motion(env):
    profile = load_profile(ARM)
    sluggish = replace(profile, servos=replace(profile.servos, viscous=10 * profile.servos.viscous))
    travel = []
    for each in (env, ReachEnv(8, profile=sluggish)):
        each.reset(seed=0)
        travel.append(each.step(STILL + 1)[0][:, 15:20].mean())
    assert 0 < travel[1] < travel[0] / 2


def test_goals_move_in_small_steps_and_stay_near_a_blocked_joint_and_within_limits():
    pose = np.r_[ARM.upper[0] - 0.05, ARM.home[1:]]
    task = Reaching(ARM, pose, pose, ARM.home)
    np.testing.assert_allclose(task.act(np.full(5, 50.0))[1:] - pose[1:], [GOAL_STEP] * 4 + [0])
    for _ in range(20):
        goal = task.act(np.ones(5))
    np.testing.assert_allclose(goal - pose, [0.05, 0.3, 0.3, 0.3, 0.3, 0.0])


def test_bad_input_is_refused(env, tmp_path):
    env.reset()
    for action in (STILL * np.nan, STILL[:, :3], STILL[0]):
        with pytest.raises(InputError, match="finite numbers in the shape"):
            env.step(action)
    with pytest.raises(InputError, match="at least 1"):
        ReachEnv(0)
    with pytest.raises(InputError, match="cannot drive the environment"):
        ReachEnv(model=write_model(tmp_path / "next", 0.0, kind="next"))
    with pytest.raises(InputError, match="one of the two"):
        ReachEnv(model=tmp_path / "next", profile=load_profile(ARM))


def test_stable_baselines_trains_on_it_and_sees_each_episodes_end(env):
    sb3 = pytest.importorskip("stable_baselines3")
    from neural_actuator_ros.learning.stable_baselines import StableBaselinesEnv

    adapted = StableBaselinesEnv(env)
    ppo = sb3.PPO("MlpPolicy", adapted, n_steps=50, batch_size=200, n_epochs=1, seed=0).learn(400)
    assert ppo.rollout_buffer.episode_starts.sum() == 2 * 8
    for _ in range(EPISODE_STEPS):
        observation, _, done, infos = adapted.step(STILL)
    assert done.all() and infos[0]["TimeLimit.truncated"]
    assert not np.array_equal(infos[0]["terminal_observation"], observation[0])
