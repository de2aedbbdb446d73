import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, nominal_profile
from neural_actuator_ros.physics.servo import (
    balancing_load,
    friction_budget,
    loop_duty,
    motor_torque,
    servo_records,
)

ARM = load_arm_type("so101")
PARAMETERS = load_profile(ARM).servos
SERVOS = servo_records(PARAMETERS, ARM.servo)


def test_balancing_load_inverts_the_friction_law():
    random = np.random.default_rng(0)
    motor, spare, velocity = random.normal(0, [[[2.0]], [[2.0]], [[0.1]]], (3, 500, 6))
    slip = random.uniform(-1, 1, (500, 6))
    load = balancing_load(SERVOS, motor, spare, velocity, slip)
    assert spare + load == pytest.approx(slip * friction_budget(SERVOS, motor, load, velocity))


@pytest.mark.parametrize(("ticks", "counts"), [(0, 0), (1, 0), (-1, 0), (4, 28), (-24, -108)])
def test_the_loop_gives_the_duty_of_a_real_servo_at_rest(ticks, counts):
    error = np.full(6, ticks * ARM.servo.position_step)
    duty = loop_duty(servo_records(nominal_profile(ARM).servos, ARM.servo), error, np.zeros(6))
    assert 1000 * duty == pytest.approx(np.full(6, counts), abs=2)


def test_torque_scales_with_the_supply_and_duty_with_the_p_gain():
    duty = np.full(6, 0.2)
    half = motor_torque(SERVOS, duty, SERVOS.supply_voltage / 2)
    assert half == pytest.approx(motor_torque(SERVOS, duty, SERVOS.supply_voltage) / 2)
    doubled = PARAMETERS.at_p_gain(np.array([32, 32, 32, 32, 32, np.nan]))
    assert doubled.position_gain / SERVOS.position_gain == pytest.approx([2, 2, 2, 2, 2, 1])
