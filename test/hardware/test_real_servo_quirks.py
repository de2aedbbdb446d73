"""What the servos' firmware does behind a driver's back, and that the driver is ready for it."""

import numpy as np
import pytest

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError

GOAL = 42


def calibrated_across_the_seam(bench):
    """Leave shoulder_lift with a counted turn, as calibrating without a power cycle can."""
    servo = bench.servos[1]
    offset, pose = servo["homing_offset"], bench.simulator.position
    servo["homing_offset"] = offset + servo["position"] - 4096 + 200
    bench.place(pose + np.array([0, 0.4, 0, 0, 0, 0]))
    servo["homing_offset"] = offset
    bench.place(pose)
    return bench


def reverse_motor(bench, joint):
    """Swap a motor's leads, which turns round its torque and its back-EMF."""
    bench.simulator.faults.weakness[joint] = 2.0
    servo, family = bench.servos[joint], bench.type.servo
    sense = servo.sense

    def reversed_sense(angle, readings, duration):
        duty, speed = bench.simulator.frame().duty[joint], bench.simulator.velocity[joint]
        current = family.stall_current * (duty + speed / family.free_speed)
        current = current if family.signed_current else abs(current * duty)
        sense(angle, readings | {"current": round(current / family.current_step)}, duration)

    servo.sense = reversed_sense


def test_a_counted_turn_is_hidden_and_drives_the_emulated_joint_away(make_bench):
    bench = calibrated_across_the_seam(make_bench())
    servo, start = bench.servos[1], bench.simulator.position[1]
    assert servo.turns == 1 and 0 <= servo["position"] < 4096
    servo.write(GOAL, servo["position"].to_bytes(2, "little"))
    for _ in range(20):
        bench.advance(0.016)
    assert bench.simulator.position[1] < start - 0.7


def test_a_counted_turn_is_cleared_before_the_first_goal(make_bench, make_rig):
    rig = make_rig(calibrated_across_the_seam(make_bench()))
    rig.run(0.5)
    assert np.ptp(rig.channel("position")[:, 1]) < 0.03 and rig.frame.torque_enabled.all()
    assert not any(servo.eeprom_writes for servo in rig.bench.servos)


@pytest.mark.parametrize("acceleration", [50, 254, 0])
def test_a_clone_that_keeps_its_turn_is_switched_off(make_bench, make_rig, acceleration):
    bench = calibrated_across_the_seam(make_bench())
    bench.servos[1].knows_reset, bench.servos[1]["max_acceleration"] = False, acceleration
    start = bench.simulator.position[1]
    rig = make_rig(bench, timeout=0.3)
    rig.run(0.2)
    away = start - rig.channel("position")[:, 1]
    assert rig.channel("torque_enabled")[away > 0.005, 1].sum() * rig.period < 0.1
    assert abs(away).max() < np.radians(10) and "ran away" in rig.status("shoulder_lift").message


@pytest.mark.parametrize(
    ("cause", "speed"), [("turn", 0.0), ("turn", 1.0), ("turn", -1.0), ("reversed motor", 0.0)]
)
def test_a_joint_that_runs_away_is_stopped_and_the_rest_hold(make_rig, robot, cause, speed):
    rig = make_rig(robot)
    name = rig.type.joint_names[0]
    for cycle in range(50):
        if cycle == 20 and cause == "turn":
            rig.bench.happen(f"turn {name}")
        elif cycle == 20:
            reverse_motor(rig.bench, 0)
        rig.command(**{name: speed * cycle * rig.period + 0.02 * (cycle > 20)})
        rig.step()
    powered, position = rig.channel("torque_enabled")[21:, 0], rig.channel("position")[20:, 0]
    asked = position[0], rig.channel("goal")[20:, 0][np.argmin(powered)]
    assert not powered[-1]
    assert (
        min(asked) - np.radians(10) < position.min() <= position.max() < max(asked) + np.radians(10)
    )
    assert cause != "turn" or powered.sum() * rig.period <= 0.1
    assert "ran away" in rig.status(name).message and rig.driver.hindrance


