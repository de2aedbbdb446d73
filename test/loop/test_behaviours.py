"""Behaviours in the arm loop, on simulated time."""

import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros import Estimator, MotionRefused
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.behaviours.hold import Hold
from neural_actuator_ros.behaviours.move import Move
from neural_actuator_ros.behaviours.reach import reach
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.estimation import Estimation
from neural_actuator_ros.loop.settings import EstimatorSettings
from neural_actuator_ros.loop.sink import Sink
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.simulation.simulated_arm import SimulatedArm

PERIOD = 0.016


class Stepped:
    def __init__(self, robot="so101", estimates=False, scenario="still", **settings):
        self.arm = load_arm_type(robot)
        self.backend = SimulatedArm(self.arm, scenario=scenario)
        estimation = Estimation(self.arm, EstimatorSettings()) if estimates else None
        self.loop = ArmLoop(self.backend, DriverSettings(**settings), estimation=estimation)
        self.limits, self.cycles = self.loop.connect().limits(self.arm), []
        self.run(5)

    def run(self, count, until=None):
        for _ in range(count):
            if until and until.done():
                return until.result()
            self.cycles.append(self.loop.cycle(PERIOD * len(self.cycles)))
        assert until is None, "it never ended"
        return None

    def move(self, speed=1.0, **angles):
        target = np.array([angles.get(name, np.nan) for name in self.arm.joint_names])
        return self.loop.start(Move(self.arm, target, speed, self.limits))

    @property
    def goals(self):
        return np.array([cycle.frame.goal for cycle in self.cycles])


def test_a_move_is_smooth_keeps_its_speed_and_leaves_other_joints_alone():
    rig = Stepped()
    assert rig.run(400, rig.move(shoulder_pan=1.2)).ok
    speed = np.diff(rig.goals[:, 0]) / PERIOD
    assert 0.95 < speed.max() <= 1.001 and abs(np.diff(speed)).max() < 0.05
    assert rig.cycles[-1].frame.position[0] == pytest.approx(1.2, abs=0.03)
    assert np.ptp(rig.goals[:, 1:], axis=0).max() < 0.002


def test_a_speed_limit_that_is_lowered_under_way_holds_at_once():
    rig = Stepped()
    move = rig.move(shoulder_pan=1.2)
    rig.run(50)
    rig.loop.driver.configure(replace(rig.loop.driver.settings, max_speed=0.3))
    assert rig.run(600, move).ok
    assert np.diff(rig.goals[55:, 0]).max() / PERIOD <= 0.3001


def test_a_blocked_move_fails_and_names_the_joint():
    rig = Stepped()
    rig.backend.simulator.model.jnt_range[0] = -1, 0.2
    outcome = rig.run(600, rig.move(shoulder_pan=1.2))
    assert not outcome and "shoulder_pan" in outcome.reason


def test_a_gripper_that_closes_on_an_object_has_arrived():
    rig = Stepped()
    assert rig.run(400, rig.move(gripper=1.2)).ok
    rig.backend.simulator.jaw_stop = 0.7
    assert rig.run(400, rig.move(gripper=0.0)).ok
    assert rig.run(400, rig.move(shoulder_pan=0.4)).ok
    assert rig.cycles[-1].frame.duty[5] < -0.1


def brief_stop(loop):
    loop.set_stopped(True)
    loop.set_stopped(False)


@pytest.mark.parametrize(
    ("end", "reason"),
    [
        (brief_stop, "stopped"),
        (ArmLoop.cancel, "Cancelled"),
        (lambda loop: loop.driver.configure(DriverSettings(force_limit=3.0)), "stale"),
    ],
)
def test_a_move_that_is_ended_leaves_the_arm_holding_and_free(end, reason):
    rig = Stepped()
    move = rig.move(shoulder_pan=1.2)
    rig.run(50)
    assert "behaviour has the arm" in rig.loop.driver.command(
        Source.TOPIC, ["gripper"], [0.0], 0.87
    )
    with pytest.raises(MotionRefused, match="has the arm"):
        rig.move(shoulder_pan=0.0)
    end(rig.loop)
    rig.run(50)
    assert not move.result(0).ok and reason in move.result().reason
    assert np.ptp(rig.goals[54:, 0]) < 0.002
    rig.loop.driver.configure(DriverSettings())
    assert rig.run(100, rig.loop.start(Hold(0.5))).ok


@pytest.mark.parametrize(
    ("step", "reason"),
    [(lambda *_: 1 / 0, "ZeroDivision"), (lambda *_: np.full(6, 1.5), "max_jump")],
)
def test_a_faulty_behaviour_ends_and_moves_nothing(step, reason):
    rig, behaviour = Stepped(), Hold()
    behaviour.step = step
    assert reason in rig.run(5, rig.loop.start(behaviour)).reason
    rig.run(10)
    assert np.ptp(rig.goals, axis=0).max() < 0.002


@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_the_tool_is_led_to_any_place_ahead_that_a_pose_reaches(robot):
    arm = load_arm_type(robot)
    body, limits = RigidBody(arm), (arm.lower, arm.upper)
    for share in np.random.default_rng(0).uniform(0.3, 0.7, (20, len(arm.joints))):
        place = body.at(arm.lower + share * (arm.upper - arm.lower)).tool_position
        pose = np.nan_to_num(reach(arm, body, place, arm.home, limits))
        np.testing.assert_allclose(body.at(pose).tool_position, place, atol=0.001)
    with pytest.raises(MotionRefused, match="out of reach"):
        reach(arm, body, np.array([1.0, 0.0, 0.1]), arm.home, limits)


def test_the_loop_gives_the_numbers_that_its_recording_gives():
    rig, cycles = Stepped(estimates=True, scenario="demo"), []
    rig.loop.sinks.append(sink := Sink(cycles.append))
    rig.run(400)
    sink.close()
    estimator = Estimator("so101", p_gain=rig.backend.simulator.p_gain)
    offline = [estimator.step(cycle.frame).force for cycle in rig.cycles][5:]
    np.testing.assert_allclose([cycle.estimate.force for cycle in cycles], offline, atol=1e-9)


def test_a_hanging_estimator_and_sink_hold_up_neither_bus_nor_recording():
    rig, free, cycles = Stepped(estimates=True), threading.Event(), []
    while rig.loop.estimate is None:
        time.sleep(0.01)
        rig.run(1)
    slow, failing = Sink(lambda cycle: free.wait() and cycles.append(cycle)), Sink(lambda _: 1 / 0)
    rig.loop.sinks += [slow, failing]
    rig.loop.estimating.submit(free.wait)
    feeling = Hold()
    feeling.needs_estimate = True
    assert "stale" in rig.run(50, rig.loop.start(feeling)).reason
    assert rig.run(400, rig.move(shoulder_pan=0.5)).ok
    free.set()
    slow.close()
    sequences = [cycle.sequence for cycle in cycles]
    assert len(sequences) > 50 and sequences == list(range(sequences[0], len(rig.cycles)))
    with pytest.raises(ZeroDivisionError):
        failing.close()
