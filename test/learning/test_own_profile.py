"""Profiles fitted on demonstrations, as `label` fits them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neural_actuator_ros.lerobot.own_profile import fit_own_profile
from neural_actuator_ros.recordings.lerobot.arms import SAMPLE_FRAMES, find_arms
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.sensing.estimator import estimate_episodes
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scenarios import make_scenario, record

WEAK, RAMPED = 2, 0


@cache
def takes(seed, scenario):
    drawn = harder_arm("so101", seed)
    whole = record(make_scenario(scenario, drawn.arm, seed), drawn.simulator(), period=1 / 30)
    return [whole[start : start + 450] for start in range(0, 1800, 450)]


def unlabelled(recordings):
    return [replace(recording.positions_only(), force=None) for recording in recordings]


def contact(episodes, profile):
    return np.concatenate([e.in_contact for e in estimate_episodes(episodes, profile)])


@pytest.mark.parametrize("seed", [WEAK, RAMPED])
def test_a_fit_through_payloads_is_neither_deaf_nor_jumpy(seed):
    own = fit_own_profile(unlabelled(takes(seed, "payloads") + takes(seed, "free")))
    assert own.fitted
    pushes = takes(seed, "pushes")
    size = np.concatenate([np.linalg.norm(take.force, axis=1) for take in pushes])
    felt = contact(unlabelled(pushes), own.profile)
    assert felt[size > 3].mean() > 0.9
    assert felt[size == 0].mean() < 0.1


@pytest.mark.parametrize("goal", ["elsewhere", "moving"])
def test_a_dead_wrist_is_named_and_left_out(goal):
    episodes = []
    for take in unlabelled(takes(RAMPED, "free")):
        position, goals = take.position.copy(), take.goal.copy()
        position[:, 4], goals[:, 4] = 0.0, 2.0 if goal == "elsewhere" else goals[:, 4]
        episodes.append(replace(take, position=position, goal=goals))
    own = fit_own_profile(episodes)
    assert own.profile.left_out == ("wrist_roll",)
    assert ["wrist_roll" in doubt for doubt in own.doubts] == [True]
    assert contact(episodes, own.profile).mean() < 0.02


def test_a_few_seconds_are_not_fitted():
    own = fit_own_profile([unlabelled(takes(WEAK, "pushes"))[0][:200]])
    assert not own.fitted
    assert not own.profile.identified


def test_real_demonstrations_are_mostly_free(shared):
    dataset = Dataset(shared / "data/lerobot/two-arms/dataset")
    sample = dataset.sample(SAMPLE_FRAMES)
    for arm in find_arms(dataset, sample, None, None, ()):
        episodes = [arm.trajectory(episode, dataset.root) for episode in sample]
        own = fit_own_profile(episodes)
        assert not own.doubts
        assert own.profile.servos.torque_noise.max() < 0.12
        assert contact(episodes, own.profile).mean() < 0.2
