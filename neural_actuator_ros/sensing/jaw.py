"""What the gripper is doing, as a hint about when a weight may come or go."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.force_filter import JAW_IDLE, JAW_LETTING_GO, JAW_SQUEEZING
from neural_actuator_ros.sensing.mechanics import Mechanics

_SQUEEZE = 0.03  # of the jaw's stall torque
_GRASP_TIME = 0.3  # s of squeezing that make a grasp
_RELEASE_TIME = 0.6  # s


def grip_effort(mechanics: Mechanics) -> Array:
    """Return the least torque [N·m] with which something resists the closing jaw."""
    return np.maximum(mechanics.bounds[0, ..., -1], 0.0)


class Jaw:
    """Follows one gripper, or several at once like `Mechanics`."""

    def __init__(self) -> None:
        self._squeezed_for: Array | float = 0.0
        self._released_for: Array | float = _RELEASE_TIME

    def update(self, mechanics: Mechanics) -> Array | int:
        """Return one of the force filter's `JAW_` states."""
        if mechanics.arm.gripper is None:
            return JAW_IDLE
        # Transposed, one arm's values are scalars, on which NumPy is quickest.
        dt, resistance = mechanics.dt.T[0], mechanics.bounds[0].T[-1]
        squeezing = resistance > _SQUEEZE * mechanics.servos.stall_torque[-1]
        self._squeezed_for = (self._squeezed_for + dt) * squeezing
        self._released_for = (self._released_for + dt) * (self._squeezed_for < _GRASP_TIME)
        letting_go = (self._squeezed_for == 0) & (self._released_for < _RELEASE_TIME)
        return JAW_SQUEEZING * squeezing + JAW_LETTING_GO * letting_go
