"""The `physics` estimator: the profile's laws inside the force filter."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.sensing.contact import contact_probability
from neural_actuator_ros.sensing.force_filter import FilterSettings, ForceFilter
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading
from neural_actuator_ros.sensing.jaw import Jaw
from neural_actuator_ros.sensing.mechanics import Mechanics


class PhysicsModel(ForceModel):
    """Follows one arm through `step`, or several at once through `update`."""

    def __init__(self, arm: ArmType, settings: FilterSettings | None = None) -> None:
        self._joints = arm.arm_joints
        self._filter = ForceFilter(np.ones(arm.arm_joints.stop), settings or FilterSettings())
        self.reset()

    def reset(self) -> None:
        self._filter.reset()
        self._jaw = Jaw()

    def step(self, frame: Frame, mechanics: Mechanics) -> ForceReading:
        force, sigma, contact, external = self.update(mechanics)
        return ForceReading(force, sigma, float(contact), external)

    def update(self, mechanics: Mechanics) -> tuple[Array, Array, Array, Array]:
        """Return force [N], its standard deviation, contact probability and joint torques [N·m]."""
        least, most = mechanics.bounds
        noise = mechanics.servos.torque_noise + 0.05 * np.abs(mechanics.motor) + mechanics.doubt
        joints, belief = self._joints, self._filter
        belief.update(
            mechanics.dt,
            mechanics.jacobian[..., joints],
            least[..., joints],
            most[..., joints],
            noise[..., joints],
            self._jaw.update(mechanics),
        )
        force = belief.force.copy()
        external = (force[..., None, :] @ mechanics.jacobian)[..., 0, :]
        # A twist, or a touch away from the tool, shows in joints without fitting any force.
        external = np.minimum(np.maximum(external, least - 3 * noise), most + 3 * noise)
        sigma = np.sqrt(belief.variance + 0.01)
        return force, sigma, belief.loaded * contact_probability(force), external
