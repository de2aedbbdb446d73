"""A planned motion, and the behaviour that keeps an arm on it."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.sensing.estimate import Estimate

_MAX_STEP = 0.1  # s; after a pause the arm would cut across the checked path to catch up
_MAX_LEAD = 0.1  # rad by which a motion may be ahead of the goals that the driver has sent
_PATIENCE = 3.0  # s that it waits for them


@dataclass(frozen=True, eq=False)
class Motion:
    """Smooth moves between poses, in shaft angles [rad].

    Attributes:
        times: When each pose is reached [s], from 0.
        poses: Of shape (times, joints).
        phases: What the move that ends at each pose is for, in a few words.
    """

    times: tuple[float, ...]
    poses: Array
    phases: tuple[str, ...]

    @property
    def duration(self) -> float:
        return self.times[-1]

    def goal(self, time: float) -> Array:
        """Return the goals at `time` [s]; before and after the motion, its first and last."""
        end = self._move(time)
        share = (time - self.times[end - 1]) / (self.times[end] - self.times[end - 1])
        eased = (1 - math.cos(math.pi * min(max(share, 0.0), 1.0))) / 2
        return self.poses[end - 1] + (self.poses[end] - self.poses[end - 1]) * eased

    def phase(self, time: float) -> str:
        return self.phases[self._move(time)]

    def _move(self, time: float) -> int:
        return min(max(bisect.bisect_right(self.times, time), 1), len(self.times) - 1)


def softness(frame: Frame) -> Array | float:
    """Return how much further than on 12 V the joints sag on their present supply."""
    if frame.voltage is None:
        return 1.0
    return np.interp(np.nan_to_num(frame.voltage, nan=math.inf), (5.0, 9.0), (2.0, 1.0))


class TrackingWatch:
    """Says when an arm has stopped following a motion, as against an obstacle."""

    _ALLOWED = 0.2  # rad; gravity and friction cost a soft loop up to this
    _LAG = 0.15  # s by which a moving joint may trail
    _PATIENCE = 0.2  # s

    def __init__(self, arm: ArmType, motion: Motion, joints: slice = slice(None)) -> None:
        self._names, self._motion, self._joints = arm.joint_names, motion, joints
        self._last_good: float | None = None

    def check(self, time: float, frame: Frame) -> str:
        """Return why to abort, or "". `time` [s] is the motion's own."""
        if frame.torque_enabled is not None and not frame.torque_enabled.all():
            name = self._names[int(frame.torque_enabled.argmin())]
            return f"{name} has no torque. See the diagnostics, then switch torque on."
        goal = self._motion.goal(time)
        error = abs(goal - frame.position)
        trailing = abs(goal - self._motion.goal(time - self._LAG))
        excess = error - self._ALLOWED * softness(frame) - trailing
        excess = excess[self._joints]
        if self._last_good is None or (excess <= 0).all():
            self._last_good = time
        if time - self._last_good <= self._PATIENCE:
            return ""
        worst = int(excess.argmax())
        return (
            f"{self._names[worst]} is {math.degrees(error[worst]):.0f}° from its goal. "
            "Clear the arm's way, take off any load and check the supply."
        )


class Tracking(Behaviour):
    """Goes by the telemetry's clock, and waits for the driver, so the arm stays on the path.

    Attributes:
        time: How far the motion has come [s].
    """

    def __init__(self, arm: ArmType, motion: Motion, watched: slice = slice(None)) -> None:
        self.motion, self.time, self._watched = motion, 0.0, watched
        self._watch = TrackingWatch(arm, motion, watched)
        self._last: float | None = None
        self._waited = 0.0

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        if reason := self._watch.check(self.time, frame):
            return Outcome(False, reason)
        step = 0.0 if self._last is None else min(max(frame.time - self._last, 0.0), _MAX_STEP)
        self._last, goal = frame.time, self.motion.goal(self.time)
        if frame.goal is None or abs(frame.goal - goal)[self._watched].max() < _MAX_LEAD:
            if self.time >= self.motion.duration:
                return Outcome(True, "Arrived.")
            self.time, self._waited = self.time + step, 0.0
        else:
            self._waited += step
        if self._waited > _PATIENCE:
            return Outcome(False, "The driver holds the arm back.")
        return self.motion.goal(self.time)
