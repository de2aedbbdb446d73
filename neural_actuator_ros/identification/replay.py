"""A fast replay of many windows under many parameter sets, each joint on its own."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo import ServoParameters, friction_budget, loop_duty, motor_torque
from neural_actuator_ros.arm.servo_family import ServoFamily
from neural_actuator_ros.identification.windows import STEP, Windows

SCORED_STRIDE = 5  # rows between the errors that are returned


def replay_error(
    windows: Windows, family: ServoFamily, servos: ServoParameters, load: Array, inertia: Array
) -> Array:
    """Return replayed minus recorded positions [rad], of shape (rows, sets, windows, joints).

    `servos` holds arrays of shape (sets, 1, joints), and `load` (rows, sets, windows, joints).
    """
    position = windows.position[0] + np.zeros_like(load[0])
    velocity = windows.velocity[0] + np.zeros_like(load[0])
    momentum_rate = (inertia + servos.armature) / STEP
    # Implicit in the damping, the loop's included, so that long steps stay stable.
    loop_damping = motor_torque(
        servos, servos.velocity_gain + servos.position_gain * STEP / 2, None
    )
    resistance = momentum_rate + servos.viscous + loop_damping
    errors = []
    for row in range(len(load) - 1):
        error = windows.goal[row] - position - velocity * (STEP / 2)
        duty = loop_duty(servos, family, error, velocity)
        motor = motor_torque(servos, duty, None) * windows.supply[row]
        net = (momentum_rate + loop_damping) * velocity + motor + load[row]
        budget = friction_budget(servos, motor, load[row], velocity)
        velocity = (net - np.minimum(np.maximum(net, -budget), budget)) / resistance
        position = position + velocity * STEP
        if (row + 1) % SCORED_STRIDE == 0:
            errors.append(position - windows.position[row + 1])
    return np.array(errors)
