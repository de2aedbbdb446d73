"""What a method other than the force filter provides to the `Estimator`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.sensing.contact import contact_probability


@dataclass(frozen=True, eq=False)
class ForceReading:
    """One method's answer for one frame, with any tare or known payload still in it.

    Attributes:
        force: On the arm at the tool, in base axes [N].
        external_torque: On each joint [N·m]; otherwise Jᵀ·force.
        contact_probability: Of that force; otherwise the model's `contact` is asked.
        condition: Of each motor; otherwise the condition monitor's.
    """

    force: Array
    external_torque: Array | None = None
    contact_probability: float | None = None
    condition: Array | None = None


class ForceModel(ABC):
    """A causal method with its own memory of earlier frames. None has a standard deviation."""

    @abstractmethod
    def reset(self) -> None:
        """Forget all earlier frames."""

    @abstractmethod
    def step(self, frame: Frame, joints: Record, servos: Record, dt: float) -> ForceReading | None:
        """Take a checked frame, and its `JOINT` and `SERVO` records. `None` means warming up."""

    def contact(self, force: Array, external_torque: Array) -> tuple[float, bool | None]:
        """Return the probability of contact, and its state unless the usual hysteresis applies."""
        return float(contact_probability(np.linalg.norm(force))), None
