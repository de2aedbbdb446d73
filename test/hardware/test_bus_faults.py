"""What the driver does when the bus, the supply or a servo fails."""

from pathlib import Path

import numpy as np
import pytest

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError

SHORT = 0.15  # s to wait for replies that a test holds back


def largest_goal_step(rig):
    return abs(np.diff(rig.channel("goal"), axis=0)).max()


def test_one_bad_reply_costs_one_frame_and_is_counted_for_its_servo(make_rig, robot):
    rig = make_rig(robot)
    rig.bench.arm.bus.corrupt_next.add(2)
    assert [frame is not None for frame in rig.run(0.048)] == [False, True, True]
    counts = [rig.status(name).values["bad replies"] for name in rig.type.joint_names]
    assert counts[2] == "1" and counts.count("0") == len(counts) - 1


def test_a_noisy_bus_gives_fresh_frames_or_none(make_rig, robot):
    rig = make_rig(robot, timeout=0.3)
    name = rig.type.joint_names[0]
    rig.bench.happen("corrupt 0.04")
    rig.bench.happen(f"drop 0.1 {name}")
    for cycle in range(150):
        rig.command(**{name: 0.5 * np.sin(cycle / 20)})
        if frame := rig.step():
            np.testing.assert_allclose(frame.position, rig.simulator.position, atol=0.002)
    assert 70 < len(rig.frames) < 135
    assert largest_goal_step(rig) <= 2 * 3.0 * rig.period + 1e-9
    assert f"most at {name}" in rig.status("bus").message


def test_an_unplugged_arm_reconnects_without_a_jump_and_forgets_its_target(make_rig, robot):
    rig = make_rig(robot)
    name = rig.type.joint_names[0]
    rig.command(**{name: 0.9})
    rig.run(0.3)
    rig.bench.happen("unplug 1")
    assert not any(rig.run(0.9))
    assert rig.status("bus").level == Level.STALE and "Plug" in rig.status("bus").message
    assert "no telemetry" in rig.command(**{name: 0.8})
    with pytest.raises(InputError, match="not connected"):
        rig.driver.arm.set_torque(True)
    assert all(rig.run(1.0)[-20:])
    assert largest_goal_step(rig) < 0.01 and rig.frame.goal[0] < 0.2
    assert rig.status("bus").values["reconnections"] == "1"
    assert rig.command(**{name: 0.3}) == ""


def test_another_arm_on_the_same_port_is_not_driven(make_rig):
    rig = make_rig()
    rig.bench.happen("unplug 0.2")
    rig.bench.servos[0]["homing_offset"] += 1
    assert not any(rig.run(1.0))
    assert "another calibration" in rig.status("bus").message


def test_a_restarted_servo_is_noticed_and_powered_where_it_stands(make_rig, robot):
    rig = make_rig(robot)
    name = rig.type.joint_names[1]
    rig.run(0.2)
    rig.bench.happen(f"reset {name}")
    rig.bench.servos[1].silent_for = 0.0
    frame = rig.step()
    assert frame.faults[1] == Fault.RESET and frame.torque_enabled.all()
    assert frame.goal[1] == pytest.approx(frame.position[1], abs=0.003)
    assert not rig.step().faults.any()
    assert "restarted" in rig.status(name).message
    assert not any(servo.eeprom_writes for servo in rig.bench.servos)


def test_a_servo_that_restarts_with_torque_on_and_a_wild_goal_is_caught(make_rig):
    rig = make_rig()
    rig.bench.registers("goal")
    rig.bench.servos[0]["goal"] = 0
    frame = rig.step()
    assert frame.faults[0] == Fault.RESET
    assert frame.goal[0] == pytest.approx(frame.position[0], abs=0.003)


def test_a_wild_goal_is_not_adopted_when_the_bus_fails_during_the_recovery(make_rig):
    rig = make_rig()
    rig.bench.registers("goal")
    servo = rig.bench.servos[0]
    servo["goal"], write = 1900, servo.write
    servo.write = lambda address, data: 0
    assert rig.step() is None
    servo.write = write
    frame = rig.step()
    assert frame.goal[0] == pytest.approx(frame.position[0], abs=0.003)


