"""How each rotor turned, by the voltage on its winding, and how far its shaft disagrees."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.compiling import Record, compiled
from neural_actuator_ros.physics.servo import friction_budget, motor_torque

_STEP = 0.0055  # s


@compiled
def rotor_angles(servos: Record, periods: Array, voltage: Array, load: Array) -> Array:
    """Return each rotor's travel [rad]. Each row holds for the period [s] that ends at it."""
    angles = np.empty_like(voltage)
    for joint in range(len(servos)):
        servo, angle, speed = servos[joint], 0.0, 0.0
        for row in range(len(periods)):
            motor, steps = (
                motor_torque(servo, 1.0, voltage[row, joint]),
                math.ceil(periods[row] / _STEP),
            )
            step = periods[row] / steps
            rate = servo.armature / step
            for _ in range(steps):
                budget = friction_budget(servo, motor, load[row, joint], speed)
                net = rate * speed + motor + load[row, joint]
                speed = (net - min(max(net, -budget), budget)) / (rate + servo.viscous)
                angle += speed * step
            angles[row, joint] = angle
    return angles


@compiled
def surprises(offsets: Array, known: Array, wander: Array) -> Array:
    """Return the innovations of random walks that are seen, with unit noise, where `known`.

    `wander` is the variance that each row adds. The result is 0 where nothing is seen.
    """
    result = np.zeros_like(offsets)
    for joint in range(offsets.shape[1]):
        level, variance = 0.0, 1e12
        for row in range(len(offsets)):
            variance += wander[row]
            if known[row, joint]:
                surprise = offsets[row, joint] - level
                result[row, joint] = surprise / math.sqrt(variance + 1)
                variance /= variance + 1
                level += variance * surprise
    return result
