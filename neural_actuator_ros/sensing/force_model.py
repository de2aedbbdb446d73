"""What a method of force estimation provides to the `Estimator`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.sensing.mechanics import Mechanics


@dataclass(frozen=True, eq=False)
class ForceReading:
    """One method's answer for one frame. The estimator fills in what is `None`.

    Attributes:
        force: On the arm at the tool, in base axes [N].
        sigma: Its standard deviation along each axis [N]; NaN if the method has none.
        contact_probability: Otherwise taken from the force's size.
        external_torque: On each joint [N·m]; otherwise Jᵀ·force.
        in_contact: Otherwise the probability with hysteresis.
        condition: Of each motor; otherwise the condition monitor's.
    """

    force: Array
    sigma: Array | None = None
    contact_probability: float | None = None
    external_torque: Array | None = None
    in_contact: bool | None = None
    condition: Array | None = None


class ForceModel(ABC):
    """A causal method with its own memory of earlier frames."""

    sees_payload = False
    """Whether the force still includes a payload that `set_payload` has added to the links.

    True for methods that work from the raw frame: the estimator then takes the weight off.
    """

    @abstractmethod
    def reset(self) -> None:
        """Forget all earlier frames."""

    @abstractmethod
    def step(self, frame: Frame, mechanics: Mechanics) -> ForceReading | None:
        """Take a checked frame and what physics makes of it. `None` means still warming up."""
