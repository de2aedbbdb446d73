"""The mechanical faults that a simulated joint can be given."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array

# Drag on a link that swings free inside its backlash [N·m·s/rad].
_PLAY_DRAG = 0.05


@dataclass
class JointFaults:
    """One size a joint for each kind of fault; 0 is healthy.

    Attributes:
        friction: Added dry friction [N·m].
        stiffness: A spring towards the home pose, such as a taut cable [N·m/rad].
        weakness: The share of its torque that the motor has lost.
        backlash: Play between the gears and the output shaft [rad].
        slip: How far the link has turned on the shaft [rad].
    """

    friction: Array
    stiffness: Array
    weakness: Array
    backlash: Array
    slip: Array

    @classmethod
    def none(cls, joints: int) -> "JointFaults":
        return cls(*np.zeros((5, joints)))

    def advance_play(self, play: Array, load: Array, velocity: Array, step: float) -> Array:
        """Return the shaft's lead over the gears [rad]: it follows its load until teeth meet."""
        half = self.backlash / 2
        return np.clip(play + (load / _PLAY_DRAG - velocity) * step, -half, half)
