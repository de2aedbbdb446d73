from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros import InputError
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.learning.simulator.fleet import play
from neural_actuator_ros.learning.simulator.scripts import random_script
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.emulator.arm import EmulatedArm
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.predict import predict
from neural_actuator_ros.simulation.scenarios import SCENARIOS, make_scenario, record
from neural_actuator_ros.simulation.simulator import Quirks, Simulator

ARM = load_arm_type("so101")
TICK = ARM.servo.position_step
ARM_TOOL_IN_HAND = (-0.0079, -0.000218121, -0.0981274)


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


def with_servos(**values):
    profile = load_profile(ARM)
    values = {name: np.full(6, value) for name, value in values.items()}
    return replace(profile, servos=replace(profile.servos, **values))


def pan_after_pushes(simulator, forces):
    """Return the base's angle [ticks] after each sideways push [N], which comes gently."""
    angles = []
    for force in forces:
        for push in np.linspace(simulator.force_in_base[1], force, 20):
            simulator.force_in_base[1] = push
            simulator.advance(0.05)
        run(simulator, 0.5)
        angles.append(simulator.position[0] / TICK)
    return np.array(angles)


def test_a_small_push_winds_up_the_gears_and_a_large_one_turns_the_motor():
    profile = with_servos(play=10 * TICK, compliance=15 * TICK, coulomb=0.3)
    simulator = Simulator(ARM, profile)
    lever = simulator.tool_position[0] - simulator.data.xanchor[0, 0]
    pulled, released, opposed, back = pan_after_pushes(simulator, [-1, 0, 1, 0])
    assert released - back == pytest.approx(10, abs=1)
    assert pulled - released == pytest.approx(15 * lever, abs=0.7)
    assert back - opposed == pytest.approx(15 * lever, abs=0.7)
    assert pan_after_pushes(simulator, [-8])[0] > 5 + 15 * 8 * lever / 2 + 10


def test_the_backlash_fault_adds_play():
    spans = []
    for added in (0, 4):
        simulator = Simulator(ARM, with_servos(coulomb=0.4))
        simulator.faults.backlash[0] = added * TICK
        spans.append(np.ptp(pan_after_pushes(simulator, [-0.5, 0.5])))
    assert spans[1] - spans[0] == pytest.approx(4, abs=0.5)


def test_flex_moves_the_tool_but_not_the_encoders():
    stiff, bendy = (Simulator(ARM, quirks=Quirks(flex=flex)) for flex in (0.0, 0.02))
    assert run(bendy, 1).position == pytest.approx(run(stiff, 1).position, abs=2.1 * TICK)
    assert bendy.tool_position[2] < stiff.tool_position[2] - 0.002


def test_a_touch_loads_only_the_joints_that_carry_its_link():
    force = np.array([1.0, 2.0, -4.0])
    free, tool, hand, upper_arm = (Simulator(ARM) for _ in range(4))
    tool.force_in_base = force
    hand.touch = ("gripper_link", ARM_TOOL_IN_HAND, force)
    upper_arm.touch = ("upper_arm_link", (-0.1, 0.0, 0.0), (-15.0, 0.0, 0.0))
    assert run(hand, 1).position == pytest.approx(run(tool, 1).position)
    moved = np.abs(run(upper_arm, 1).position - run(free, 1).position) / TICK
    assert moved[1] > 5 and moved[2:4].max() < 2
    free.touch = ("knee", (0, 0, 0), force)
    with pytest.raises(InputError, match="no link 'knee'"):
        free.advance(0.01)


@pytest.mark.parametrize("make", [Simulator, EmulatedArm])
@pytest.mark.parametrize(
    ("values", "lag"), [({"delay": 0.04}, 0.04), ({"ramp": 1 / 39}, np.sqrt(0.3 / 39) - 0.15 / 5)]
)
def test_the_delay_and_the_ramp_act_once(make, values, lag):
    def lateness(profile):
        arm = make(ARM, profile)
        simulator = getattr(arm, "simulator", arm)
        for servo in getattr(arm, "servos", ()):
            ticks = servo["position"] + round(0.3 / TICK) * (servo["id"] == 1)
            servo.write(servo.model.registers["goal"].address, ticks.to_bytes(2, "little"))
        simulator.goal[0], angles = 0.3, []
        for _ in range(200):
            arm.advance(0.004)
            angles.append(simulator.position[0])
        return 0.004 * np.sum(1 - np.array(angles) / angles[-1])

    sudden = {"ramp": 1e-4}  # The inner goal still keeps to 5 rad/s.
    added = lateness(with_servos(**sudden | values)) - lateness(with_servos(**sudden))
    assert added == pytest.approx(lag, rel=0.2)


