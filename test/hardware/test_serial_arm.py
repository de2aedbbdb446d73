"""Connecting to and powering a serial arm."""

import logging

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.serial_arm import SerialArm


def test_telemetry_is_the_simulators_in_si_units(make_rig, robot):
    rig = make_rig(robot)
    rig.command(**{rig.type.joint_names[1]: -0.9})
    rig.run(0.5)
    frame, truth = rig.frame, rig.simulator.frame()
    for channel in ("position", "velocity", "duty", "current"):
        np.testing.assert_allclose(getattr(frame, channel), getattr(truth, channel), atol=2e-3)
    assert frame.velocity[1] < -0.2
    assert all(status.level == Level.OK for status in rig.driver.statuses(rig.time))


def test_current_is_in_amperes_and_effort_stays_empty(make_rig):
    rig = make_rig("omx")
    rig.run(0.5)
    counts = rig.bench.registers("current")
    assert any(counts) and rig.frame.effort is None
    np.testing.assert_allclose(rig.frame.current, np.array(counts) * 0.00269)


@pytest.mark.parametrize("rate", [62.5, 200.0])
def test_a_cycle_is_one_block_read_and_one_goal_write(make_rig, robot, rate):
    rig = make_rig(robot, rate=rate)
    rig.run(0.1)
    rig.bench.registers("goal")
    rig.bench.requests.clear()
    assert all(rig.step() for _ in range(20))
    rig.bench.registers("goal")
    assert rig.bench.requests.count(b"\xff\xff\xfe" if robot == "so101" else b"\xff\xff\xfd") == 40
    assert float(rig.status("bus").values["rate [Hz]"]) == pytest.approx(rate)


def test_start_reports_model_firmware_voltage_and_faults(make_bench, make_rig, caplog):
    bench = make_bench(low_voltage=True)
    bench.servos[2]["firmware_minor"] = 9
    bench.happen("overload elbow_flex")
    with caplog.at_level(logging.INFO):
        rig = make_rig(bench)
    line = next(text for text in caplog.messages if text.startswith("elbow_flex"))
    assert all(word in line for word in ("STS3215", "3.9", "V (takes 4.0 to 8.0)", "overload"))
    assert rig.description.servos["gripper"].firmware == "3.10"
    assert rig.description.servos["gripper"].p_gain == 16


def test_torque_comes_on_where_the_arm_stands_even_outside_its_limits(make_bench, make_rig, robot):
    arm = load_arm_type(robot)
    pose = arm.home
    pose[1] = arm.lower[1] - 0.08
    rig = make_rig(make_bench(robot, position=pose))
    rig.command(**{arm.joint_names[1]: pose[1]})
    rig.run(0.5)
    assert rig.frame.torque_enabled.all()
    assert abs(rig.channel("goal") - pose).max() < 0.003
    rig.command(**{arm.joint_names[1]: pose[1] - 0.5})
    rig.run(0.2)
    assert rig.frame.goal[1] == pytest.approx(pose[1], abs=0.003)


def test_a_servo_outside_its_stored_range_returns_to_it_slowly(make_bench, make_rig, robot):
    bench = make_bench(robot)
    bench.servos[0]["min_position"], bench.servos[0]["max_position"] = 2448, 3000
    bench.servos[0]["drive_mode" if robot == "omx" else "mode"] = 0
    rig = make_rig(bench, offsets={bench.type.joint_names[0]: 0.001})
    rig.run(2.0)
    speed, position = abs(rig.channel("velocity")[:, 0]), rig.channel("position")[:, 0]
    assert speed[abs(position - position[-1]) > 0.08].max() < 0.7
    assert speed.max() < 1.2  # The limit is lifted just before it arrives.
    assert bench.registers("position")[0] == pytest.approx(2448, abs=40)
    assert bench.registers("speed_limit")[0] == 0


def test_a_lost_goal_write_cannot_make_torque_on_jump(make_bench, make_rig):
    bench = make_bench("omx")
    servo, lost = bench.servos[1], []
    write = servo.write
    servo.write = lambda at, data: lost.append(at) if at == 116 and not lost else write(at, data)
    rig = make_rig(bench, torque_on_start=False)
    rig.driver.set_torque(True)
    assert lost and abs(bench.registers("goal")[1] - bench.registers("position")[1]) <= 1


def test_a_limp_arm_gets_no_goals_and_is_powered_where_it_was_put(make_rig, robot):
    rig = make_rig(robot)
    rig.driver.set_torque(False)
    goals = rig.bench.registers("goal")
    assert "Torque is off" in rig.command(**{rig.type.joint_names[0]: 0.3})
    rig.run(0.1)
    assert rig.bench.registers("goal") == goals and not any(rig.bench.registers("torque"))
    pose = rig.type.home + 0.4
    rig.bench.place(pose)
    rig.driver.set_torque(True)
    np.testing.assert_allclose(rig.step().goal, pose, atol=0.003)


def test_a_restarted_driver_neither_sags_nor_lets_go(make_rig):
    first = make_rig()
    first.simulator.payload_mass, first.simulator.jaw_stop = 0.3, 0.55
    first.command(gripper=0.47)
    first.run(0.6)
    first.driver.shutdown(first.wait)
    goals = first.bench.registers("goal")
    make_rig(first.bench).run(0.1)
    assert [first.bench.registers("goal")[i] for i in (1, 2, 5)] == [goals[i] for i in (1, 2, 5)]


