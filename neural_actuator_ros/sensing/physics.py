"""The `physics` estimator: the profile's laws inside the force filter."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.sensing.contact import contact_probability
from neural_actuator_ros.sensing.force_filter import FilterSettings, ForceFilter
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading
from neural_actuator_ros.sensing.jaw import Jaw
from neural_actuator_ros.sensing.mechanics import Mechanics

# The joints' quick and slow errors, in units of the profile's `torque_noise`.
_NOISE, _BIAS = 1.8, 0.9
_NOISE_PER_TORQUE = 0.02
# What the filter cannot see of its own error: a floor [N], and a share of the force.
_SIGMA_FLOOR, _SIGMA_SHARE = 0.05, 0.04


class PhysicsModel(ForceModel):
    """Follows one arm through `step`, or several at once through `update`."""

    def __init__(self, arm: ArmType, settings: FilterSettings | None = None) -> None:
        self._joints = (..., arm.arm_joints)
        self._filter = ForceFilter(arm.arm_joints.stop, settings or FilterSettings())
        self.reset()

    def reset(self) -> None:
        self._filter.reset()
        self._jaw = Jaw()

    def step(self, frame: Frame, mechanics: Mechanics) -> ForceReading:
        force, sigma, contact, external = self.update(mechanics)
        return ForceReading(force, sigma, float(contact), external)

    def update(self, mechanics: Mechanics) -> tuple[Array, Array, Array, Array]:
        """Return force [N], its standard deviation, contact probability and joint torques [N·m]."""
        bounds, noise = self._evidence(mechanics)
        noise = noise + mechanics.doubt
        bias = _BIAS * mechanics.servos.torque_noise + mechanics.doubt
        joints, belief, jacobian = self._joints, self._filter, mechanics.jacobian
        jaw = self._jaw.update(mechanics)
        belief.update(
            mechanics.dt, jacobian[joints], bounds[joints], noise[joints], bias[joints], jaw
        )
        force = belief.force
        size = np.add.reduce(force * force, -1)
        external = (force[..., None, :] @ jacobian)[..., 0, :]
        # A twist, or a touch away from the tool, shows in joints without fitting any force.
        margin = 2 * noise
        external = np.minimum(np.maximum(external, bounds[0] - margin), bounds[1] + margin)
        unseen = _SIGMA_FLOOR**2 + _SIGMA_SHARE**2 * size
        sigma = np.sqrt(belief.variance + unseen[..., None])
        return force, sigma, belief.loaded * contact_probability(force), external

    def _evidence(self, mechanics: Mechanics) -> tuple[Array, Array]:
        """Return the bounds on each joint's external torque, and their quick error [N·m]."""
        servos = mechanics.servos
        noise = _NOISE * servos.torque_noise + _NOISE_PER_TORQUE * np.abs(mechanics.motor)
        return mechanics.bounds, noise + servos.armature * mechanics.shake
