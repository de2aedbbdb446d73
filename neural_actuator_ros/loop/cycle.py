"""What one turn of the arm loop yields."""

from dataclasses import dataclass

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
