"""What a batch of simulated arms offers, whatever drives their joints."""

from abc import ABC, abstractmethod

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array


class Arms(ABC):
    """Free arms, one a row. `reset` decides how many there are.

    Attributes:
        period: The time that `advance` lets pass [s].
        position: Shaft angles [rad], of shape (arms, joints). Likewise `velocity`.
    """

    position: Array
    velocity: Array

    def __init__(self, arm: ArmType, period: float) -> None:
        self.arm, self.period = arm, period

    def reset(self, positions: Array, goals: Array) -> None:
        """Start from a history of shape (frames, arms, joints), oldest first.

        A single frame is an arm at rest. The last frame's goal is left to `advance`.
        """
        self.position = positions[-1].copy()
        self.velocity = (positions[-1] - positions[-2:][0]) / self.period

    @abstractmethod
    def advance(self, goal: Array, random: np.random.Generator | None = None) -> Array:
        """Hold the goals for one period, and return how unsure the model is of each arm.

        With `random`, an uncertain model draws one of its hypotheses in place of their mean.
        """

    def follow(self, goals: Array) -> Array:
        """Return the positions after each of the goals, both of shape (frames, arms, joints)."""
        positions = np.empty_like(goals)
        for row, goal in enumerate(goals):
            self.advance(goal)
            positions[row] = self.position
        return positions
