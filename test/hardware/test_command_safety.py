"""Which commands count, and how fast they act."""

from dataclasses import fields

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.driver import Driver
from neural_actuator_ros.hardware.force_limit import ForceReport
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.simulation.simulated_arm import SimulatedArm

CONTROLLER = Source.CONTROLLER


def goal_speeds(rig, joint):
    return abs(np.diff(rig.channel("goal")[:, joint])) / rig.period


def test_a_first_command_is_approached_gently_and_later_ones_at_the_speed_limit(make_rig):
    rig = make_rig()
    rig.command(shoulder_pan=0.3)
    rig.run(0.7)
    assert goal_speeds(rig, 0).max() == pytest.approx(0.5)
    rig.command(shoulder_pan=1.2)
    rig.run(0.5)
    assert goal_speeds(rig, 0).max() == pytest.approx(3.0)
    assert rig.frame.goal[0] == pytest.approx(1.2)


def test_a_stream_that_starts_at_the_arms_pose_is_followed_at_once(make_rig):
    rig = make_rig()
    for angle in 0.025 * np.arange(1, 20):
        rig.command(shoulder_pan=angle)
        assert rig.step().goal[0] == pytest.approx(angle)


def test_commands_are_matched_by_name_and_the_arm_holds_when_they_stop(make_rig):
    rig = make_rig("omx")
    rig.command(gripper_left_joint=0.008, joint3=0.1, joint1=-0.1)
    rig.run(1.3)
    wanted = [-0.1, -0.2, 0.1, 0.8, 0.008]
    np.testing.assert_allclose(rig.type.to_urdf(rig.frame.goal), wanted, atol=1e-3)
    assert rig.frame.torque_enabled.all() and rig.status("commands").message == "Holding"


def test_goals_stay_within_the_urdf_and_the_calibrated_range(make_bench, make_rig):
    bench = make_bench()
    bench.servos[3]["min_position"], bench.servos[3]["max_position"] = 1448, 2648
    rig = make_rig(bench, approach_speed=3.0, offsets={"wrist_flex": 0.001})
    rig.command(wrist_flex=1.5, gripper=-1.0)
    rig.run(0.4)
    assert bench.registers("goal")[3] == 2648
    assert rig.frame.goal[5] == pytest.approx(rig.type.lower[5])


def test_bad_commands_are_refused_whole_and_explained(make_rig):
    rig = make_rig()
    for names, positions, cause in (
        (["shoulder_pan", "elbow_flex"], [0.1, np.nan], "finite"),
        (["shoulder_pan"], [np.inf], "finite"),
        (["elbow_flex", "shoulder_pan"], [0.3, 1.5], "max_jump"),
        (["shoulder_pan", "knee"], [0.1, 0.1], "no joint 'knee'"),
        (["shoulder_pan"], [], "0 positions"),
        (["shoulder_pan"] * 2, [0.1, 0.2], "once"),
    ):
        assert cause in rig.driver.command(Source.TOPIC, names, positions, rig.time)
        assert cause in rig.status("commands").message
        rig.step()
    assert not np.ptp(rig.channel("goal"), axis=0).any()


def test_one_source_has_the_arm_until_it_falls_silent(make_rig):
    rig = make_rig()
    assert rig.command(Source.SWEEP, shoulder_pan=0.01) == ""
    assert "sweep has the arm" in rig.command(shoulder_pan=0.5)
    rig.run(1.1)
    rig.frames.clear()
    assert rig.command(shoulder_pan=0.5) == ""
    rig.run(0.2)
    assert goal_speeds(rig, 0).max() <= 0.5 + 1e-9


def test_ros2_controls_zeros_never_move_the_arm(make_rig):
    rig = make_rig()
    names = rig.type.joint_names
    zeros = dict.fromkeys(names, 0.0)
    assert "No controller" in rig.command(CONTROLLER, **zeros)
    rig.driver.set_controlled_joints(names[:5])
    assert "all zeros" in rig.command(CONTROLLER, **zeros)
    rig.run(0.1)
    assert not np.ptp(rig.channel("goal"), axis=0).any()
    held = dict(zip(names, rig.frame.goal, strict=True))
    assert rig.command(CONTROLLER, **held | {"shoulder_pan": 0.05, "gripper": 0.0}) == ""
    rig.run(1.2)
    assert rig.frame.goal[0] == 0.05 and rig.frame.goal[5] == held["gripper"]
    assert "controller has the arm" in rig.command(shoulder_pan=0.0)


def test_a_stop_holds_the_arm_until_it_is_cleared(make_rig):
    rig = make_rig()
    rig.command(shoulder_pan=0.9)
    rig.run(0.2)
    rig.driver.set_stopped(True)
    goal = rig.frame.goal[0]
    assert "stopped" in rig.command(shoulder_pan=0.5)
    rig.driver.set_stopped(False)
    rig.run(0.2)
    assert rig.frame.goal[0] == goal
    assert rig.command(shoulder_pan=0.5) == ""


@pytest.mark.parametrize("release", [False, True])
def test_exit_holds_unless_set_to_release_which_is_warned_of(make_rig, robot, release, caplog):
    rig = make_rig(robot, release_on_exit=release)
    rig.driver.shutdown(rig.wait)
    assert set(rig.bench.registers("torque")) == {int(not release)}
    assert ("will fall" in caplog.text) == release
    assert not any(servo.eeprom_writes for servo in rig.bench.servos)


