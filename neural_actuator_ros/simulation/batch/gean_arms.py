"""A batch of arms whose joints a GeAN ensemble drives."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.stepper import STOP_MARGIN
from neural_actuator_ros.simulation.batch.arms import Arms
from neural_actuator_ros.simulation.batch.gean import HISTORY, Ensemble, features


class GeanArms(Arms):
    """One semi-implicit Euler step a frame, which is the step that the training inverts."""

    def __init__(self, arm: ArmType, ensemble: Ensemble) -> None:
        super().__init__(arm, ensemble.period)
        self._ensemble, self._links = ensemble, RigidBody(arm, armature=ensemble.armature)
        self._stops = arm.lower - STOP_MARGIN, arm.upper + STOP_MARGIN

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
        links = self._links.at(self.position, self.velocity)
        surplus = (self._ensemble.torque(chosen) - links.torque)[..., None]
        velocity = self.velocity + np.linalg.solve(links.mass_matrix, surplus)[..., 0] * self.period
        free = self.position + velocity * self.period
        self.position = np.clip(free, *self._stops)
        self.velocity = velocity * (self.position == free)
        return members.std(axis=0).sum(axis=1, dtype=np.float64)
