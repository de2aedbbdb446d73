"""The mechanical faults that a simulated joint can be given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError

_BOUNDS = {
    "friction": (0.0, 50.0),
    "weakness": (0.0, 1.0),
    "stiffness": (0.0, 50.0),
    "backlash": (0.0, 0.5),
    "slip": (-1.5, 1.5),
    "tooth": (0.0, 50.0),
}


@dataclass
class JointFaults:
    """One size a joint for each kind of fault; 0 is healthy.

    Attributes:
        friction: Added dry friction [N·m].
        stiffness: A spring towards the home pose, such as a taut cable [N·m/rad].
        weakness: The share of its torque that the motor has lost.
        backlash: Added play in the gears [rad].
        slip: How far the link has turned on the shaft [rad].
        tooth: Added dry friction while a worn tooth is in mesh, nine times a turn [N·m].
    """

    friction: Array
    stiffness: Array
    weakness: Array
    backlash: Array
    slip: Array
    tooth: Array

    @classmethod
    def none(cls, joints: int) -> "JointFaults":
        return cls(*np.zeros((len(_BOUNDS), joints)))

    @classmethod
    def parse(cls, text: str, joint_names: Sequence[str]) -> "JointFaults":
        """Read faults such as "friction 0.3 elbow_flex, backlash 0.1 shoulder_pan"."""
        faults = cls.none(len(joint_names))
        for entry in filter(str.strip, text.split(",")):
            words = entry.split()
            if len(words) != 3 or words[0] not in _BOUNDS or words[2] not in joint_names:
                raise InputError(
                    f"Cannot read the fault '{entry.strip()}'. Write KIND SIZE JOINT, with one of "
                    f"{', '.join(_BOUNDS)} and one of {', '.join(joint_names)}."
                )
            kind, number, joint = words
            lower, upper = _BOUNDS[kind]
            try:
                size = float(number)
            except ValueError:
                size = math.nan
            if not lower <= size <= upper:
                raise InputError(f"The {kind} is '{number}'. Give {lower:g} to {upper:g}.")
            getattr(faults, kind)[joint_names.index(joint)] = size
        return faults
