"""A batch of arms on a profile's servo laws."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics.stepper import Stepper
from neural_actuator_ros.simulation.batch.arms import Arms


class ServoArms(Arms):
    """`Simulator` with no contacts, and a steady supply."""

    def __init__(self, arm: ArmType, profile: Profile, period: float = 0.02) -> None:
        super().__init__(arm, period)
        self._profile = profile

    def reset(self, positions: Array, goals: Array) -> None:
        super().reset(positions, goals)
        self._stepper = Stepper(self.arm, self._profile, self.position)
        self._stepper.shafts.velocity = self.velocity

    def advance(self, goal: Array, random: np.random.Generator | None = None) -> Array:
        self._stepper.advance(goal, self.period)
        shafts = self._stepper.shafts
        self.position, self.velocity = shafts["position"].copy(), shafts["velocity"].copy()
        return np.zeros(len(goal))