def test_another_programs_profile_and_watchdog_are_cleared(make_bench, make_rig):
    bench = make_bench("omx")
    for servo in bench.servos:
        servo["speed_limit"], servo["watchdog"] = 3000, -1
    rig = make_rig(bench)
    rig.command(joint1=0.2)
    rig.run(0.7)
    assert rig.frame.position[0] == pytest.approx(0.2, abs=0.03)
    assert bench.registers("current_limit")[4] == 200


def test_another_programs_slow_move_is_not_finished_at_full_speed(make_bench, make_rig, robot):
    bench = make_bench(robot)
    for servo in bench.servos:
        servo["goal"], servo["torque"] = servo["position"], 1
    moving = bench.servos[0]
    goal = moving.model.registers["goal"]
    moving.write(goal.address, goal.encode(moving["goal"] + 500))
    bench.servos[0]["speed_limit"] = 300 if robot == "so101" else 2000
    for _ in range(20):
        bench.advance(0.016)
    start, servo, unshaped_leads = bench.simulator.position[0], bench.servos[0], []
    write = servo.write

    def watched(address, data):
        error = write(address, data)
        if servo["torque"] and not servo["speed_limit"]:
            unshaped_leads.append(abs(servo["goal"] - servo["position"]))
        return error

    servo.write = watched
    rig = make_rig(bench)
    rig.run(0.5)
    assert max(unshaped_leads) < 20, "not even between two writes"
    assert start > 0.03 and rig.frame.position[0] == pytest.approx(start, abs=0.03)


def test_a_servo_in_another_mode_is_not_powered(make_bench, make_rig, robot):
    bench = make_bench(robot)
    bench.servos[2]["mode"] = 1
    rig = make_rig(bench)
    assert not any(bench.registers("torque"))
    assert "operating mode 1" in rig.status(rig.type.joint_names[2]).message
    with pytest.raises(InputError, match="position mode"):
        rig.driver.set_torque(True)


def test_ticks_beyond_one_turn_are_flagged_and_never_driven(make_bench, make_rig):
    bench = make_bench()
    bench.servos[4]["phase"] |= 0x10
    bench.place(bench.type.home + np.array([0, 0, 0, 0, 2 * np.pi + 0.2, 0]))
    rig = make_rig(bench)
    message = rig.status("wrist_roll").message
    assert "Phase bit 4" in message and "outside 0 to 4095" in message
    assert rig.frame.position[4] == pytest.approx(0.2, abs=0.003)
    assert not any(bench.registers("torque"))


def test_ports_that_cannot_be_used_say_why(make_rig, tmp_path):
    (tmp_path / "file").touch()
    rig = make_rig()
    for port, cause in (
        (tmp_path / "none", "no such device"),
        (tmp_path / "file", "not a serial device"),
        (rig.bench.port, "another program"),
        ("", "needs a port"),
    ):
        with pytest.raises(InputError, match=cause):
            SerialArm(rig.type, str(port)).connect()
    with pytest.raises(InputError, match="no serial servo bus"):
        SerialArm(load_arm_type("franka"), rig.bench.port)


def test_a_missing_or_foreign_servo_is_named_and_the_port_freed(make_bench, make_rig):
    bench = make_bench("omx")
    bench.happen("silence 1 joint3")
    with pytest.raises(InputError, match=r"joint3 \(ID 13\)"):
        make_rig(bench, timeout=0.1)
    bench.advance(1.0)
    bench.servos[0]["model"] = 1060
    with pytest.raises(InputError, match=r"joint1 .*model 1060"):
        make_rig(bench)


def test_a_current_limited_gripper_keeps_its_object_when_the_driver_restarts(make_rig):
    first = make_rig("omx", approach_speed=3.0)
    first.simulator.jaw_stop = 0.1
    first.command(gripper_left_joint=-0.011)
    first.run(0.6)
    first.driver.shutdown(first.wait)
    second = make_rig(first.bench)
    second.run(0.1)
    assert second.frame.duty[4] == first.frame.duty[4] < -0.2


def test_a_joint_past_the_encoders_seam_is_kept_off_it_and_named(make_bench, make_rig):
    bench = make_bench()
    bench.place(bench.type.home + np.array([0, 0, 0, 0, 2.7, 0]))
    rig = make_rig(bench, offsets={"wrist_roll": 1.57}, approach_speed=3.0)
    assert rig.command(wrist_roll=rig.frame.position[4] + 0.9) == ""
    rig.run(0.4)
    assert bench.registers("goal")[4] == 4055
    assert "seam" in rig.status("wrist_roll").message


def test_an_arm_that_was_left_holding_is_not_called_limp(make_rig):
    first = make_rig()
    first.driver.shutdown(first.wait)
    rig = make_rig(first.bench, torque_on_start=False)
    assert "still powered" in rig.status("commands").message
    rig.driver.set_torque(False)
    rig.step()
    assert "Torque is off" in rig.status("commands").message
