"""The goals with which soft position loops give a wanted motion and force."""

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.servo import sliding_friction
from neural_actuator_ros.sensing.estimate import Estimate

_HOLDING = 0.05  # N·m
_LEAST_LEVER = 0.02  # m


def motor_for(model: ArmModel, load: Array, slip: Array, velocity: Array) -> Array:
    """Return the motors' torques [N·m] that balance the `load` on the shafts at a speed [rad/s].

    `slip` is the share of its friction that each must overcome, from -1 to 1.
    """
    laws = model.laws
    motor = frictionless = laws.viscous * velocity - load
    for _ in range(3):  # Friction depends on the torque that is being solved for.
        motor = frictionless + slip * sliding_friction(laws, motor, load)
    return motor


def lead(model: ArmModel, frame: Frame, motor: Array, velocity: Array) -> Array:
    """Return by how much goals must lead the joints for these motor torques [rad]."""
    laws = model.laws
    duty = motor / (laws.stall_torque * _supply(model, frame)) + laws.velocity_gain * velocity
    proportional = duty - np.clip(duty, -laws.startup_duty, laws.startup_duty)
    # A goal is held for a cycle, so on average it is half of one late.
    return proportional / laws.position_gain + velocity * (laws.delay + model.arm.period / 2)


def stiffness(model: ArmModel, frame: Frame) -> Array:
    """Return the position loops' on the present supply, which need not be the profile's."""
    return model.stiffness * _supply(model, frame)


def _supply(model: ArmModel, frame: Frame) -> Array | float:
    usual = model.laws.supply_voltage
    return 1.0 if frame.voltage is None else np.nan_to_num(frame.voltage / usual, nan=1)


def withheld(model: ArmModel, frame: Frame, sent: Array, lever: Array) -> float:
    """Return the force [N] that the guards took off the `sent` goals, on these levers [m]."""
    if frame.goal is None:
        return 0.0
    torque = np.nan_to_num(stiffness(model, frame) * (sent - frame.goal))
    return float(lever @ torque / (lever @ lever))


def holds(estimate: Estimate) -> bool:
    return estimate.grip_effort > _HOLDING


def gripped_weight(estimate: Estimate) -> Array:
    """Return the part of the estimated force that is the weight of a held object [N]."""
    return np.array([0.0, 0.0, min(estimate.force[2], 0.0) * holds(estimate)])


def left_out(model: ArmModel, frame: Frame, estimate: Estimate, doubt: float) -> Array:
    """Return the weight that a payload or a tare keeps out of the estimate [N].

    Raises `MotionRefused` if more than `doubt` [N] of it is missing, since motors that bear a
    weight which has gone throw the arm upwards.
    """
    links, joints = model.body.at(frame.position), model.arm.arm_joints
    extra = (estimate.actuator_torque + estimate.external_torque - links.torque)[joints]
    lever = links.jacobian[2, joints]
    weight = -(lever @ extra) / (lever @ lever + _LEAST_LEVER**2)
    if (missing := min(abs(weight), -np.sign(weight) * estimate.force[2])) > doubt:
        raise MotionRefused(
            f"The arm does not feel {missing:.1f} N of its payload or tare. Let go of the arm and "
            "lift the load clear, or if the load has gone, set the payload to 0."
        )
    return np.array([0.0, 0.0, weight])
