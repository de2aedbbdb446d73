"""Moving the tool along straight lines."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.physics.arm_model import ArmModel

_DAMPING = 0.005  # m; keeps the joints' speeds finite near a singular pose
_STEP = 0.002  # m
_LEAST_LEVER = 0.04  # m of the tool for each radian of the joints
_LEAST_ROOM = 0.005  # m


def number(name: str, value: float) -> float:
    if not isinstance(value, float | Real):
        raise InputError(f"{name} is {value!r}. Give a number.")
    return float(value)


def finite_numbers(name: str, values: ArrayLike, *counts: int, wanted: str = "") -> Array:
    """Return a row of one of these lengths. `wanted` describes it in the error otherwise."""
    problem = InputError(f"{name} is {values!r}. Give {wanted or f'{counts[0]} finite numbers'}.")
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise problem from error
    if numbers.ndim != 1 or len(numbers) not in counts or not np.isfinite(numbers).all():
        raise problem
    return numbers


def vector(name: str, values: ArrayLike) -> Array:
    return finite_numbers(name, values, 3, wanted="three finite numbers, in base axes")


def unit(direction: ArrayLike) -> Array:
    numbers = vector("direction", direction)
    if not (size := math.hypot(*numbers)):
        raise InputError("direction is zero. Give one such as [0, 0, -1], which is down.")
    return numbers / size


def joint_motion(jacobian: Array, tool_motion: Array) -> Array:
    """Return the least motion of the joints that gives the tool this one."""
    return jacobian.T @ np.linalg.solve(
        jacobian @ jacobian.T + _DAMPING**2 * np.eye(3), tool_motion
    )


def room(model: ArmModel, pose: Array, direction: Array, distance: float) -> tuple[float, str]:
    """Return how much of a `distance` [m] the tool can go from `pose`, and what ends it sooner.

    Raises `MotionRefused` if it cannot go at all.
    """
    lower, upper = model.limits
    for gone in np.arange(0.0, distance, _STEP):
        jacobian, end = model.body.at(pose).jacobian, ""
        rates = joint_motion(jacobian, direction)
        pose = pose + _STEP * rates
        beyond = np.where(rates > 0, pose - upper, lower - pose) * (abs(rates) > 1e-3)
        if np.linalg.norm(rates) * _LEAST_LEVER > 1 or direction @ jacobian @ rates < 0.9:
            end = "the arm is too stretched or folded to move that way"
        elif beyond.max() > 0:
            end = f"{model.arm.joint_names[beyond.argmax()]} is at its limit"
        if end and gone < _LEAST_ROOM:
            raise MotionRefused(f"In this pose {end}. Start from a half-bent one.")
        if end:
            return float(gone), end
    return distance, ""
