import json
from dataclasses import replace

import numpy as np
import pytest
from demonstrations import ARM, FRAMES, NAMES, Robot, columns_of, episode, example, named, swing
from packing import in_units, pack_recordings

from neural_actuator_ros import FirstSampler, InputError, LeRobotEstimator
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.arm.store import store_profile
from neural_actuator_ros.hardware.calibration import file_identity
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.lerobot.first import contact_phases
from neural_actuator_ros.lerobot.label import Options, label_dataset
from neural_actuator_ros.recordings.lerobot.units import calibrated_units
from neural_actuator_ros.sensing.estimator import estimate_trajectory


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    pack_recordings(folder / "in", [episode(0.3)])
    # With too little friction in the profile, a condition monitor would start to doubt the joints.
    profile = load_profile(ARM)
    servos = replace(profile.servos, coulomb=profile.servos.coulomb / 4)
    save_profile(replace(profile, servos=servos, identified=True), folder / "arm.yaml")
    label_dataset(folder / "in", folder / "out", Options("degrees", profile=[folder / "arm.yaml"]))
    return folder / "out"


def calibration_file(folder):
    file = folder / "follower.json"
    entry = {"drive_mode": 0, "range_min": 700, "range_max": 3400}
    joints = {j.name: {"id": j.servo_id, "homing_offset": j.servo_id, **entry} for j in ARM.joints}
    file.write_text(json.dumps(joints))
    return file


def test_the_second_before_each_onset_is_pre_contact():
    contact = np.array([mark == "x" for mark in "x......xx..x.?.."])
    phases = contact_phases(np.arange(16) / 4, contact, np.arange(16) != 13)
    assert phases.tolist() == [2, 0, 0, 1, 1, 1, 1, 2, 2, 1, 1, 2, 0, -1, 0, 0]


def test_frames_are_drawn_in_proportion_to_their_weight():
    sampler = FirstSampler([-1, 0, 0, 1, 2, -1], num_samples=80_000)
    first = list(sampler)
    assert len(first) == len(sampler) == 80_000
    counts = np.bincount(first, minlength=6)
    np.testing.assert_allclose(counts, np.array([0, 1, 1, 5, 1, 0]) * 10_000, rtol=0.04)
    assert list(sampler) != first
    sampler.set_epoch(0)
    assert list(sampler) == first


@pytest.mark.parametrize(
    ("phases", "weights"), [([], (1, 5, 1)), ([0], (0, 1, 1)), ([5], (1, 5, 1)), ([0], (1, -1, 1))]
)
def test_bad_phases_and_weights_are_refused(phases, weights):
    with pytest.raises(InputError):
        FirstSampler(phases, weights)


def test_a_data_loader_takes_the_sampler(labelled):
    torch = pytest.importorskip("torch")
    phases = columns_of(labelled)["contact_phase"]
    loader = torch.utils.data.DataLoader(phases, 32, sampler=FirstSampler(labelled, (0, 1, 0)))
    assert torch.cat(list(loader)).tolist() == [1] * FRAMES
    with pytest.raises(InputError, match="`label`"):
        FirstSampler(labelled.with_name("in"))


def test_the_control_loop_feeds_the_policy_the_force_of_the_dataset(labelled):
    robot, felt = Robot(0.3), []

    def policy(observation, force):
        felt.append(force)
        return named(swing(len(felt) - 1))

    sensor = LeRobotEstimator(labelled)
    assert np.isnan(sensor.step(robot.get_observation(), -1.0)).all()
    assert "set_action" in sensor.problem
    example("live_force").control_loop(robot, policy, sensor, FRAMES, 30, clock=robot)
    np.testing.assert_allclose(felt, columns_of(labelled)["observation.force"], atol=1e-3)
    assert felt[-1][2] < -2
    assert np.isnan(sensor.step(robot.get_observation(), 8.0)).all()
    assert "gap" in sensor.problem
    assert np.isfinite(sensor.step(robot.get_observation(), 8.03)).all()
    with pytest.raises(InputError, match=r"shoulder_pan\.pos"):
        sensor.step({"x": 0.0}, 9.0)


def test_a_model_that_cannot_be_reproduced_live_is_refused(tmp_path):
    pack_recordings(tmp_path / "in", [episode(0.3)[:20]])
    options = Options("degrees", profile=["default"], model="momentum-observer")
    label_dataset(tmp_path / "in", tmp_path / "out", options)
    with pytest.raises(InputError, match="`default` or `physics`"):
        LeRobotEstimator(tmp_path / "out")


def test_a_calibration_brings_the_stored_profile_of_its_arm(tmp_path):
    pack_recordings(tmp_path / "in", [shown := episode(0.0)[:60]])
    label_dataset(tmp_path / "in", tmp_path / "out", Options("degrees", profile=["default"]))
    arm, file = ARM, calibration_file(tmp_path)

    def force(**options):
        sensor = LeRobotEstimator(tmp_path / "out", **options)
        for frame in shown.frames():
            felt = sensor.step(named(frame.position), frame.time)
            sensor.set_action(named(frame.goal))
        assert not sensor.problem
        return felt

    before = force(calibration=file)
    np.testing.assert_allclose(before, force(), atol=0.05)
    identity = file_identity(arm, read_calibration_file(file, arm))
    store_profile(replace(load_profile(arm), identified=True, identity=identity, tool_mass=0.2))
    assert np.linalg.norm(force(calibration=file) - before) > 0.5
    np.testing.assert_allclose(before, force(), atol=0.05)
    with pytest.raises(InputError, match="once for each arm"):
        force(calibration=[file, file])


@pytest.mark.parametrize("units", ["degrees", "range"])
def test_calibrations_alone_give_each_arm_its_whole_estimate(tmp_path, units):
    file = calibration_file(tmp_path)
    calibration = read_calibration_file(file, ARM)
    profile = replace(load_profile(ARM), identified=True, identity=file_identity(ARM, calibration))
    store_profile(profile)
    scale = calibrated_units(ARM, units, calibration)
    names = [f"{side}_{name}" for side in ("left", "right") for name in NAMES]
    shown = [episode(0.0), episode(0.3)]
    states, actions = np.concatenate([in_units(one, scale) for one in shown], axis=2)
    sensor = LeRobotEstimator(calibration=[file, file], units=units)
    assert np.isnan(sensor.step(dict(zip(names, states[0], strict=True)), 5.0)).all()
    assert not sensor.estimates[1].valid
    sensor.set_action(dict(zip(names, actions[0], strict=True)))
    for time, state, action in zip(shown[0].time, states, actions, strict=True):
        force = sensor.step(dict(zip(names, state, strict=True)), time)
        sensor.set_action(dict(zip(names, action, strict=True)))
    np.testing.assert_allclose(force[[2, 5]], [0, -2.94], atol=0.6)
    assert [estimate.in_contact for estimate in sensor.estimates] == [False, True]
    offline = estimate_trajectory(shown[1], profile)
    np.testing.assert_allclose(sensor.estimates[1].sigma, offline.sigma[-1], atol=1e-3)


def test_neither_dataset_nor_calibration_or_wrong_units_are_refused(tmp_path, labelled):
    with pytest.raises(InputError, match="calibration"):
        LeRobotEstimator()
    with pytest.raises(InputError, match="`degrees` or `range`"):
        LeRobotEstimator(calibration=calibration_file(tmp_path), units="radians")
    with pytest.raises(InputError, match="own units"):
        LeRobotEstimator(labelled, units="range")
