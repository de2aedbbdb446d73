from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neural_actuator_ros import InputError
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.behaviours.sweep import plan_sweep
from neural_actuator_ros.identification.identify import holding, identify
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.simulation.scenarios import Scenario, make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
DEFAULT = load_profile(ARM)
# A weaker, stiffer arm with a camera, a P gain of 32 and a badly homed elbow.
OTHER = replace(
    DEFAULT,
    tool_mass=DEFAULT.tool_mass + 0.08,
    servos=replace(
        DEFAULT.servos.at_p_gain(np.full(6, 32.0)),
        stall_torque=0.7 * DEFAULT.servos.stall_torque,
        coulomb=1.4 * DEFAULT.servos.coulomb,
        zero_offset=np.array([0, 0, 0.1, 0, 0, 0]),
    ),
)


@cache
def free(seed, seconds, payload=0.0):
    simulator = Simulator(ARM, OTHER)
    simulator.payload_mass = payload
    recording = record(make_scenario("free", ARM, seed), simulator, duration=seconds)
    return replace(recording, force=None)


@cache
def fitted():
    return identify([free(0, 30)])


def mean_force(recording, profile):
    return estimate_trajectory(recording, profile).force[60:].mean(axis=0)


def test_free_motion_alone_removes_the_false_force_of_another_arm():
    assert np.linalg.norm(mean_force(free(1, 8), replace(DEFAULT, identified=True))) > 0.7
    assert np.linalg.norm(mean_force(free(1, 8), fitted().profile)) < 0.1
    assert fitted().error[:5].max() < 0.3 * fitted().error_before[:5].max()
    assert fitted().profile.identified and not fitted().scaled_by_labels


def test_the_p_gain_is_recognised_from_the_duty():
    assert fitted().profile.servos.p_gain[:5] == pytest.approx(32, abs=1)


@cache
def weighed():
    return identify([free(0, 30), holding(free(2, 10, 0.2), 0.2)]).profile


def test_one_known_weight_fixes_the_scale_and_uncovers_the_camera():
    profile = weighed()
    assert mean_force(free(3, 6, 0.4), profile) == pytest.approx([0, 0, -3.92], abs=0.3)
    assert profile.tool_mass == pytest.approx(OTHER.tool_mass, abs=0.02)


def test_the_sweep_uncovers_a_badly_homed_joint():
    # It takes the sweep's range of poses to tell the elbow's zero from the shoulder's.
    motion = plan_sweep(ARM)
    sweep = record(Scenario(motion.duration, motion.goal), Simulator(ARM, OTHER))
    zero = identify([replace(sweep, force=None)]).profile.servos.zero_offset
    assert zero == pytest.approx(OTHER.servos.zero_offset, abs=0.03)


def test_motions_that_are_missing_are_named():
    assert any("elbow_flex" in advice for advice in identify([free(0, 30)[:250]]).missing)


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        (lambda r: [r[:60]], "two unbroken seconds"),
        (lambda r: [replace(r, torque_enabled=~r.torque_enabled)], "under power"),
        (lambda r: [replace(r, goal=None)], "no goals"),
        (lambda r: [r, replace(r, arm=load_arm_type("omx"))], "one arm"),
        (lambda r: [replace(r, p_gain=np.full(6, gain)) for gain in (16.0, 32.0)], "P gains"),
        (lambda r: [holding(r, 200)], "kilograms"),
    ],
)
def test_recordings_that_cannot_be_fitted_are_refused(recordings, message):
    with pytest.raises(InputError, match=message):
        identify(recordings(free(1, 8)))
