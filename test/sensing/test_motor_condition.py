from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros import Estimator
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.sensing.health.baseline import measure_baseline
from neural_actuator_ros.sensing.health.report import report_health
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
OWN = replace(load_profile(ARM), identified=True, baseline={"scatter": np.full(6, 0.02)})


def simulate(scenario, duration, **faults):
    """Each fault is (joint or joints, size)."""
    simulator = Simulator(ARM, OWN)
    for kind, (joint, size) in faults.items():
        getattr(simulator.faults, kind)[joint] = size
    return record(make_scenario(scenario, ARM, 3), simulator, duration=duration, period=0.02)


def blamed(report):
    return [joint for joint, findings in enumerate(report.findings) if findings]


@pytest.fixture(scope="module")
def stiff_elbow():
    return simulate("free", 20, friction=(2, 0.5))


@pytest.mark.parametrize(
    ("kind", "joint", "size", "words"),
    [
        ("friction", 0, 0.3, "tight screw"),
        ("weakness", 1, 0.4, "motor is weak"),
        ("stiffness", 3, 1.5, "spring"),
        ("slip", 1, 0.75, "horn"),
        ("backlash", 4, 0.1, "gears"),
    ],
)
def test_each_kind_of_fault_is_placed_and_named(kind, joint, size, words):
    report = report_health([simulate("free", 25, **{kind: (joint, size)})], OWN)
    assert blamed(report) == [joint]
    assert report.lowest[joint] < 0.5
    assert words in report.findings[joint][0].text
    assert report.profile.level == Level.OK


@pytest.mark.parametrize("scenario", ["pushes", "payloads"])
def test_forces_on_the_tool_are_no_fault(scenario):
    report = report_health([simulate(scenario, 25)], OWN)
    assert blamed(report) == []
    assert (report.lowest[:5] > 0.75).all()


def test_an_arm_that_stands_still_is_not_assessed():
    assert np.isnan(report_health([simulate("still", 4)], OWN).condition).all()


@pytest.mark.parametrize("profile", [None, replace(OWN, baseline={})])
def test_a_motor_without_a_baseline_is_not_called_sound(profile):
    estimator = Estimator(ARM, profile)
    assert np.isnan(estimator.run(simulate("free", 25)).condition).all()
    assert "not assessed (no baseline)" in estimator.motor_statuses()[0].message


def test_friction_that_all_joints_share_is_no_fault():
    assert blamed(report_health([simulate("free", 25, friction=(3, 0.11))], OWN)) == [3]
    assert blamed(report_health([simulate("free", 25, friction=(slice(5), 0.11))], OWN)) == []


def test_a_joint_is_not_judged_at_speeds_that_its_baseline_never_saw(stiff_elbow):
    slow = replace(OWN, baseline={**OWN.baseline, "speed": np.full(6, 0.01)})
    assert np.isnan(report_health([stiff_elbow], slow).condition).all()


def test_a_fault_is_not_a_confident_force(stiff_elbow):
    estimates = Estimator(ARM, OWN).run(stiff_elbow)
    late = estimates.time > 10
    assert (estimates.condition[late, 2] < 0.5).all()
    assert np.isnan(estimates.condition[0]).all()
    covered = np.abs(estimates.force[late]) < 2 * estimates.sigma[late]
    assert covered.all(axis=1).mean() > 0.9
    assert estimates.in_contact[late].mean() < 0.1


def test_a_mended_joint_recovers(stiff_elbow):
    mended = simulate("free", 20)
    report = report_health([stiff_elbow, replace(mended, time=mended.time + 60)], OWN)
    assert report.lowest[2] < 0.2
    assert report.condition[-1, 2] > 0.9


def test_a_baseline_takes_in_what_the_arm_had_when_it_was_measured(stiff_elbow):
    baseline = measure_baseline(ARM, OWN, [stiff_elbow[::2]] * 4)
    assert baseline["friction"] == pytest.approx([0, 0, 0.5, 0, 0, 0], abs=0.06)
    assert blamed(report_health([stiff_elbow], replace(OWN, baseline=baseline))) == []


def test_several_joints_off_at_once_point_to_the_profile():
    report = report_health([simulate("free", 12, friction=([0, 2, 3], 0.3))], OWN)
    assert report.profile.level == Level.WARN
    assert "does not fit this arm at shoulder_pan, elbow_flex, wrist_flex" in report.profile.message


def test_the_demo_finds_its_stiff_joint_with_the_default_profile():
    report = report_health([record(make_scenario("demo", ARM), Simulator(ARM), duration=30)])
    assert blamed(report) == [2]
    assert not (report.condition[report.time < 19] < 0.75).any()
    assert report.findings[2][0].text.startswith("elbow_flex needs")
    assert "does not fit" not in report.profile.message


def test_no_motor_is_flagged_in_real_payloads_and_pushes(shared):
    folders = ("so101", "force_sensor", "motor_condition/pick_place_empty")
    paths = find_recordings(shared / "data/nad" / folder for folder in folders)
    assert len(paths) >= 9
    for path in paths:
        assert blamed(report_health([load_recording(path)])) == [], path


def test_another_real_arm_is_no_fault(shared):
    motion = load_recording(shared / "data/sage/custom_motion.parquet")[:1500]
    assert blamed(report_health([motion])) == []


def test_friction_added_to_a_real_motion_is_found(shared):
    motion = load_recording(shared / "data/sage/single_joint_wrist_roll.parquet")[:1500]
    assert blamed(report_health([motion], OWN)) == []
    # 0.3 N·m more of the loop's 20 N·m per radian, along the motion.
    lead = 0.015 * np.sign(np.roll(motion.position, -5, 0) - np.roll(motion.position, 5, 0))
    altered = replace(motion, goal=motion.goal + lead * (np.arange(6) == 4))
    assert blamed(report_health([altered], OWN)) == [4]


def test_preparing_between_steps_changes_no_estimate(stiff_elbow):
    plain, prepared = Estimator(ARM, OWN), Estimator(ARM, OWN)
    for frame in stiff_elbow.frames():
        expected, found = plain.step(frame), prepared.step(frame)
        prepared.prepare()
        prepared.prepare()
        assert np.array_equal(found.force, expected.force)
        assert np.array_equal(found.condition, expected.condition, equal_nan=True)
    assert found.condition[2] < 0.5


def test_learning_a_real_arms_strength_is_no_growth_of_friction(shared):
    motion = load_recording(shared / "data/sage/repetitive_motion.parquet")
    assert np.isnan(Estimator(ARM).run(motion).condition).all()
