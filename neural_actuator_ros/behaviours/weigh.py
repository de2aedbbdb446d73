"""Weighing what the gripper holds."""

import math
from dataclasses import dataclass, field

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.lift import Lift
from neural_actuator_ros.behaviours.weighing import Reading, net_mass, read_load
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Weight(Outcome):
    """The load's `mass` and its standard deviation `sigma` [kg]; both NaN unless it is `ok`."""

    mass: float = math.nan
    sigma: float = math.nan
    reading: Reading | None = field(default=None, repr=False)


class Weigh(Behaviour):
    """Moves the load up and down above where it is, so that friction cancels.

    `tare` is the `reading` of an earlier `Weight`, which is taken off.
    """

    needs_estimate = lifts_load = True

    def __init__(self, model: ArmModel, tare: Reading | None = None) -> None:
        self._model, self._tare, self.lift = model, tare, Lift(model)
        self._frames: list[Frame] = []
        self._aloft: list[bool] = []

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        if frame.duty is None:
            return Weight(False, "Weighing needs the servos' duty, which this arm does not report.")
        try:
            goal = self.lift.step(frame)
        except MotionRefused as refusal:
            return Weight(False, str(refusal), goal=self.lift.resting_goal)
        self.resting_goal = self.lift.resting_goal
        self._frames.append(frame)
        self._aloft.append(self.lift.aloft)
        return self._weight() if self.lift.done else goal

    def _weight(self) -> Weight:
        take, goal = Trajectory.from_frames(self._model.arm, self._frames), self.resting_goal
        reading = read_load(self._model, take, np.array(self._aloft))
        mass, sigma = net_mass(self._model, reading, self._tare)
        if math.isnan(mass):
            return Weight(False, "Too few readings came. Check the arm's cable.", goal=goal)
        return Weight(True, "Weighed.", mass, sigma, reading, goal=goal)
