import itertools
from dataclasses import replace

import numpy as np
import pytest
from arm_rig import Bench, Trial
from health_check_up import exercised, flags

from neural_actuator_ros.arm import history
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.behaviours.clearance import Clearance
from neural_actuator_ros.behaviours.exercise import Exercise, plan_exercise
from neural_actuator_ros.check_up.measure import measure
from neural_actuator_ros.cli import console
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.simulation.harder import harder_arm

DRAWN = harder_arm("so101", 0)
TICK = DRAWN.arm.servo.position_step
FOLDED = {"so101": [1.5, -1.7, 1.6, 1.1, -2.7, 0.0], "omx": [3.0, -1.4, 1.2, 0.7, 0.0]}
FOLDED["so100"] = FOLDED["so101"]


@pytest.fixture(scope="module")
def sound():
    return exercised(DRAWN.simulator())


@pytest.fixture(scope="module")
def baseline(sound):
    return measure(*sound)


@pytest.mark.parametrize("robot", FOLDED)
def test_the_motion_is_short_clear_and_within_limits(robot):
    arm = load_arm_type(robot)
    motion = plan_exercise(arm, np.array(FOLDED[robot]), arm.lower, arm.upper)
    assert motion.duration <= 60
    goals = np.array([motion.goal(time) for time in np.arange(motion.first, motion.duration, 0.02)])
    assert ((goals > arm.lower) & (goals < arm.upper)).all()
    assert abs(np.diff(goals, axis=0)).max() / 0.02 < 2.5
    clearance = Clearance(arm)
    assert all(clearance.free_share(*move) == 1 for move in itertools.pairwise(goals[::3]))


def test_a_range_that_is_too_narrow_is_refused():
    arm = DRAWN.arm
    with pytest.raises(MotionRefused, match="no room"):
        plan_exercise(arm, arm.home, arm.home - 0.2, arm.home + 0.2)


def test_the_measures_are_near_the_truth(baseline):
    true, joints = DRAWN.profile.servos, list(baseline.joints.values())
    strength = true.stall_torque * 12 / true.supply_voltage
    np.testing.assert_allclose([joint.strength for joint in joints], strength, rtol=0.25)
    np.testing.assert_allclose([joint.play for joint in joints], true.play, atol=2.5 * TICK)
    assert joints[1].spring == pytest.approx(true.compliance[1], rel=0.3)
    assert joints[4].spring is None


def test_each_fault_is_told_from_the_others_on_a_warmer_day(baseline):
    simulator = DRAWN.later(1, 48.0).simulator(supply_voltage=11.5)
    faults = simulator.faults
    faults.backlash[1], faults.friction[2] = 5 * TICK, 0.15
    faults.tooth[3], faults.weakness[4] = 0.3, 0.12
    assert flags([baseline, measure(*exercised(simulator), [baseline])]) == {
        ("shoulder_lift", "play"),
        ("elbow_flex", "friction"),
        ("wrist_flex", "bump"),
        ("wrist_roll", "strength"),
    }


def test_a_touch_spoils_a_check_up():
    simulator = DRAWN.simulator()

    def push():
        simulator.force_in_base[2] = -1.5 * (3 < simulator.time < 4.5)

    with pytest.raises(InputError, match="pushed or held"):
        measure(*exercised(simulator, push))


def test_a_load_spoils_a_check_up_unless_it_is_a_new_tool(baseline):
    simulator = DRAWN.simulator()
    simulator.payload_mass = 0.15
    loaded = exercised(simulator)
    for earlier in ([], [baseline]):
        with pytest.raises(InputError, match="g heavier"):
            measure(*loaded, earlier)
    assert not flags([baseline, measure(*loaded, [baseline], new_tool=True)])


def test_a_few_lost_frames_do_no_harm_and_many_are_refused(sound, baseline):
    take, done = sound
    kept = np.arange(len(take)) % 200 > 5
    duty = take.duty.copy()
    duty[77::150, 2] = np.nan
    assert not flags([baseline, measure(replace(take, duty=duty)[kept], done[kept], [baseline])])
    with pytest.raises(InputError, match="readings were lost"):
        measure(take[::2], done[::2])


def test_a_computer_too_busy_to_keep_time_stores_no_baseline():
    """It would find every motor a fifth too weak."""
    simulator, random = DRAWN.simulator(), np.random.default_rng(0)

    def dawdle():
        if random.random() < 0.1:
            simulator.advance(random.uniform(0.001, 0.05))

    with pytest.raises(InputError, match="lost or late"):
        measure(*exercised(simulator, dawdle))


def test_cycles_that_are_late_and_catch_up_are_refused_too():
    simulator, random = DRAWN.simulator(), np.random.default_rng(0)
    arm, late = DRAWN.arm, 0.0
    exercise = Exercise(arm, plan_exercise(arm, simulator.position, arm.lower, arm.upper))
    while isinstance(goal := exercise.step(simulator.frame(), None), np.ndarray):
        simulator.goal, before, late = goal, late, random.choice([0.0, 0.004])
        simulator.advance(arm.period + late - before)
    with pytest.raises(InputError, match="lost or late"):
        measure(*exercise.recording())


def test_stamps_that_jitter_do_no_harm(sound, baseline):
    take, done = sound
    late = np.random.default_rng(0).exponential(0.003, len(take)).clip(0, 0.014)
    assert not flags([baseline, measure(replace(take, time=take.time - late), done, [baseline])])


def test_it_passes_the_guards_of_a_serial_arm():
    with Trial("so101", 1, "default", position=np.array(FOLDED["so101"])) as trial:
        start = trial.cycles[-1].frame.position
        exercise = Exercise(trial.arm, plan_exercise(trial.arm, start, *trial.model.limits))
        outcome = trial.perform(exercise, limit=60.0)
    assert outcome, outcome.reason
    assert list(measure(*exercise.recording()).joints) == list(trial.arm.joint_names)


def test_the_command_stores_a_baseline_and_then_judges(capsys):
    assert main(["health", "--simulated", "--exit-status"]) == 4
    assert "Nothing is assessed yet" in capsys.readouterr().out
    assert main(["health", "--simulated", "--fault", "stiffness 20 elbow_flex"]) == 1
    assert "check-up stopped" in capsys.readouterr().err
    assert main(["health", "--simulated", "--fault", "backlash 0.01 gripper", "--exit-status"]) == 3
    assert "WARN: gripper has more play" in capsys.readouterr().out
    assert len(history.read_history("simulated-so101")) == 2


@pytest.mark.parametrize(
    ("robot", "named", "words"),
    [
        ("so101", [], "not confirmed"),
        ("omx", [], "--arm left"),
        ("omx", ["--arm", "a"], "not confirmed"),
    ],
)
def test_an_arm_stays_limp_without_a_name_and_a_yes(
    tmp_path, monkeypatch, capsys, robot, named, words
):
    monkeypatch.setattr(console, "_read", lambda: b"")
    bench = Bench(tmp_path / "tty", robot)
    try:
        assert main(["health", "--port", bench.port, "--robot", robot, *named]) == 1
        assert not any(servo.powered for servo in bench.servos)
    finally:
        bench.close()
    assert words in capsys.readouterr().err
    assert not history.stored_arms()
