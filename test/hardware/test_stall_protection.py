"""Backing off must spare the motor, and never drop what the arm holds."""

import numpy as np
import pytest

from neural_actuator_ros.arm.status import Level

STRETCHED = np.array([0.0, 0.5, -0.6, 0.0, 0.0, 0.6])


def blocked(make_rig, robot="so101", **settings):
    rig = make_rig(robot, approach_speed=3.0, **settings)
    rig.block(0, upper=0.1)
    rig.command(**{rig.type.joint_names[0]: 0.8})
    return rig


def test_a_joint_that_keeps_pushing_is_backed_off_and_resumes_gently_when_freed(make_rig, robot):
    rig = blocked(make_rig, robot)
    name = rig.type.joint_names[0]
    rig.run(0.9)
    assert rig.frame.duty[0] > 0.9 and rig.status(name).level == Level.OK
    for _ in range(130):
        rig.command(**{name: 0.8})
        rig.step()
    assert 0.15 < rig.frame.duty[0] <= 0.3 and not rig.channel("faults").any()
    assert "Stalled" in rig.status(name).message
    rig.block(0)
    rig.frames.clear()
    rig.run(1.5)
    assert rig.frame.goal[0] == pytest.approx(0.8)
    assert np.diff(rig.channel("goal")[:, 0]).max() <= 3.0 * rig.period + 1e-9


def test_a_joint_is_backed_off_from_a_springy_obstacle_too(make_rig, robot):
    rig = make_rig(robot, approach_speed=3.0)
    rig.simulator.faults.stiffness[0] = 25.0
    rig.command(**{rig.type.joint_names[0]: 0.8})
    rig.run(4.0)
    assert (
        rig.channel("duty")[:, 0].max() > 0.9 and rig.frame.duty[0] < rig.driver.settings.stall_duty
    )


def test_a_stalled_joint_may_retreat_at_once(make_rig):
    rig = blocked(make_rig)
    rig.run(2.0)
    rig.command(shoulder_pan=-0.2)
    rig.run(0.4)
    assert rig.frame.position[0] < -0.15 and rig.status("shoulder_pan").level == Level.OK


def test_a_brief_spike_of_effort_is_ignored(make_rig):
    rig = blocked(make_rig)
    rig.run(0.6)
    rig.block(0)
    rig.run(0.8)
    assert np.diff(rig.channel("goal")[:, 0]).min() >= 0


def test_protection_can_be_switched_off(make_rig):
    rig = blocked(make_rig, stall_protection=False)
    rig.run(1.6)
    assert rig.frame.goal[0] == pytest.approx(0.8)


def test_exit_backs_off_a_stall_that_has_only_just_begun(make_rig):
    rig = blocked(make_rig)
    rig.run(0.4)
    rig.driver.shutdown(rig.wait)
    rig.wait(0.05)
    assert 0.15 < rig.simulator.frame().duty[0] <= 0.3


def test_a_gripper_keeps_its_hold_within_its_own_limits_and_warns(make_rig):
    rig = make_rig(approach_speed=3.0)
    rig.simulator.jaw_stop = 0.5
    rig.command(gripper=-0.17)
    rig.run(4.0)
    squeeze = -rig.channel("duty")[5:, 5]
    assert squeeze[10:].max() <= 0.24 and squeeze.min() > 0 and squeeze[-1] > 0.22
    assert not rig.channel("faults").any(), "the servo's own overload trip was not reached"
    assert rig.bench.registers("duty_limit")[5] == 500
    assert "Stalled" in rig.status("gripper").message


def test_heat_is_warned_of_early_and_eases_the_squeeze_further(make_rig):
    rig = make_rig(approach_speed=3.0)
    rig.simulator.temperature[5] = 51
    rig.run(0.2)
    status = rig.status("gripper")
    assert status.level == Level.WARN and "51 °C" in status.message
    rig.simulator.temperature[5], rig.simulator.jaw_stop = 61, 0.5
    rig.command(gripper=0.42)
    rig.run(2.0)
    assert 0.1 < -rig.frame.duty[5] < 0.15


def test_a_heavy_load_is_not_dropped_even_by_hot_motors(make_bench, make_rig, robot):
    bench = make_bench(robot, position=STRETCHED[: 6 if robot == "so101" else 5])
    rig = make_rig(bench, stall_duty=0.2)
    rig.simulator.payload_mass = 0.7
    rig.simulator.temperature[:] = 62
    rig.run(0.9)
    height = rig.simulator.tool_position[2]
    rig.run(3.5)
    assert "Stalled" in rig.status(rig.type.joint_names[1]).message
    assert height - rig.simulator.tool_position[2] < 0.04  # One slip, as friction lets go.
    assert abs(rig.channel("velocity")[-30:]).max() == 0
