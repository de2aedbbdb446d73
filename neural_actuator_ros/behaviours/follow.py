"""Teleoperation."""

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.leader import Leader
from neural_actuator_ros.sensing.estimate import Estimate


class Follow(Behaviour):
    """Goes where the leader was when the loop last read it."""

    source = Source.LEADER

    def __init__(self, leader: Leader) -> None:
        self._leader = leader

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        if self._leader.silent:
            return Outcome(False, "The leader is silent. Check its cable and its power.")
        return self._leader.targets
