import numpy as np
import pytest

from neural_actuator_ros import InputError
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.simulation.scenarios import SCENARIOS, make_scenario
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")


def run(simulator, seconds):
    for _ in range(round(seconds / 0.05)):
        simulator.advance(0.05)
    return simulator.frame()


@pytest.mark.parametrize("name", ["so101", "omx", "franka"])
def test_an_arm_reaches_its_goal_and_stays_there(name):
    arm = load_arm_type(name)
    simulator = Simulator(arm)
    simulator.goal = arm.home + 0.2
    settled = run(simulator, 2).position
    assert settled == pytest.approx(simulator.goal, abs=0.04)
    assert run(simulator, 2).position == pytest.approx(settled, abs=0.002)


def test_the_same_load_shows_as_different_duties_after_lifting_and_lowering():
    duties = []
    for start in (0.3, -0.3):
        simulator = Simulator(ARM, position=ARM.home + start)
        simulator.payload_mass = 0.3
        for share in np.linspace(1, 0, 30):
            simulator.goal = ARM.home + share * start
            simulator.advance(0.05)
        duties.append(run(simulator, 0.5).duty[1])
    assert duties[0] < duties[1] - 0.1 < 0


def test_a_stuck_joint_hides_a_small_push_and_yields_to_a_large_one():
    simulator = Simulator(ARM)
    rest = run(simulator, 0.5).position[0]
    simulator.force_in_base = np.array([0, 0.3, 0])
    assert run(simulator, 0.5).position[0] == rest
    simulator.force_in_base = np.array([0, 5.0, 0])
    assert run(simulator, 0.5).position[0] < rest - 0.02


def test_registers_come_in_the_servos_steps():
    simulator = Simulator(ARM)
    simulator.goal = ARM.home + 0.3
    frame, family = run(simulator, 0.1), ARM.servo
    assert frame.velocity.min() > 0
    for values in (frame.position / family.position_step, frame.velocity / family.velocity_step):
        assert values == pytest.approx(values.round())


def test_a_stalled_jaw_heats_and_pulls_the_supply_down():
    simulator = Simulator(ARM)
    idle = run(simulator, 0.5)
    simulator.jaw_stop, simulator.goal[-1] = 0.4, 0.0
    stalled = run(simulator, 6)
    assert stalled.position[-1] == pytest.approx(0.4, abs=0.01)
    assert stalled.temperature[-1] >= stalled.temperature[0] + 2
    assert stalled.voltage.mean() < idle.voltage.mean() - 0.1


def test_a_limp_arm_falls_under_a_load():
    simulator = Simulator(ARM)
    height, simulator.payload_mass = simulator.tool_position[2], 0.2
    simulator.torque_enabled[:] = False
    assert not run(simulator, 1).duty.any()
    assert simulator.tool_position[2] < height - 0.05


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_repeats_without_a_jump(name):
    scenario = make_scenario(name, ARM)
    times = np.arange(0, scenario.duration + 1, 0.02)
    goals = np.array([scenario.goal_at(ARM, time) for time in times])
    assert goals[0] == pytest.approx(ARM.home)
    assert np.abs(np.diff(goals, axis=0)).max() < 0.04


def test_an_unknown_scenario_lists_the_known_ones():
    with pytest.raises(InputError, match="demo, still"):
        make_scenario("dance", ARM)
