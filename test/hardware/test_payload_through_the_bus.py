"""A weight on the emulated arm, through the real driver, to the estimator."""

import numpy as np
import pytest

from neural_actuator_ros.sensing.estimator import Estimator


@pytest.mark.parametrize(
    ("robot", "options"),
    [("so101", {}), ("omx", {}), ("so101", {"low_voltage": True}), ("so101", {"p_gain": 32})],
    ids=["so101", "omx", "7.4 V servos on 5 V", "P gain 32"],
)
def test_a_payload_is_estimated(make_bench, make_rig, robot, options):
    rig = make_rig(make_bench(robot, **options))
    gains = [servo.p_gain for servo in rig.description.servos.values()]
    estimator, forces = Estimator(robot, rig.simulator.profile, "physics", p_gain=gains), []
    for cycle in range(375):
        pose = (
            rig.type.home
            + 0.3 * np.sin(cycle * rig.period * np.array([1.5, 2.0, -2.6, 3.0, 0, 0]))[: len(gains)]
        )
        rig.command(**dict(zip(rig.type.joint_names[:4], pose, strict=False)))
        rig.simulator.payload_mass = 0.3 * (cycle >= 125)
        forces.append(estimator.step(rig.step()).force)
    print(f"{robot} {options}: {np.median(forces[200:], axis=0)[2]:.2f} N")
    np.testing.assert_allclose(np.median(forces[30:125], axis=0), 0.0, atol=0.3)
    np.testing.assert_allclose(np.median(forces[200:], axis=0), [0, 0, -2.94], atol=0.6)
