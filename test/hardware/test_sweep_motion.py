from functools import cache

import mujoco
import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.behaviours.clearance import Clearance
from neural_actuator_ros.behaviours.motion import TrackingWatch
from neural_actuator_ros.behaviours.sweep import plan_sweep
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.driver import Driver
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.physics.model import load_spec
from neural_actuator_ros.simulation.simulated_arm import SimulatedArm
from neural_actuator_ros.simulation.simulator import Simulator

SO101 = load_arm_type("so101")
RESTING = np.array([0.0, -1.80, 1.62, 1.15, 0.0, -0.15])


@cache
def sweep_of(robot):
    return plan_sweep(load_arm_type(robot))


def sampled(sweep, step=0.05):
    return np.array([sweep.goal(time) for time in np.arange(0, sweep.duration, step)])


@pytest.mark.parametrize("robot", ["so101", "so100", "omx", "franka"])
def test_every_joint_moves_far_slowly_and_fast_within_its_limits(robot):
    arm, sweep = load_arm_type(robot), sweep_of(robot)
    goals = sampled(sweep)
    speeds = np.diff(goals, axis=0) / 0.05
    assert 120 < sweep.duration < 360
    assert (goals > arm.lower).all() and (goals < arm.upper).all()
    assert (np.ptp(goals, axis=0) > 1.2).all()
    assert abs(speeds).max() < 1.6
    for direction in (1, -1):
        assert ((direction * speeds).max(axis=0) > 1.2).all()
        assert (((direction * speeds > 0.1) & (abs(speeds) < 0.5)).sum(axis=0) > 20).all()


@pytest.mark.parametrize("robot", ["so101", "so100", "omx", "franka"])
def test_nothing_touches_the_table_or_the_arm(robot):
    spec = load_spec(load_arm_type(robot))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 1])
    model = spec.compile()
    data = mujoco.MjData(model)
    for goal in sampled(sweep_of(robot), 0.1):
        data.qpos[:] = goal
        mujoco.mj_fwdPosition(model, data)
        for first, second in np.sort(model.geom_bodyid[data.contact.geom], axis=1):
            assert first and model.body_parentid[second] == first


def test_a_move_into_the_table_is_cut_short():
    down = SO101.home + np.array([0, 1.8, 0, 0, 0, 0])
    clearance = Clearance(SO101)
    share = clearance.free_share(SO101.home, down)
    assert 0 < share < 1
    assert clearance.tool_position(SO101.home + share * (down - SO101.home))[2] > 0.04


def test_the_plan_is_repeatable_and_starts_from_a_resting_pose():
    sweep = plan_sweep(SO101, RESTING)
    np.testing.assert_array_equal(sweep.goal(0.0), RESTING)
    np.testing.assert_allclose(sweep.goal(1e9), SO101.home)
    np.testing.assert_array_equal(sweep.poses[-50:], sweep_of("so101").poses[-50:])


def test_calibrated_limits_narrow_the_plan():
    upper = np.array([0.5, *[np.nan] * 5])
    assert plan_sweep(SO101, upper=upper).poses[:, 0].max() < 0.5


def test_a_start_with_nan_is_refused():
    with pytest.raises(InputError, match="finite"):
        plan_sweep(SO101, np.full(6, np.nan))


def test_a_free_arm_on_a_weak_supply_is_not_aborted():
    sweep = sweep_of("so101")
    simulator, watch = Simulator(SO101, supply_voltage=7.4), TrackingWatch(SO101, sweep)
    start = sweep.times[sweep.phases.index("all joints together") - 1]
    for time in np.arange(start, start + 15, 0.016):
        simulator.goal = sweep.goal(time)
        simulator.advance(0.016)
        assert watch.check(time, simulator.frame()) == ""


def test_a_blocked_joint_aborts_and_is_named():
    sweep = sweep_of("so101")
    watch = TrackingWatch(SO101, sweep)
    for time in np.arange(0, 10, 0.016):
        if reason := watch.check(time, Frame(time, SO101.home)):
            break
    assert "shoulder_pan" in reason
    assert abs(sweep.goal(time) - SO101.home).max() < 0.45


@pytest.mark.parametrize("source", [Source.SWEEP, Source.TOPIC])
def test_a_sweep_ends_the_demos_loads_and_other_commands_do_not(source):
    arm = SimulatedArm(SO101, scenario="demo")
    driver, loads = Driver(arm, DriverSettings()), []
    driver.connect()
    for time in np.arange(0, 22, 0.05):
        driver.cycle(time)
        if time > 5:  # The demo holds 300 g by now.
            assert driver.command(source, ["shoulder_pan"], [0.0], time) == ""
            simulator = arm.simulator
            held = simulator.payload_mass, simulator.jaw_stop is not None
            loads.append([*held, simulator.force_in_base[1], simulator.faults.friction[2]])
    assert np.any(loads, axis=0).tolist() == [source is Source.TOPIC] * 4
