"""The motion that `identify` needs, planned clear of the table and of the arm itself."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.clearance import Clearance

# Mean speeds [rad/s]; a move's peak is π/2 times its mean.
_CREEP, _SLOW, _FAST = 0.2, 0.35, 1.0
_PAUSE = 0.5  # s
_RANGE_SHARE = 0.75  # of the way from home to each limit
_MAX_TRAVEL = 1.2  # rad from home, which spares cables and what stands behind the arm
_WIGGLE = 0.25  # rad
_CANDIDATES = 300
_JOINT_MOVES = 16


@dataclass(frozen=True, eq=False)
class Sweep:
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
        """Return the goals at `time` [s]; before and after the sweep, its first and last."""
        end = self._move(time)
        share = (time - self.times[end - 1]) / (self.times[end] - self.times[end - 1])
        eased = (1 - math.cos(math.pi * min(max(share, 0.0), 1.0))) / 2
        return self.poses[end - 1] + (self.poses[end] - self.poses[end - 1]) * eased

    def phase(self, time: float) -> str:
        return self.phases[self._move(time)]

    def _move(self, time: float) -> int:
        return min(max(bisect.bisect_right(self.times, time), 1), len(self.times) - 1)


def plan_sweep(
    arm: ArmType, start: Array | None = None, lower: Array | None = None, upper: Array | None = None
) -> Sweep:
    """Plan from the pose `start` to the home pose, within calibrated limits where they are not NaN.

    Raises `InputError` if no safe way leads from `start` to the home pose.
    """
    lower = arm.lower if lower is None else np.fmax(arm.lower, lower)
    upper = arm.upper if upper is None else np.fmin(arm.upper, upper)
    home = np.clip(arm.home, lower, upper)
    start = home if start is None else np.asarray(start, dtype=np.float64)
    if start.shape != home.shape or not np.isfinite(start).all():
        raise InputError(f"A sweep cannot start from {start}. Give one finite angle a joint.")
    low = home - np.minimum(_RANGE_SHARE * (home - lower), _MAX_TRAVEL)
    high = home + np.minimum(_RANGE_SHARE * (upper - home), _MAX_TRAVEL)
    plan = _Planner(arm, start, low, high)

    plan.approach(home)
    for index, name in enumerate(arm.joint_names):
        for pace, speed in (("slowly", _SLOW), ("fast", _FAST)):
            plan.swing(f"{name} {pace}", index, math.inf, speed)

    poses = np.random.default_rng(0).uniform(low, high, (_CANDIDATES, len(home)))
    tools = np.array([plan.clearance.tool_position(pose) for pose in poses])
    ahead = tools[:, :2] @ plan.clearance.tool_position(home)[:2]
    for phase, cost in (("stretched", -ahead), ("folded", np.linalg.norm(tools, axis=1))):
        plan.move(phase, next(plan.reachable(poses[cost.argsort()], home), home), 2 * _SLOW)
        for index in range(len(home))[arm.arm_joints]:
            plan.swing(phase, index, _WIGGLE, _CREEP)
        plan.move(phase, home, 2 * _SLOW)

    speeds = itertools.cycle((_FAST, 1.5 * _SLOW, _FAST, 2 * _SLOW))
    for pose in itertools.islice(plan.reachable(poses[ahead > 0], home), _JOINT_MOVES):
        plan.move("all joints together", pose, next(speeds))
    plan.move("back home", home, 2 * _SLOW)
    return Sweep(tuple(plan.times), np.array(plan.poses), tuple(plan.phases))


class _Planner:
    def __init__(self, arm: ArmType, start: Array, low: Array, high: Array) -> None:
        self.clearance = Clearance(arm)
        self._low, self._high = low, high
        self.times, self.poses, self.phases = [0.0, _PAUSE], [start, start], ["approach"] * 2

    def move(self, phase: str, pose: Array, speed: float) -> None:
        duration = max(float(abs(pose - self.poses[-1]).max()) / speed, 0.4)
        self.times += [self.times[-1] + duration, self.times[-1] + duration + _PAUSE]
        self.poses += [pose, pose]
        self.phases += [phase, phase]

    def swing(self, phase: str, index: int, travel: float, speed: float) -> None:
        """Move one joint up, down and back, as far as `travel` and the clearance allow."""
        center = self.poses[-1]
        for angle in (center[index] + travel, center[index] - travel):
            end = center.copy()
            end[index] = np.clip(angle, self._low[index], self._high[index])
            share = self.clearance.free_share(center, end)
            self.move(phase, center + share * (end - center), speed)
        self.move(phase, center, speed)

    def reachable(self, poses: Array, home: Array) -> Iterator[Array]:
        """Yield the poses with a free way from wherever the plan then ends, and on to `home`."""
        free = self.clearance.free_share
        return (pose for pose in poses if free(self.poses[-1], pose) == free(pose, home) == 1)

    def approach(self, home: Array) -> None:
        """Go home directly, or else with one or two joints going first."""
        start, joints = self.poses[-1], range(len(home))
        orders = itertools.chain(*(itertools.permutations(joints, count) for count in range(3)))
        for order, share in itertools.product(orders, (1.0, 0.5)):
            way = [start]
            for index in order:
                way.append(way[-1].copy())
                way[-1][index] += share * (home[index] - start[index])
            moves = list(itertools.pairwise([*way, home]))
            if all(self.clearance.free_share(a, b, resting=start) == 1 for a, b in moves):
                for _, pose in moves:
                    self.move("approach", pose, _SLOW)
                return
        raise InputError(
            "No way from this pose to the home pose is clear of the table and the arm. "
            "Move the arm to a raised, half-bent pose and try again; if it is in one, "
            "check its calibration with `neural-actuator doctor`."
        )


class TrackingWatch:
    """Says when an arm has stopped following a sweep, as against an obstacle."""

    _ALLOWED = 0.2  # rad; gravity and friction cost a soft loop on a weak supply about this
    _LAG = 0.15  # s by which a moving joint may trail
    _PATIENCE = 0.2  # s

    def __init__(self, arm: ArmType, sweep: Sweep) -> None:
        self._names, self._sweep = arm.joint_names, sweep
        self._last_good: float | None = None

    def check(self, time: float, frame: Frame) -> str:
        """Return why to abort, or "". `time` [s] is the sweep's own."""
        if frame.torque_enabled is not None and not frame.torque_enabled.all():
            name = self._names[int(frame.torque_enabled.argmin())]
            return f"{name} has no torque. See the diagnostics, then switch torque on."
        goal = self._sweep.goal(time)
        error = abs(goal - frame.position)
        excess = error - self._ALLOWED - abs(goal - self._sweep.goal(time - self._LAG))
        if self._last_good is None or (excess <= 0).all():
            self._last_good = time
        if time - self._last_good <= self._PATIENCE:
            return ""
        worst = int(excess.argmax())
        return (
            f"{self._names[worst]} is {math.degrees(error[worst]):.0f}° from its goal. "
            "Clear the arm's way, take off any load and check the supply."
        )