@pytest.mark.parametrize("acceleration", [50, 254])
def test_hard_work_is_not_taken_for_a_runaway(make_bench, make_rig, robot, acceleration):
    bench = make_bench(robot)
    for servo in bench.servos if robot == "so101" else ():
        servo["max_acceleration"] = acceleration
    rig = make_rig(bench, approach_speed=3.0)
    random, arm = np.random.default_rng(0), rig.type
    for _ in range(40):
        target = arm.to_urdf(arm.home + random.uniform(-0.5, 0.5, len(arm.joints)))
        assert rig.command(**dict(zip(arm.joint_names, target, strict=True))) == ""
        rig.simulator.payload_mass = random.choice([0.0, 0.5])
        rig.simulator.force_in_base = random.normal(0.0, 3.0, 3)
        rig.run(random.uniform(0.05, 0.5))
    assert rig.channel("torque_enabled").all()


@pytest.mark.parametrize("force", [(0, 20, 0), (0, 0, -20)])
def test_a_shove_does_not_drop_the_arm(make_rig, robot, force):
    rig = make_rig(robot)
    rig.simulator.force_in_base = np.array(force, dtype=float)
    rig.run(0.3)
    rig.simulator.force_in_base = np.zeros(3)
    rig.run(0.5)
    assert np.ptp(rig.channel("position"), axis=0).max() > 0.05
    assert rig.channel("torque_enabled").all()


@pytest.mark.parametrize(("rate", "delay"), [(62.5, 0.05), (10.0, 0.0)])
def test_slow_or_late_readings_are_not_taken_for_a_runaway(make_rig, robot, rate, delay):
    rig = make_rig(robot, approach_speed=3.0, rate=rate)
    random, arm = np.random.default_rng(0), rig.type
    for _ in range(30):
        target = arm.to_urdf(arm.home + random.uniform(-0.5, 0.5, len(arm.joints)))
        rig.command(**dict(zip(arm.joint_names, target, strict=True)))
        rig.simulator.payload_mass = random.choice([0.0, 0.4])
        rig.simulator.force_in_base = random.normal(0.0, 3.0, 3)
        for _ in range(round(random.uniform(0.1, 0.6) * rate)):
            began = rig.time + rig.period  # A busy machine may read well after the cycle began.
            for _ in range(round((rig.period + delay * (random.random() < 0.2)) / 0.008)):
                rig.wait(0.008)  # The simulator reports the mean duty of a step.
            assert rig.driver.cycle(began).frame.torque_enabled.all()


def test_a_tripped_xm430_that_powers_itself_on_reboot_recovers(make_bench, make_rig):
    bench = make_bench("omx")
    bench.servos[1]["startup"] = 1
    bench.happen("overload joint2")
    rig = make_rig(bench, torque_on_start=False)
    rig.driver.set_torque(True)
    rig.wait(0.15)
    rig.run(0.1)
    assert rig.frame.torque_enabled.all() and rig.command(joint2=0.1) == ""


def test_servos_with_the_factorys_acceleration_are_powered(make_bench, make_rig):
    bench = make_bench()
    for servo in bench.servos:
        servo["max_acceleration"] = 50
    rig = make_rig(bench)
    assert rig.command(shoulder_pan=0.2) == "" and bench.registers("acceleration") == [50] * 6
    rig.run(0.8)
    assert rig.frame.position[0] == pytest.approx(0.2, abs=0.02)


def test_a_failed_torque_on_leaves_the_arm_as_limp_as_it_was(make_rig):
    rig = make_rig(torque_on_start=False)
    servo, write = rig.bench.servos[3], rig.bench.servos[3].write
    servo.write = lambda address, data: 0 if address == 41 else write(address, data)
    with pytest.raises(InputError, match="wrist_flex"):
        rig.driver.set_torque(True)
    assert not any(rig.bench.registers("torque"))


