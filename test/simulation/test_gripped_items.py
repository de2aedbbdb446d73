"""What the simulated jaw squeezes, carries and drops."""

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.simulation.scene import Item
from neural_actuator_ros.simulation.simulator import Simulator


def closed_on(robot, item):
    simulator = Simulator(load_arm_type(robot))
    simulator.scene.item, simulator.duty_limit[-1] = item, 0.15
    simulator.goal[-1] = simulator.arm.lower[-1]
    simulator.advance(1.5)
    simulator.advance(0.01)
    return simulator


@pytest.mark.parametrize("robot", ["so101", "omx"])
@pytest.mark.parametrize("stiffness", [5e3, 1e5])
def test_an_item_stops_the_jaw_weighs_on_the_tool_and_falls_when_let_go(robot, stiffness):
    simulator = closed_on(robot, item := Item(0.035, stiffness, mass=0.1))
    opening = simulator.arm.jaw.width(simulator.position[-1])
    assert 4 < item.squeeze < 40 and abs(simulator.velocity[-1]) < 0.01
    assert opening == pytest.approx(0.035 - item.squeeze / stiffness, abs=1e-4)
    np.testing.assert_allclose(simulator.true_force(), [0, 0, -0.981])
    simulator.goal = simulator.arm.home
    simulator.advance(1.0)
    assert item.gone and not simulator.true_force().any()


def test_too_heavy_an_item_is_left_behind():
    simulator = closed_on("so101", item := Item(mass=5.0))
    assert item.squeeze and not item.carried
    simulator.goal[1] -= 0.3
    simulator.advance(0.5)
    assert item.gone and not item.squeeze
