"""The motion that `identify` needs, planned clear of the table and of the arm itself."""

import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Code, Level, Status
from neural_actuator_ros.behaviours.behaviour import Outcome
from neural_actuator_ros.behaviours.clearance import Clearance
from neural_actuator_ros.behaviours.motion import Motion, Tracking
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.sensing.estimate import Estimate

# Mean speeds [rad/s]; a move's peak is π/2 times its mean.
_CREEP, _SLOW, _FAST = 0.2, 0.35, 1.0
_PAUSE = 0.5  # s
_RANGE_SHARE = 0.75  # of the way from home to each limit
_MAX_TRAVEL = 1.2  # rad from home, which spares cables and what stands behind the arm
_WIGGLE = 0.25  # rad
_CANDIDATES = 300
_JOINT_MOVES = 16


class Sweep(Tracking):
    """Runs a planned sweep. The arm is empty-handed, so it gives way to whatever stops it."""

    source = Source.SWEEP

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        result = super().step(frame, estimate)
        if isinstance(result, Outcome) and not result.ok:
            return Outcome(False, result.reason, goal=frame.position)
        return result


def check_servos(arm: ArmType, statuses: Mapping[str, Status]) -> None:
    """Refuse a faulty servo, or angles with which the check against the table means nothing."""
    for status in map(statuses.__getitem__, arm.joint_names):
        if status.level >= Level.ERROR or Code.CALIBRATION in status.codes:
            raise MotionRefused(f"This arm is not safe to move. {status.name}: {status.message}")


def plan_sweep(
    arm: ArmType, start: Array | None = None, lower: Array | None = None, upper: Array | None = None
) -> Motion:
    """Plan from the pose `start` to the home pose, within calibrated limits where they are not NaN.

    Raises `MotionRefused` if no safe way leads from `start` to the home pose.
    """
    lower = arm.lower if lower is None else np.fmax(arm.lower, lower)
    upper = arm.upper if upper is None else np.fmin(arm.upper, upper)
    home = np.clip(arm.home, lower, upper)
    start = home if start is None else np.asarray(start, dtype=np.float64)
    if start.shape != home.shape or not np.isfinite(start).all():
        raise MotionRefused(f"A sweep cannot start from {start}. Give one finite angle a joint.")
    low = home - np.minimum(_RANGE_SHARE * (home - lower), _MAX_TRAVEL)
    high = home + np.minimum(_RANGE_SHARE * (upper - home), _MAX_TRAVEL)
    plan = Planner(arm, start, low, high)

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
    return Motion(tuple(plan.times), np.array(plan.poses), tuple(plan.phases))


class Planner:
    """Builds a motion from moves that keep their clearance, each followed by a pause."""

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
        raise MotionRefused(
            "No way from this pose to the home pose is clear of the table and the arm. "
            "Move the arm to a raised, half-bent pose and try again; if it is in one, "
            "check its calibration with `neural-actuator doctor`."
        )