def push_back(rig, newtons, duration):
    for _ in range(round(duration / rig.period)):
        torque = np.array([-0.3 * newtons, 0, 0, 0, 0, 0])
        rig.driver.report_force(ForceReport(rig.time, np.array([0, newtons, 0]), torque))
        rig.step()
    return rig.frame.goal[0]


def test_the_force_limit_stops_motion_into_an_obstacle_but_not_away(make_rig):
    rig = make_rig(force_limit=4.0)
    push_back(rig, 0.0, 0.05)
    rig.command(shoulder_pan=0.9)
    goal = push_back(rig, 1.0, 0.2)
    assert goal > 0.05
    assert 0 <= (eased := push_back(rig, 5.0, 0.4)) < goal
    assert push_back(rig, 3.5, 0.2) == eased
    assert "force_limit" in rig.status("commands").message
    rig.command(shoulder_pan=0.0)
    assert push_back(rig, 5.0, 0.3) == 0.0


def test_the_force_limit_holds_the_arm_without_a_fresh_estimate(make_rig):
    rig = make_rig(force_limit=4.0)
    assert "stale" in rig.command(shoulder_pan=0.9)
    push_back(rig, np.nan, 0.1)
    assert "stale" in rig.command(shoulder_pan=0.9)
    assert push_back(rig, 0.0, 0.1) == pytest.approx(0.0, abs=1e-3)
    assert rig.command(shoulder_pan=0.9) == ""
    rig.run(0.3)
    goal = rig.frame.goal[0]
    rig.run(0.2)
    assert 0 < goal == rig.frame.goal[0]
    assert rig.status("commands").level == Level.ERROR


def test_losing_and_regaining_the_estimator_never_resumes_a_move(make_rig):
    rig = make_rig(force_limit=4.0)
    push_back(rig, 0.0, 0.05)
    rig.command(shoulder_pan=0.9)
    push_back(rig, 0.0, 0.4)
    at_obstacle = push_back(rig, 5.0, 0.5)
    rig.run(1.0)
    assert rig.frame.goal[0] == at_obstacle > 0.05
    # A new estimator cannot see a force that friction has been holding since before its start.
    assert push_back(rig, 0.0, 0.5) == at_obstacle


def test_a_simulated_arm_follows_its_script_until_it_is_commanded():
    driver = Driver(SimulatedArm(load_arm_type("so101")))
    driver.connect()
    goals = [driver.cycle(0.016 * cycle).frame.goal for cycle in range(60)]
    assert goals[-1][0] > 0.1
    driver.command(Source.TOPIC, ["gripper"], [0.6], 0.95)
    later = [driver.cycle(0.016 * cycle).frame.goal for cycle in range(60, 80)]
    assert later[-1][0] == goals[-1][0]


def test_settings_are_described_and_bounded():
    assert all(setting.metadata["description"] for setting in fields(DriverSettings))
    for bad in (0.0, 500.0, float("nan")):
        with pytest.raises(InputError, match="rate"):
            DriverSettings(rate=bad)


@pytest.mark.parametrize("force_limit", [0.0, 200.0])
def test_a_joint_that_was_held_back_does_not_finish_its_move_after_a_stop(make_rig, force_limit):
    rig = make_rig(approach_speed=3.0, force_limit=force_limit)
    rig.block(0, upper=0.1)
    push_back(rig, 0.0, 0.05)
    rig.command(shoulder_pan=0.95)
    assert push_back(rig, 0.0, 0.4) == pytest.approx(0.95)
    rig.run(0.3)  # The estimate goes stale.
    rig.driver.set_stopped(True)
    rig.run(0.25)
    rig.block(0)
    rig.run(0.5)
    assert rig.frame.position[0] < 0.45


def test_one_sender_has_the_arm_and_the_other_is_told(make_rig):
    rig = make_rig()

    def send(sender, angle):
        return rig.driver.command(Source.TOPIC, ["shoulder_pan"], [angle], rig.time, sender)

    for _ in range(60):
        assert send("first", 0.3) == ""
        assert "Another sender has the arm (first)" in send("second", -0.3)
        rig.step()
    assert np.diff(rig.channel("goal")[:, 0]).min() >= 0
    assert "second" in rig.status("commands").message
    rig.run(1.0)
    assert send("second", -0.3) == ""


def test_senders_that_alternate_slowly_do_not_pull_a_joint_to_and_fro(make_rig):
    rig, present = make_rig(), {"first", "second"}
    rig.driver.watch_senders(present.__contains__)

    def send(sender, joint, angle):
        rig.run(1.2)
        return rig.driver.command(Source.TOPIC, [joint], [angle], rig.time, sender)

    assert send("first", "shoulder_pan", 0.3) == send("second", "shoulder_pan", -0.3) == ""
    assert "taken these joints over (second)" in send("first", "shoulder_pan", 0.3)
    assert send("first", "gripper", 0.3) == ""
    assert rig.frame.goal[0] == pytest.approx(-0.3, abs=0.002)
    present.remove("second")
    assert send("first", "shoulder_pan", 0.3) == ""
