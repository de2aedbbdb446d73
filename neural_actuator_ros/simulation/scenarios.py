"""Scripted motions, loads and faults for the simulated arm, with their true forces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.simulator import Simulator

_REACH = 0.55  # rad either side of home
_JAW_TRAVEL = 0.3  # rad from the open jaw to an object
_SQUEEZE = 0.1  # rad by which the jaw's goal lies inside a held object


class Track:
    """A value that eases from keyframe to keyframe, and rests before and after them."""

    def __init__(self, keyframes: Sequence[tuple[float, ArrayLike]]) -> None:
        self._times = np.array([time for time, _ in keyframes])
        self._values = np.array([value for _, value in keyframes], dtype=np.float64)

    def __call__(self, time: float) -> Array:
        index = int(self._times.searchsorted(time, side="right"))
        if index in (0, len(self._times)):
            return np.array(self._values[max(index - 1, 0)])
        start, end = self._times[index - 1 : index + 1]
        share = (time - start) / (end - start)
        before, after = self._values[index - 1 : index + 1]
        return np.array(before + (after - before) * share * share * (3 - 2 * share))


@dataclass(frozen=True)
class Scenario:
    """A script that starts and ends at the home pose, and then repeats.

    Attributes:
        goal: Servo goals [rad].
        push: Force on the tool in base axes [N].
        payload: Mass held [kg].
        grasps: The spans [s] in which the jaw squeezes an object, of any weight.
        friction: Added dry friction in each joint [N·m].
    """

    duration: float
    goal: Track
    push: Track | None = None
    payload: Track | None = None
    grasps: Sequence[tuple[float, float]] = ()
    friction: Track | None = None

    def apply(self, simulator: Simulator, time: float, *, move: bool = True) -> None:
        """Set the simulator's loads for `time` [s], and with `move` its goals."""
        time %= self.duration
        if self.push:
            simulator.force_in_base = self.push(time)
        if self.payload:
            simulator.payload_mass = float(self.payload(time))
        if self.friction:
            simulator.faults.friction = self.friction(time)
        if self.grasps and (jaw := simulator.arm.gripper) is not None:
            held = self._time_in_grasp(time) > 0
            simulator.jaw_stop = simulator.arm.joints[jaw].home - _JAW_TRAVEL if held else None
        if move:
            simulator.goal = self.goal_at(simulator.arm, time)

    def unloaded(self, simulator: Simulator) -> "Scenario":
        """Take this script's loads off the simulator, and return its motion alone."""
        self.apply(simulator, 0.0, move=False)  # No script begins with a load.
        return Scenario(self.duration, self.goal)

    def goal_at(self, arm: ArmType, time: float) -> Array:
        """Return the goals [rad], with the jaw closing for each grasp."""
        time %= self.duration
        goal = self.goal(time)
        if self.grasps and arm.gripper is not None:
            closing = min(max(self._time_in_grasp(time) / 0.4, 0.0), 1.0)
            goal[arm.gripper] -= (_JAW_TRAVEL + _SQUEEZE) * closing
        return goal

    def _time_in_grasp(self, time: float) -> float:
        return max(min(time - start, end - time) for start, end in self.grasps)


def record(
    scenario: Scenario,
    simulator: Simulator,
    *,
    duration: float | None = None,
    period: float | None = None,
) -> Trajectory:
    """Play a scenario and return its telemetry, labelled with the true force."""
    period = period or simulator.arm.period
    frames, forces = [], []
    for row in range(round((duration or scenario.duration) / period)):
        forces.append(simulator.true_force())
        # As on a real bus, a row holds the goal that has only just been sent.
        scenario.apply(simulator, row * period)
        frames.append(simulator.frame())
        simulator.advance(period)
    return Trajectory.from_frames(simulator.arm, frames, np.array(forces))


