"""What one turn of the arm loop yields."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.sensing.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Cycle:
    """One frame, and all that is known about it.

    Attributes:
        sequence: Counts the frames from 0.
        frame: The telemetry, with the goals that were sent in answer to it.
        estimate: This frame's, if the loop has an estimator and that gave a valid one.
        label: The true force in base axes, where someone knows it [N].
    """

    sequence: int
    frame: Frame
    estimate: Estimate | None = None
    label: Array | None = None


def blank_estimate(time: float, joints: int, problem: str = "") -> Estimate:
    """Return an estimate in which nothing is known."""
    force, in_tool, sigma, torque, torque_in_tool, point = np.full((6, 3), np.nan)
    actuator, external, condition = np.full((3, joints), np.nan)
    return Estimate(
        time=time,
        force=force,
        force_in_tool=in_tool,
        sigma=sigma,
        contact_probability=np.nan,
        in_contact=False,
        grip_effort=np.nan,
        actuator_torque=actuator,
        external_torque=external,
        condition=condition,
        torque=torque,
        torque_in_tool=torque_in_tool,
        link="",
        link_probability=np.nan,
        contact_point=point,
        learning=False,
        problem=problem,
    )
