"""A batch of arms on a profile's servo laws."""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.servo import friction_budget, loop_duty, motor_torque
from neural_actuator_ros.simulation.batch.arms import Arms
from neural_actuator_ros.simulation.batch.links import Links
from neural_actuator_ros.simulation.simulator import MAX_STEP


class ServoArms(Arms):
    """`Simulator` without the inertial coupling between joints, and with a steady supply."""

    def __init__(self, arm: ArmType, profile: Profile, period: float = 0.02) -> None:
        super().__init__(arm, period)
        self._servos = profile.servos
        self._links = Links(arm, profile.servos.armature, profile)

    def advance(self, goal: Array, random: np.random.Generator | None = None) -> Array:
        servos, family = self._servos, self.arm.servo
        steps = math.ceil(self.period / MAX_STEP)
        step = self.period / steps
        inverse_mass, bias = self._links.terms(self.position, self.velocity)
        momentum_rate = 1 / (np.einsum("ajj->aj", inverse_mass) * step)
        for _ in range(steps):
            duty = loop_duty(servos, family, goal - self.position, self.velocity)
            motor = motor_torque(servos, duty, None) + family.senses_torque * bias
            budget = friction_budget(servos, motor, -bias, self.velocity)
            push = momentum_rate * self.velocity + motor - bias
            unheld = np.copysign(np.maximum(np.abs(push) - budget, 0.0), push)
            self._move(unheld / (momentum_rate + servos.viscous), step)
        return np.zeros(len(goal))
