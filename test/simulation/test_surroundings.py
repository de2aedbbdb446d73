"""The things that can be put around a simulated arm."""

import numpy as np
import pytest
from arm_rig import Bench

from neural_actuator_ros import Arm, InputError
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.simulation.emulator.events import Event
from neural_actuator_ros.simulation.scenarios import ON_A_TABLE, make_scenario
from neural_actuator_ros.simulation.simulated_arm import SimulatedArm

ARM = load_arm_type("so101")


def after(things, duration=1.5, **goals):
    arm = SimulatedArm(ARM, scenario="still")
    arm.arrange(things)
    for joint, angle in goals.items():
        arm.simulator.goal[ARM.joint_names.index(joint)] = angle
    arm.simulator.advance(duration)
    return arm.simulator


def test_the_arm_stands_on_a_table_unless_that_is_taken_away():
    assert -0.01 < after("", shoulder_lift=0.6).tool_position[2] < 0
    assert after("table off", shoulder_lift=0.6).tool_position[2] < -0.02


@pytest.mark.parametrize("side", [-1, 1])
def test_a_wall_leaves_free_the_side_that_the_tool_is_on(side):
    assert not after(f"wall y {0.03 * side}").true_force().any()
    met = after(f"wall y {0.03 * side}", shoulder_pan=-0.3 * side)
    assert met.tool_position[1] == pytest.approx(0.03 * side, abs=0.005)
    assert met.true_force()[1] * side < -2


def test_pushes_payloads_objects_and_hands_act_until_they_are_off():
    np.testing.assert_allclose(after("push 0 2 0, payload 0.1").true_force(), [0, 2, -0.981], 1e-3)
    assert after("object 0.02 0.1", gripper=0.0).true_force()[2] == pytest.approx(-0.981, 1e-3)
    early, late = (after("hand 0.25 0.3 0.1", time).true_force()[1] for time in (0.1, 0.8))
    assert 0 < early < 1.5 < late
    assert not after("push 0 2 0, hand 0 0 1, push off, hand off").true_force().any()


@pytest.mark.parametrize("robot", ["so101", "so100", "omx", "franka"])
def test_no_scenario_runs_into_its_table(robot):
    arm = load_arm_type(robot)

    body = RigidBody(arm, load_profile(arm, None))
    for name in ON_A_TABLE:
        scenario = make_scenario(name, arm)
        times = np.arange(0, scenario.duration, 0.2)
        assert min(body.at(scenario.goal_at(arm, t)).tool_position[2] for t in times) > 0.01, name


def test_they_are_typed_at_the_emulator_like_faults(tmp_path):
    bench = Bench(tmp_path / "tty")
    try:
        for line in ("table -0.02", "wall x 0.4", "push 0 -1 0", "object 0.02"):
            bench.happen(line)
    finally:
        bench.close()
    assert set(bench.simulator.scene.things) == {"table", "wall", "push"}
    assert bench.simulator.scene.item.width == 0.02
    assert Event.parse("push 0 -1 0 at 5", ARM).time == 5


@pytest.mark.parametrize(
    ("things", "cause"),
    [
        ("chair 1", "table HEIGHT"),
        ("wall 0.3", "wall AXIS POSITION"),
        ("wall w 0.3", "x, y or z"),
        ("object 30", "in metres"),
        ("object 0.03 200", "in kilograms"),
        ("push 0 nan 0", "three numbers"),
        ("table 0.5", "bury the tool"),
    ],
)
def test_nonsense_is_refused_with_the_cause(things, cause):
    with pytest.raises(InputError, match=cause):
        after(things)


def test_a_program_has_the_scene_of_a_simulated_arm():
    with Arm("so101", table_height=0.05) as arm:
        assert arm.touch([0, 0, -1], distance=0.2, speed=0.05).position[2] == pytest.approx(
            0.05, abs=0.01
        )
        with pytest.raises(InputError, match="three numbers"):
            arm.scene.push(3.0)