def test_an_overheated_servo_does_not_snap_back_when_it_has_cooled(make_rig):
    rig = make_rig()
    rig.simulator.payload_mass = 0.4
    rig.bench.happen("overheat shoulder_lift")
    rig.run(0.6)
    assert "No torque in shoulder_lift" in rig.status("commands").message
    rig.driver.set_torque(True)
    assert not rig.step().torque_enabled[1], "not while it is hot"
    rig.simulator.temperature[1] = 40
    assert not rig.run(0.1)[-1].torque_enabled[1] and not rig.frame.faults.any()
    fallen = rig.frame.position[1]
    rig.driver.set_torque(True)
    rig.run(0.5)
    assert fallen > rig.type.home[1] + 0.2 and rig.frame.position[1] > fallen - 0.01
    assert rig.driver.hindrance == ""


def test_overcurrent_clears_when_torque_is_switched_on(make_rig, robot):
    rig = make_rig(robot)
    name = rig.type.joint_names[2]
    rig.bench.happen(f"overcurrent {name}")
    assert rig.run(0.2)[-1].faults[2] == Fault.CURRENT and not rig.frame.torque_enabled[2]
    rig.driver.set_torque(True)
    rig.wait(0.15)
    rig.run(0.1)
    assert rig.frame.torque_enabled.all() and rig.command(**{name: 0.3}) == ""


def test_an_overloaded_joint_forgets_its_goal_and_does_not_leap_when_freed(make_rig):
    rig = make_rig(approach_speed=3.0, stall_protection=False)
    rig.block(0, upper=0.1)
    rig.command(shoulder_pan=0.9)
    rig.until(lambda: rig.frame.faults[0] == Fault.OVERLOAD)
    rig.block(0)
    rig.run(0.5)
    assert rig.frame.position[0] < 0.2 and not rig.frame.faults.any()


@pytest.mark.parametrize("powers_itself", [False, True])
def test_after_a_power_cut_nothing_moves_until_the_arm_is_enabled(make_rig, robot, powers_itself):
    rig = make_rig(robot)
    name = rig.type.joint_names[0]
    goals = rig.run(0.3) and rig.bench.registers("goal")
    for servo in rig.bench.servos if robot == "omx" else ():
        servo["startup"] = int(powers_itself)
    rig.bench.happen("blackout 0.01")
    rig.wait(0.12)
    for servo, goal in zip(rig.bench.servos, goals, strict=True) if powers_itself else ():
        servo["goal"], servo["torque"] = goal, 1
    for _ in range(40):
        rig.step()
        refusal = rig.command(**{name: 0.4})
    assert abs(rig.channel("position")[:, 0]).max() < 0.005 and rig.frame.torque_enabled.all()
    status = rig.status("commands")
    assert "set_torque" in refusal and "lost power" in status.message
    assert status.level == Level.ERROR
    rig.driver.set_torque(True)
    rig.step()
    assert rig.command(**{name: 0.4}) == ""


@pytest.mark.parametrize(("volts", "holds"), [(5, True), (10, False)])
def test_a_power_cut_that_the_servos_outlive_also_holds_the_arm(make_rig, robot, volts, holds):
    rig = make_rig(robot)
    name = rig.type.joint_names[0]
    for supply in (volts, 12):  # Some adapters go on feeding the servos from USB.
        rig.bench.happen(f"supply {supply}")
        for _ in range(20):
            rig.step()
            refusal = rig.command(**{name: 0.4})
    assert ("lost power" in refusal) == holds == (abs(rig.frame.position[0]) < 0.05)
    rig.driver.set_torque(True)
    rig.run(0.1)
    assert rig.command(**{name: 0.4}) == "" and rig.frame.torque_enabled.all()


def test_a_limp_xm430_counts_on_and_torque_brings_it_within_a_turn(make_bench):
    bench = make_bench("omx")
    bench.place(bench.type.home + np.array([2 * np.pi, 0, 0, 0, 0]))
    servo = bench.servos[0]
    assert servo["position"] == 2048 + 4096
    servo.write(64, b"\x01")
    assert servo["position"] == 2048