def test_after_a_power_cut_the_arm_holds_where_it_fell_with_its_gains(make_bench, make_rig):
    bench = make_bench("omx")
    bench.servos[1]["p_gain"] = 1200
    rig = make_rig(bench, timeout=SHORT)
    bench.happen("reset")
    rig.wait(0.06)
    fallen = rig.type.home + 0.3
    bench.place(fallen)
    rig.frames.clear()
    rig.until(lambda: rig.frames)
    assert (rig.frame.faults == Fault.RESET).all() and rig.frame.torque_enabled.all()
    np.testing.assert_allclose(rig.frame.goal, rig.frame.position, atol=0.003)
    assert abs(rig.frame.goal - rig.type.home).min() > 0.2
    assert bench.registers("p_gain")[1] == 1200


def test_a_servo_that_keeps_restarting_is_left_limp(make_rig):
    rig = make_rig()
    for _ in range(2):
        rig.bench.happen("reset elbow_flex")
        rig.bench.servos[2].silent_for = 0.0
        rig.run(0.1)
    assert rig.bench.registers("torque") == [1, 1, 0, 1, 1, 1]
    assert "No torque in elbow_flex" in rig.status("commands").message


def test_a_silent_servo_is_named(make_rig):
    rig = make_rig(timeout=SHORT)
    rig.bench.happen("silence 0.25 elbow_flex")
    assert not any(rig.run(0.22))
    assert "elbow_flex" in rig.status("bus").message
    rig.until(lambda: rig.status("bus").level != Level.STALE)


def test_an_overloaded_gripper_keeps_publishing_and_names_the_recovery(make_rig, robot):
    rig = make_rig(robot)
    name = rig.type.joint_names[-1]
    rig.bench.happen(f"overload {name}")
    assert all(frame.faults[-1] == Fault.OVERLOAD for frame in rig.run(0.1))
    status = rig.status(name)
    assert status.level == Level.ERROR and "Overload" in status.message
    assert "torque off and on" in status.message
    assert rig.command(**{rig.type.joint_names[0]: 0.1}) == ""
    rig.driver.set_torque(False)
    rig.driver.set_torque(True)
    rig.wait(0.15)
    rig.until(lambda: rig.frame.torque_enabled.all() and not rig.frame.faults.any())


def test_an_overheated_servo_stays_off_and_the_rest_hold(make_rig, robot):
    rig = make_rig(robot)
    first, _, third = rig.type.joint_names[:3]
    rig.command(**{first: 0.9})
    rig.bench.happen(f"overheat {third}")
    rig.run(0.3)
    assert rig.bench.registers("torque")[:4] == [1, 1, 0, 1]
    assert rig.frame.goal[0] < 0.05 and "Overheated" in rig.status(third).message


def test_a_temperature_glitch_raises_no_alarm(make_rig):
    rig = make_rig()
    rig.run(0.1)
    rig.bench.happen("glitch wrist_flex")
    assert rig.step().temperature[3] == 92
    assert rig.status("wrist_flex").level == Level.OK


def test_supply_sag_is_published_for_each_servo_and_warned_of(make_rig):
    rig = make_rig()
    rig.run(0.1)
    rig.bench.happen("supply 9.5")
    rig.run(0.2)
    np.testing.assert_allclose(rig.frame.voltage, 9.5, atol=0.3)
    rig.bench.happen("supply 12.2")
    rig.run(0.2)
    assert "sagged" in rig.status("elbow_flex").message


def test_low_voltage_servos_on_12_volts_are_named_as_the_mix_up(make_bench, make_rig):
    rig = make_rig(make_bench(low_voltage=True, supply_voltage=12.0))
    status = rig.status("gripper")
    assert status.level == Level.ERROR and not rig.frame.torque_enabled.any()
    assert "4.0 to 8.0 V" in status.message and "7.4 V servo on a 12 V supply" in status.message


def test_the_usb_latency_timer_is_reported_with_its_fix(make_rig, tmp_path, monkeypatch):
    rig = make_rig("omx")
    timer = tmp_path / "sys" / Path(rig.bench.port).resolve().name / "device" / "latency_timer"
    timer.parent.mkdir(parents=True)
    timer.write_text("16\n")
    monkeypatch.setattr("neural_actuator_ros.hardware.ports.SYSFS_TTY", tmp_path / "sys")
    rig.period = 0.032
    rig.run(4.1)
    status = rig.status("bus")
    assert f"echo 1 | sudo tee {timer}" in status.message and "Only 31 of 62.5 Hz" in status.message
    assert status.values["latency timer [ms]"] == "16"
