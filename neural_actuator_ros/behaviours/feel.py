"""Measuring a force that friction hides, by probing."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate

TICKS, RATE, JUMP = 1.5, 1.5, 0.7


@dataclass(frozen=True, eq=False)
class Felt(Outcome):
    """`estimate` holds the probed force, if it is `ok`."""

    estimate: Estimate | None = None


class Probe(Behaviour):
    """Leans each joint on its friction, one way and then the other, until it is cancelled.

    Attributes:
        estimate: The newest probed one, or `None` until there is one.
    """

    needs_estimate = True

    def __init__(self, model: ArmModel) -> None:
        self._model = model
        self.estimate: Estimate | None = None
        self._seen: deque[Estimate] = deque(maxlen=90)
        self._began = math.nan

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        assert estimate is not None
        model, laws = self._model, self._model.laws
        if math.isnan(self._began):
            self._began = self._time = frame.time
            self._start = frame.position
            self._goal = (frame.position if frame.goal is None else frame.goal).copy()
            self._first = self._goal.copy()
            jacobian = model.body.at(frame.position).jacobian
            self._way = -np.sign(jacobian[2] + 1e-9) * (np.linalg.norm(jacobian, axis=0) > 0.03)
            self._way[2] *= -1
        step, self._time = min(frame.time - self._time, 0.05), frame.time
        turned = (frame.position - self._start) * self._way > TICKS * laws["position_step"]
        self._way = np.where(turned, -self._way, self._way)
        self._goal += self._way * (RATE * step + turned * JUMP * laws["coulomb"]) / model.stiffness
        self._goal = np.clip(self._goal, self._first - 0.15, self._first + 0.15)
        self._seen.append(estimate)
        if len(self._seen) == self._seen.maxlen:
            self.estimate = replace(estimate, force=np.mean([e.force for e in self._seen], axis=0))
        return np.where(self._way, self._goal, np.nan)


class Feel(Probe):
    """Probes once."""

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        goal = super().step(frame, estimate)
        if frame.time - self._began < 1.9:
            return goal
        return Felt(True, "Felt.", self.estimate, goal=np.where(self._way, self._first, np.nan))
