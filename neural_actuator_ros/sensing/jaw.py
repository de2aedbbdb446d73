"""What the gripper is doing, as a hint about when a weight may come or go."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.force_filter import JAW_IDLE, JAW_LETTING_GO, JAW_SQUEEZING
from neural_actuator_ros.sensing.mechanics import Mechanics

_SQUEEZE = 3.0  # times the jaw's torque noise
_GRASP_TIME = 0.3  # s of squeezing that make a grasp
_RELEASE_TIME = 0.6  # s


def grip_effort(mechanics: Mechanics) -> Array:
    """Return the least torque [N·m] with which something resists the closing jaw."""
    return np.maximum(mechanics.bounds[0, ..., -1], 0.0)


class Jaw:
    """Follows one gripper, or several at once like `Mechanics`."""

    def __init__(self) -> None:
        self._squeezed_for: Array | float = 0.0
        self._released_for: Array | float = np.inf

    def update(self, mechanics: Mechanics) -> Array | int:
        """Return one of the force filter's `JAW_` states."""
        if mechanics.arm.gripper is None:
            return JAW_IDLE
        dt = mechanics.dt[..., 0]
        squeezing = grip_effort(mechanics) > _SQUEEZE * mechanics.servos.torque_noise[-1]
        self._squeezed_for = (self._squeezed_for + dt) * squeezing
        self._released_for = np.where(self._squeezed_for > _GRASP_TIME, 0, self._released_for + dt)
        letting_go = ~squeezing & (self._released_for < _RELEASE_TIME)
        return JAW_SQUEEZING * squeezing + JAW_LETTING_GO * letting_go
