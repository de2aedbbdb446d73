"""The driver's guards on arms with delay, play, soft gears, other gains and weak supplies."""

import numpy as np
import pytest

from neural_actuator_ros.simulation.harder import harder_arm

ARMS = [("so101", 0), ("so101", 1), ("so101", 2), ("so101", 3), ("omx", 0)]


@pytest.fixture(params=ARMS, ids=str)
def rig(request, make_bench, make_rig):
    robot, seed = request.param
    return make_rig(make_bench(robot, **harder_arm(robot, seed).options), approach_speed=3.0)


def test_hard_work_and_shoves_are_not_taken_for_a_runaway(rig):
    random, arm = np.random.default_rng(0), rig.type
    for force in ((0, 12, 0), (0, 0, -12), (0, 0, 12), (0, 0, 0)):
        rig.simulator.force_in_base = np.array(force, dtype=float)
        rig.run(0.3)
    for _ in range(20):
        target = arm.to_urdf(arm.home + random.uniform(-0.5, 0.5, len(arm.joints)))
        rig.command(**dict(zip(arm.joint_names, target, strict=True)))
        rig.simulator.payload_mass = random.choice([0.0, 0.3])
        rig.simulator.force_in_base = random.normal(0.0, 3.0, 3)
        rig.run(random.uniform(0.05, 0.5))
    assert rig.channel("torque_enabled").all()


def test_a_counted_turn_is_stopped(rig):
    name = rig.type.joint_names[0]
    rig.run(0.3)
    rig.bench.happen(f"turn {name}")
    rig.command(**{name: 0.02})
    rig.run(0.6)
    assert "ran away" in rig.status(name).message
    assert np.abs(rig.channel("position")[:, 0]).max() < np.radians(10)


def test_a_blocked_joint_is_backed_off_before_its_servo_trips(rig):
    name = rig.type.joint_names[0]
    rig.block(0, upper=0.2)
    rig.command(**{name: 1.0})
    rig.run(3.5)
    assert "Stalled: its goal is backed off" in str(rig.status(name).findings)
    assert abs(rig.frame.duty[0]) < 0.3 and not rig.channel("faults").any()
