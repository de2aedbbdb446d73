"""The `physics` estimator: the profile's laws inside the force filter."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.sensing.contact import contact_probability
from neural_actuator_ros.sensing.force_filter import FilterSettings, ForceFilter
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading
from neural_actuator_ros.sensing.jaw import Jaw
from neural_actuator_ros.sensing.mechanics import Mechanics

_HABIT_TIME = 0.5  # s
_SMALL_SHAKE = 0.2  # rad/s²; about what one encoder step makes
_LEAST_NOVELTY = 0.02
_ANY_FORCE = np.eye(3) / 10.0**2  # 1/N²; caps the hidden force at a singularity


@dataclass(frozen=True)
class ErrorSettings:
    """How wrong the profile's laws are taken to be.

    Attributes:
        noise: A joint's quick error, in units of its `torque_noise`.
        noise_per_torque: More quick error, as a share of the motor's torque.
        bias: A joint's slow error, in units of its `torque_noise`.
        hidden_share: How much of the force that could go unfelt enters the standard deviation.
        scale_share: The share of the force that does: the filter cannot see a wrong scale.
    """

    noise: float = 1.8
    noise_per_torque: float = 0.02
    bias: float = 0.9
    hidden_share: float = 0.15
    scale_share: float = 0.03


class PhysicsModel(ForceModel):
    """Follows one arm through `step`, or several at once through `update`."""

    def __init__(
        self,
        arm: ArmType,
        expectations: FilterSettings | None = None,
        errors: ErrorSettings | None = None,
    ) -> None:
        self._joints = (..., arm.arm_joints)
        self._filter = ForceFilter(arm.arm_joints.stop, expectations or FilterSettings())
        self._errors = errors or ErrorSettings()
        self.reset()

    def reset(self) -> None:
        self._filter.reset()
        self._jaw = Jaw()
        self._usual: Array | float = 0.0

    def step(self, frame: Frame, mechanics: Mechanics) -> ForceReading:
        force, sigma, contact, external = self.update(mechanics)
        return ForceReading(force, sigma, float(contact), external)

    def update(self, mechanics: Mechanics) -> tuple[Array, Array, Array, Array]:
        """Return force [N], its standard deviation, contact probability and joint torques [N·m]."""
        errors, bounds, jacobian = self._errors, mechanics.bounds, mechanics.jacobian
        noise = self._quick_error(mechanics) + errors.noise_per_torque * np.abs(mechanics.motor)
        noise += mechanics.doubt
        bias = errors.bias * mechanics.servos.torque_noise + mechanics.doubt
        joints, belief, jaw = self._joints, self._filter, self._jaw.update(mechanics)
        novelty = self._novelty(mechanics)
        belief.update(
            mechanics.dt,
            jacobian[joints],
            bounds[joints],
            noise[joints],
            bias[joints],
            jaw,
            novelty,
        )
        force = belief.force
        external = (force[..., None, :] @ jacobian)[..., 0, :]
        # A twist, or a touch away from the tool, shows in joints without fitting any force.
        margin = 2 * noise
        external = np.minimum(np.maximum(external, bounds[0] - margin), bounds[1] + margin)
        hidden = _hidden_variance(jacobian[joints], (bounds[1] - bounds[0] + margin)[joints])
        size = np.add.reduce(force * force, -1, keepdims=True)
        unseen = errors.hidden_share**2 * hidden + errors.scale_share**2 * size
        sigma = np.sqrt(belief.variance + unseen)
        return force, sigma, belief.loaded * contact_probability(force), external

    def _novelty(self, mechanics: Mechanics) -> Array:
        """Return nearly 0 once the arm has stood still for a while under unchanged effort.

        The same reading over and over is no new evidence, and would wear a held weight away.
        """
        change = mechanics.motor - self._usual
        self._usual = self._usual + change * (mechanics.dt / (mechanics.dt + _HABIT_TIME))
        stir = np.abs(change) / mechanics.servos.torque_noise + mechanics.shake / _SMALL_SHAKE
        most = np.maximum.reduce(stir, -1, keepdims=True)
        return np.minimum(most * most + _LEAST_NOVELTY, 1.0)

    def _quick_error(self, mechanics: Mechanics) -> Array:
        """Return each joint's error [N·m] that does not depend on its load."""
        servos = mechanics.servos
        return self._errors.noise * servos.torque_noise + servos.armature * mechanics.shake


def _hidden_variance(jacobian: Array, width: Array) -> np.ndarray:
    """Return the variance [N²] of forces that stay within a band of `width` [N·m] in each joint."""
    felt = jacobian / width[..., None, :]
    return np.linalg.inv(felt @ felt.swapaxes(-1, -2) + _ANY_FORCE).diagonal(0, -2, -1)