def test_a_goal_is_clamped_and_an_overload_is_cut_back():
    simulator = Simulator(ARM, with_servos(most_goal=1.0))
    simulator.goal[[0, 4]], simulator.model.jnt_range[4, 1] = 1.5, 0.1
    assert run(simulator, 1.5).duty[4] > 0.9
    frame = run(simulator, 1.5)
    assert frame.position[0] == pytest.approx(1.0, abs=0.02) and frame.duty[4] == 0.2


def test_a_hot_motor_needs_more_duty():
    duties = []
    for temperature in (25.0, 65.0):
        simulator = Simulator(ARM, with_servos(heat_loss=0.005), quirks=Quirks(temperature))
        for simulator.goal[0] in np.linspace(0, 1, 250):
            simulator.advance(0.004)
        duties.append(simulator.frame().duty[0])
    assert duties[1] / duties[0] == pytest.approx(1.05 / 0.85, rel=0.05)


def test_the_folded_arm_rests_on_itself_and_a_joint_on_its_stop():
    simulator = Simulator(ARM)
    simulator.goal = np.array([2.3, -1.75, 1.8, 1.3, 0.0, 0.0])
    frame = run(simulator, 2)
    assert frame.position[0] == pytest.approx(ARM.upper[0] + 0.1, abs=0.01)
    assert frame.position[2] < ARM.upper[2] and frame.duty[2] > 0.1


@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_harder_arms_differ_repeat_and_follow_their_goals(robot, tmp_path):
    poses = []
    for seed in (0, 1, 2, 3, 0):
        drawn = harder_arm(robot, seed)
        save_profile(drawn.profile, tmp_path / "arm.yaml", overwrite=True)
        assert load_profile(drawn.arm, tmp_path / "arm.yaml").identified
        simulator = drawn.simulator()
        simulator.goal = drawn.arm.home + 0.2
        poses.append(tuple(run(simulator, 1).position))
        assert poses[-1] == pytest.approx(simulator.goal, abs=0.12)
    assert len(set(poses)) == 4
    with pytest.raises(InputError, match="so101 or omx"):
        harder_arm("franka", 0)


@pytest.mark.parametrize("name", ["so101", "omx", "franka"])
def test_a_prediction_has_the_simulators_channels_and_motion(name):
    arm = load_arm_type(name)
    recording = record(make_scenario("pushes", arm), Simulator(arm), duration=6, period=1 / 30)
    predicted = predict(recording)
    for channel in ("velocity", "duty", "current", "effort", "voltage", "temperature"):
        assert (getattr(predicted, channel) is None) == (getattr(recording, channel) is None)
    assert np.abs(predicted.position - recording.position).mean() < 1.5 * TICK


def test_what_the_jaw_holds_does_not_change_the_prediction_of_the_arm():
    recording = record(make_scenario("squeeze", ARM), Simulator(ARM), duration=8)
    goal = recording.goal.copy()
    goal[:, -1] = -1.0  # It squeezes as hard as it can.
    change = predict(replace(recording, goal=goal)).position - predict(recording).position
    assert np.abs(change[:, :4]).mean() < 0.3 * TICK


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


def test_harder_arms_take_warmth_each_in_its_own_way():
    shares = []
    for drawn in (harder_arm("so101", seed) for seed in range(5)):
        usual, now = drawn.profile.servos, drawn.quirks.temperature
        same, warm = (drawn.later(1, now + warmer).profile.servos for warmer in (0, 20))
        for name in ("stall_torque", "viscous", "coulomb"):
            np.testing.assert_allclose(getattr(same, name), getattr(usual, name))
        assert (warm.viscous < usual.viscous).all()
        shares.append(warm.coulomb / usual.coulomb)
    assert np.ptp(np.mean(shares, axis=1)) > 0.03


def test_a_fleet_of_harder_arms_has_their_supplies_and_gains():
    layout, random = Layout(ARM), np.random.default_rng(0)
    script = random_script(layout, 16, 3.0, True, random)
    recordings = play(script, layout, load_profile(ARM), random, harder_share=1.0)
    assert {r.voltage.mean() > 8 for r in recordings} == {True, False}
    assert {r.p_gain[0] for r in recordings} == {16, 32}
    assert max(np.median(np.abs(r.goal - r.position)[:, :5]) for r in recordings) < 0.15
