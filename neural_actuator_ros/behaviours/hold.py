"""Standing still, while keeping every other source of commands out."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.sensing.estimate import Estimate


class Hold(Behaviour):
    """Keeps the goals that it finds, for `duration` [s]."""

    def __init__(self, duration: float = math.inf) -> None:
        self._duration, self._end = duration, math.nan
        self._goal = np.empty(0)

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        if math.isnan(self._end):
            self._end = frame.time + self._duration
            self._goal = frame.position if frame.goal is None else frame.goal
        return self._goal if frame.time < self._end else Outcome(True, "Held.")
