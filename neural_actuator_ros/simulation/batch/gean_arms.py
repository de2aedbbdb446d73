"""A batch of arms whose joints a GeAN ensemble drives."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.simulation.batch.arms import Arms
from neural_actuator_ros.simulation.batch.gean import HISTORY, Ensemble, features
from neural_actuator_ros.simulation.batch.links import Links


class GeanArms(Arms):
    """One semi-implicit Euler step a frame, which is the step that the training inverts."""

    def __init__(self, arm: ArmType, ensemble: Ensemble) -> None:
        super().__init__(arm, ensemble.period)
        self._ensemble, self._links = ensemble, Links(arm, ensemble.armature)

    def reset(self, positions: Array, goals: Array) -> None:
        super().reset(positions, goals)
        earlier = np.maximum(np.arange(-HISTORY, 0) + len(positions) - 1, 0)
        self._positions, self._goals = positions[earlier], goals[earlier]

    def advance(self, goal: Array, random: np.random.Generator | None = None) -> Array:
        """Return the members' standard deviation in standardised torque, summed over joints."""
        positions = np.concatenate([self._positions, self.position[None]])
        goals = np.concatenate([self._goals, goal[None]])
        self._positions, self._goals = positions[1:], goals[1:]
        members = self._ensemble.standard_torques(features(positions, goals))
        if random is None:
            chosen = members.mean(axis=0)
        else:
            chosen = members[random.integers(len(members), size=len(goal)), np.arange(len(goal))]
        inverse_mass, bias = self._links.terms(self.position, self.velocity)
        acceleration = np.einsum("aij,aj->ai", inverse_mass, self._ensemble.torque(chosen) - bias)
        self._move(self.velocity + acceleration * self.period, self.period)
        return members.std(axis=0).sum(axis=1, dtype=np.float64)
