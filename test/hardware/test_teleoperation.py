"""A leader and a follower on two emulated buses."""

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.force_feedback import MAX_DUTY
from neural_actuator_ros.hardware.force_limit import ForceReport
from neural_actuator_ros.sensing.estimator import Estimator


@pytest.fixture
def make_pair(make_bench, make_rig):
    def make(robot="so101", lead=0.0, **settings):
        leader = make_bench(robot, leader=True, position=load_arm_type(robot).home + lead)
        return make_rig(robot, leader=leader, **settings)

    return make


def test_the_follower_approaches_a_distant_leader_gently_then_keeps_up(make_pair, robot):
    rig = make_pair(robot, lead=0.5)
    rig.run(1.2)
    assert abs(np.diff(rig.channel("goal"), axis=0)).max() <= 0.5 * rig.period + 1e-9
    rig.leader.arm.hand[0] -= 0.8
    rig.run(0.5)
    np.testing.assert_allclose(rig.frame.goal, rig.leader.simulator.position, atol=0.01)
    assert rig.frame.position[0] < -0.2 and not any(rig.leader.registers("torque"))
    assert "leader has the arm" in rig.command(**{rig.type.joint_names[0]: 0.0})


def test_a_lost_leader_holds_the_follower_and_is_approached_gently_again(make_pair):
    rig = make_pair()
    rig.run(0.1)
    rig.leader.happen("unplug 0.6")
    rig.leader.arm.hand[0] = 1.3
    rig.run(0.5)
    assert rig.status("leader").level == Level.STALE and abs(rig.frame.goal[0]) < 0.01
    rig.run(1.0)
    assert rig.frame.goal[0] > 0.1 and rig.status("leader").level == Level.OK
    assert np.diff(rig.channel("goal")[:, 0]).max() <= 0.5 * rig.period + 1e-9


@pytest.mark.parametrize("phase", [12, 28])
def test_a_wrist_that_wraps_is_not_followed_for_a_turn(make_pair, phase):
    rig = make_pair(lead=np.array([0, 0, 0, 0, 2.6, 0]), approach_speed=3.0)
    rig.leader.servos[4]["phase"] = phase
    rig.leader.simulator.model.jnt_limited[4] = False
    rig.run(1.0)
    rig.leader.arm.hand[4] = 3.5
    rig.run(0.6)
    assert rig.leader.registers("position")[4] % 4096 < 300
    assert rig.frame.goal[4] == pytest.approx(rig.type.upper[4])


def test_the_leaders_trigger_spans_the_followers_jaw(make_bench, make_rig):
    leader = make_bench(leader=True)
    leader.servos[5]["max_position"] = leader.registers("position")[5]
    rig = make_rig(leader=leader, approach_speed=3.0)
    rig.run(0.5)
    assert rig.frame.goal[5] == pytest.approx(rig.type.upper[5], abs=0.01)


@pytest.mark.parametrize("low_voltage", [False, True])
def test_a_leader_may_have_either_supply(make_bench, make_rig, low_voltage):
    leader = make_bench(leader=True, low_voltage=low_voltage)
    rig = make_rig(make_bench(low_voltage=not low_voltage), leader=leader)
    rig.run(0.1)
    assert all(status.level == Level.OK for status in rig.loop.statuses(rig.time))


def test_a_leader_on_the_wrong_supply_is_reported(make_bench, make_rig):
    rig = make_rig(leader=make_bench(leader=True, low_voltage=True, supply_voltage=12.0))
    assert "7.4 V servo on a 12 V supply" in rig.status("leader").message


def test_swapped_ports_do_not_drop_a_holding_follower(make_bench, make_rig):
    first = make_rig()
    first.simulator.payload_mass = 0.2  # more than the gears' friction holds
    first.run(0.5)
    first.loop.shutdown(first.wait)
    with pytest.raises(InputError, match="swapped"):
        make_rig(make_bench(leader=True), leader=first.bench)
    assert all(first.bench.registers("torque"))


def estimated(rig, duration, estimator, delay=0):
    """Run with the estimator in the loop. Return the leader's angles and duties."""
    waiting, rows = [], []
    for _ in range(round(duration / rig.period)):
        estimate = estimator.step(rig.step())
        waiting.append(
            ForceReport(
                estimate.time, estimate.force, estimate.external_torque, estimate.grip_effort
            )
        )
        if len(waiting) > delay:
            rig.driver.report_force(waiting.pop(0))
        rows.append((rig.leader.simulator.position, rig.leader.simulator.frame().duty))
    return np.array(rows).transpose(1, 0, 2)


@pytest.mark.parametrize(("stiffness", "delay"), [(8.0, 0), (1.5, 8)])
def test_the_leader_resists_steadily_at_a_stiff_wall(make_pair, robot, stiffness, delay):
    rig, estimator = make_pair(robot, force_feedback=1.0), Estimator(robot, model="physics")
    rig.block(0, upper=0.2)
    rig.leader.simulator.model.jnt_stiffness[0] = stiffness
    _, duties = estimated(rig, 0.3, estimator, delay)
    assert not duties.any()
    rig.leader.arm.hand[0] = 0.65
    angles, duties = estimated(rig, 3.0, estimator, delay)
    assert abs(duties).max() <= MAX_DUTY + 1e-3
    assert (duties[-60:, 0] < -0.05).all()
    assert np.ptp(angles[-60:, 0]) < 0.01
    yielding = angles[angles[:, 0].argmax() :, 0]
    assert yielding.min() > 0.2, "the leader is never thrown off the wall"
    assert (yielding - np.minimum.accumulate(yielding)).max() < 0.02, "and never bounces"
    assert not any(servo.eeprom_writes for servo in rig.leader.servos)


def squeezing(make_pair, robot="so101", **settings):
    rig, estimator = make_pair(robot, **settings), Estimator(robot, model="physics")
    rig.run(0.05)
    rig.simulator.jaw_stop = rig.type.home[-1] - 0.1
    rig.leader.arm.hand[-1] -= 0.4
    return rig, estimated(rig, 0.9, estimator)[1]


def test_the_leader_resists_a_grasp_and_goes_limp_when_the_estimate_is_stale(make_pair, robot):
    rig, duties = squeezing(make_pair, robot, force_feedback=0.5)
    assert 0.03 < duties[-1, -1] <= MAX_DUTY and not duties[-1, :-1].any()
    rig.run(0.3)
    assert not any(rig.leader.registers("torque"))


def test_feedback_is_off_unless_asked_for(make_pair):
    assert not squeezing(make_pair)[1].any()


def test_exit_leaves_the_leader_limp_with_its_own_limits(make_pair):
    rig, _ = squeezing(make_pair, force_feedback=0.5)
    assert rig.leader.registers("torque")[5]
    rig.loop.shutdown(rig.wait)
    assert not any(rig.leader.registers("torque"))
    assert rig.leader.registers("duty_limit")[5] == 500


def test_a_dynamixel_trigger_spans_a_jaw_that_stores_another_range(make_bench, make_rig):
    follower, leader = make_bench("omx"), make_bench("omx", leader=True)
    follower.servos[4]["min_position"], follower.servos[4]["max_position"] = 1200, 2640
    rig = make_rig(follower, leader=leader, approach_speed=3.0)
    leader.arm.hand[4] = 0.8
    rig.run(0.5)
    assert rig.frame.goal[4] == pytest.approx(leader.simulator.position[4], abs=0.02)