def _wander(
    arm: ArmType, random: np.random.Generator, duration: float, pause_share: float = 0.0
) -> Track:
    keyframes: list[tuple[float, ArrayLike]] = [(0.0, arm.home)]
    time, pose = 0.0, arm.home
    while (time := time + random.uniform(1.0, 2.2)) < duration - 1.5:
        if random.random() >= pause_share:
            pose = arm.home
            pose[arm.arm_joints] += random.uniform(-_REACH, _REACH, arm.arm_joints.stop)
        keyframes.append((time, np.clip(pose, arm.lower, arm.upper)))
    return Track([*keyframes, (duration, arm.home)])


def _pulses(pulses: Sequence[tuple[float, float, ArrayLike]], rise: float) -> Track:
    """Return a track that is zero except in each (start, end, value)."""
    keyframes: list[tuple[float, ArrayLike]] = []
    for start, end, value in pulses:
        zero = np.zeros_like(value, dtype=np.float64)
        keyframes += [(start, zero), (start + rise, value), (end - rise, value), (end, zero)]
    return Track(keyframes)


def _spans(random: np.random.Generator, duration: float) -> list[tuple[float, float]]:
    spans, end = [], 0.0
    while (start := end + random.uniform(1.5, 3.5)) < duration - 6.0:
        end = start + random.uniform(3.0, 5.0)
        spans.append((start, end))
    return spans


def _still(arm: ArmType, random: np.random.Generator) -> Scenario:
    return Scenario(10.0, Track([(0.0, arm.home)]))


def _free(arm: ArmType, random: np.random.Generator) -> Scenario:
    return Scenario(60.0, _wander(arm, random, 60.0, pause_share=0.2))


def _squeeze(arm: ArmType, random: np.random.Generator) -> Scenario:
    goal = _wander(arm, random, 30.0, pause_share=0.3)
    return Scenario(30.0, goal, grasps=_spans(random, 30.0))


def _pushes(arm: ArmType, random: np.random.Generator) -> Scenario:
    pulses = []
    for start, end in _spans(random, 60.0):
        direction = random.normal(size=3)
        pulses.append((start, end, direction / np.linalg.norm(direction) * random.uniform(2, 8)))
    return Scenario(60.0, _wander(arm, random, 60.0), push=_pulses(pulses, 0.3))


def _payloads(arm: ArmType, random: np.random.Generator) -> Scenario:
    grasps = _spans(random, 60.0)
    lifts = [(start + 0.6, end - 0.6, random.uniform(0.1, 0.5)) for start, end in grasps]
    goal = _wander(arm, random, 60.0, pause_share=0.2)
    return Scenario(60.0, goal, payload=_pulses(lifts, 0.2), grasps=grasps)


def _demo(arm: ArmType, random: np.random.Generator) -> Scenario:
    """Lift 300 g, take a 3 N push from the side, then develop a stiff third joint."""
    swing = np.zeros(len(arm.joints))
    swing[:4] = 0.5, 0.35, -0.4, 0.35
    poses = [arm.home + swing * (-1) ** turn for turn in range(19)]
    goal = Track(
        [(0.0, arm.home), *((2.0 * n + 2, q) for n, q in enumerate(poses)), (40, arm.home)]
    )
    stiff = np.zeros(len(arm.joints))
    stiff[2] = 0.35
    return Scenario(
        40.0,
        goal,
        push=_pulses([(13.0, 17.0, (0.0, 3.0, 0.0))], 0.3),
        payload=_pulses([(4.0, 10.0, 0.3)], 0.2),
        grasps=[(3.2, 10.8)],
        friction=_pulses([(19.0, 40.0, stiff)], 0.5),
    )


SCENARIOS: dict[str, Callable[[ArmType, np.random.Generator], Scenario]] = {
    "demo": _demo,
    "still": _still,
    "free": _free,
    "squeeze": _squeeze,
    "pushes": _pushes,
    "payloads": _payloads,
}
ON_A_TABLE = ("demo", "still")
"""The others wander to below the base."""


def make_scenario(name: str, arm: ArmType, seed: int = 0) -> Scenario:
    if name not in SCENARIOS:
        raise InputError(f"Unknown scenario '{name}'. Use one of {', '.join(SCENARIOS)}.")
    return SCENARIOS[name](arm, np.random.default_rng(seed))
