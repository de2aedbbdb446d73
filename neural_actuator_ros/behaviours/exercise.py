"""The motion of a check-up: two equal rounds, planned clear of the table and of the arm itself."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.behaviours.behaviour import Outcome
from neural_actuator_ros.behaviours.motion import Motion
from neural_actuator_ros.behaviours.sweep import Planner, Sweep
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimate import Estimate

_MARGIN = 0.08  # rad from the joints' limits
_APPROACH_SPEED, _LONGEST_APPROACH = 0.4, 9.0  # rad/s, s
_WIDE, _ROCK = 0.6, 0.22  # rad either way
_SURGE_RATE, _SURGE_DEPTH = 3.0, 0.7  # Hz; the share by which the speed swings
_LEAST_TRAVEL = 0.4  # rad
_LIFTS = 0.02  # N·m of gravity in the home pose


class _Move(NamedTuple):
    phase: str
    pose: Array
    duration: float
    surging: Mask | bool = False


@dataclass(frozen=True, eq=False)
class Rounds(Motion):
    """An approach, and two equal rounds that begin at the time `first` [s].

    Attributes:
        surging: For each move, the joints whose speed swells and ebbs on the way.
    """

    first: float
    surging: tuple[Mask | bool, ...]

    def goal(self, time: float) -> Array:
        end = self._move(time)
        start, duration = self.times[end - 1], self.times[end] - self.times[end - 1]
        rate = math.tau * max(round(_SURGE_RATE * duration), 1) / duration
        ahead = _SURGE_DEPTH / rate * math.sin(rate * (time - start))
        return np.where(self.surging[end], super().goal(time + ahead), super().goal(time))


class Exercise(Sweep):
    """Runs the rounds, and keeps their frames."""

    def __init__(self, arm: ArmType, motion: Rounds) -> None:
        super().__init__(arm, motion)
        self._arm, self._first = arm, motion.first
        self._frames: list[Frame] = []
        self._times: list[float] = []

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        if self.time >= self._first:
            self._frames.append(frame)
            self._times.append(self.time)
        return super().step(frame, estimate)

    def recording(self) -> tuple[Trajectory, Array]:
        """Return the frames, and how many rounds had been done at each, from 0 to 2."""
        done = 2 * (np.array(self._times) - self._first) / (self.motion.duration - self._first)
        return Trajectory.from_frames(self._arm, self._frames), done


def plan_exercise(arm: ArmType, start: Array, lower: Array, upper: Array) -> Rounds:
    """Plan from the pose `start` to the home pose, within limits [rad], or raise `MotionRefused`.

    Slow swings show friction and worn teeth. Surges load each motor with an inertia that never
    changes, and leave its teeth on one flank. Upright, the links' weight changes sides, so that
    the joints that lift cross their play too.
    """
    if arm.servo.senses_torque:
        raise MotionRefused(f"The {arm.name} hides its gears from a check-up. Use so101 or omx.")
    if not np.isfinite(start).all():
        raise MotionRefused("A servo does not report its angle. Run `neural-actuator doctor`.")
    low, high = lower + _MARGIN, upper - _MARGIN
    home = np.clip(arm.home, low, high)
    planner = Planner(arm, start, low, high)
    free = planner.clearance.free_share

    def swing(
        phase: str, center: Array, reach: Array, time: float, count: int, surging: Mask | bool
    ) -> list[_Move]:
        ends = [np.clip(center + side * reach, low, high) for side in (1, -1)]
        ends = [center + free(center, end) * (end - center) for end in ends]
        poses = [*itertools.islice(itertools.cycle(ends), count), center]
        times = [0.6 * time, *[time] * (count - 1), 0.6 * time]
        return [_Move(phase, *move, surging) for move in zip(poses, times, strict=True)]

    body = RigidBody(arm)
    lifting = abs(body.at(home).torque) > _LIFTS
    upright = home
    for _ in range(500):  # Climb against gravity.
        higher = np.clip(upright + body.at(upright).torque / 2, low + _ROCK, high - _ROCK)
        upright = np.where(lifting, higher, home)
    # Neighbours turn opposite ways, which keeps the hand near its place and the base at ease.
    zigzag = (-1.0) ** np.arange(len(home))
    rocking = np.where(lifting, _ROCK, 2 * _ROCK)
    rocking[np.flatnonzero(lifting)[-1:]] = _WIDE  # The hand is light, so it must lean far.
    one = [
        *swing("swinging", home, _WIDE * zigzag, 2.2, 2, False),
        *swing("surging", home, _WIDE * zigzag, 1.35, 3, True),
        _Move("rising", upright, 1.9),
        *swing("rocking", upright, rocking * zigzag, 1.3, 5, ~lifting),
        *swing("rocking", upright, np.where(lifting, rocking, _ROCK / 2), 0.9, 4, False),
        _Move("sinking", home, 1.9),
    ]
    path = np.array([home, *(move.pose for move in one)])
    cramped = np.ptp(path, axis=0).min() < _LEAST_TRAVEL
    if cramped or any(free(*move) < 1 for move in itertools.pairwise(path)):
        raise MotionRefused(
            "The joints' ranges leave no room for a check-up. "
            "Check the calibration with `neural-actuator doctor`."
        )
    approach = _approach(planner, home)
    phases, poses, durations, surging = zip(*approach, *one, *one, strict=True)
    times = tuple(itertools.accumulate(durations))
    return Rounds(times, np.array(poses), phases, times[len(approach) - 1], surging)


def _approach(planner: Planner, home: Array) -> list[_Move]:
    planner.approach(home)
    way = np.array(planner.poses[1::2])  # Without the pauses.
    distances = abs(np.diff(way, axis=0)).max(axis=1)
    speed = max(_APPROACH_SPEED, distances.sum() / _LONGEST_APPROACH)
    durations = [0.0, *np.maximum(distances / speed, 0.3), 0.5]
    return [_Move("approach", *move) for move in zip([*way, home], durations, strict=True)]
