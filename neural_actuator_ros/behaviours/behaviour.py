"""What every behaviour is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.sensing.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a behaviour ended. It is true if it is `ok`.

    Attributes:
        reason: Why it ended; after a failure, with the remedy.
        goal: Where the behaviour leaves the joints, if not at their present goals [rad].
    """

    ok: bool
    reason: str
    goal: Array | None = field(default=None, repr=False, kw_only=True)

    def __bool__(self) -> bool:
        return self.ok


class Behaviour(ABC):
    """Turns frames into goals, once. It does no I/O, and its only clock is the frames' time.

    The loop ends it, with the arm holding, on a stop, a cancel or whatever else hinders the arm.
    """

    source = Source.BEHAVIOUR
    needs_estimate = False
    """Whether a stale estimate ends it too. If so, `step` always gets one."""
    pushes_with = 0.0
    """The force that the tool is meant to exert [N]."""
    lifts_load = False
    """Whether `force_limit` leaves out the weight that is felt at its start."""
    resting_goal: Array | None = None
    """Where an interruption leaves the joints, if their present goals would go on pushing."""

    @abstractmethod
    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        """Return the shaft angles to aim at [rad], NaN for a joint to leave alone; or the end."""
