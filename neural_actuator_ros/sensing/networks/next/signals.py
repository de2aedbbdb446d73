"""NEXT's window and what it predicts, the same in training and live."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.compiling import Record

KIND = "next"
WINDOW = 50
PERIOD = 0.02  # s between the window's frames, whatever the telemetry's rate
_SMOOTHING = 0.2
"""The share of a new value that the residual takes in each `PERIOD`."""


def torque_per_effort(arm: ArmType, servos: Record) -> Array:
    """Return the torque [N·m] of one unit of the network's output, for each of the arm's joints.

    The unit is a volt across the motor, so that a model outlives a new profile; on arms that sense
    torque it is 1 N·m.
    """
    scale = (servos.stall_torque / servos.supply_voltage)[arm.arm_joints]
    return np.ones_like(scale) if arm.servo.senses_torque else scale


def smoothed(previous: Array, residual: Array, dt: float) -> Array:
    return residual + (previous - residual) * (1 - _SMOOTHING) ** (dt / PERIOD)
