"""Recordings cut into short windows that can be replayed side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.rigid_body import RigidBody, tool_height
from neural_actuator_ros.physics.servo import warmth

STEP = 0.01  # s between a window's rows
_ROWS = 200
_MAX_WINDOWS = 300  # ten minutes; more would only cost time
_TABLE = 0.01  # m of tool height under which the fingers may be on the table
_SQUEEZE = 0.04  # rad by which the jaw stays open past its goal
_STOP = 0.02  # rad from a joint's limit
_SUSPECT = 0.1  # the trust in such motion: it counts only where there is little else
_SETTLING_ROWS = 20
_MOVING = 0.05  # rad/s
POSE_STRIDE = 5  # rows between evaluations of the rigid-body model, and between scored errors


@dataclass(frozen=True)
class Windows:
    """Arrays of shape (rows, windows, joints), unless said otherwise.

    Attributes:
        trust: How far each joint's motion counts, from 0 to 1.
        source: The index of each window's recording, of shape (windows,).
        force: Labels in base axes, of shape (rows, windows, 3) [N].
    """

    position: Array
    velocity: Array
    acceleration: Array
    goal: Array
    voltage: Array
    trust: Array
    force: Array
    source: np.ndarray

    @property
    def seconds(self) -> float:
        return STEP * self.position.shape[0] * self.position.shape[1]


def cut_windows(
    stretches: Sequence[tuple[int, Trajectory]], touched: Sequence[Mask], profile: Profile
) -> Windows:
    """Take stretches with the index of their recording. Of too many windows, keep the best."""
    windows, worths = [], []
    for (source, stretch), contact in zip(stretches, touched, strict=True):
        channels = _resample(stretch, contact, profile)
        last = len(channels[0]) - _ROWS
        for start in np.linspace(0, last, round(last / _ROWS) + 1).astype(int):
            _, velocity, *_, trust, force = parts = [c[start : start + _ROWS] for c in channels]
            moving = (np.abs(velocity) > _MOVING) * trust
            windows.append([*parts, source])
            # Labelled ones come first: they alone fix the scale of the force.
            worths.append(np.sqrt(moving[:, stretch.arm.arm_joints].mean()) + force.any())
    worth = worths * np.random.default_rng(0).uniform(0.3, 1.0, len(worths))
    kept = [windows[i] for i in np.sort(np.argsort(-worth)[:_MAX_WINDOWS])]
    *stacks, sources = zip(*kept, strict=True)
    arrays = [np.ascontiguousarray(np.stack(c, axis=1)) for c in stacks]
    return Windows(*[*arrays, np.array(sources)])


def _resample(stretch: Trajectory, contact: Mask, profile: Profile) -> list[Array]:
    assert stretch.goal is not None
    time = np.arange(stretch.time[0], stretch.time[-1], STEP)

    def interpolated(values: Array, at: Array = time) -> Array:
        return np.array([np.interp(at, stretch.time, column) for column in values.T]).T

    position = interpolated(stretch.position)
    velocity = np.gradient(gaussian_filter1d(position, 3, axis=0, mode="nearest"), STEP, axis=0)
    acceleration = np.gradient(velocity, STEP, axis=0)
    # The mean of the held goal over each step, from its running integral.
    area = np.cumsum(stretch.goal[:-1] * np.diff(stretch.time)[:, None], axis=0)
    area = np.vstack([np.zeros_like(area[:1]), area])
    goal = np.diff(interpolated(area), axis=0) / STEP
    supply = np.zeros_like(position) + profile.servos.supply_voltage
    if stretch.voltage is not None:
        supply = interpolated(stretch.voltage)
    force = interpolated(stretch.force_or_zero())
    if stretch.temperature is not None:
        usual = np.median(stretch.temperature, axis=0)
        usual = np.where(np.isnan(usual), profile.servos.temperature, usual)
        supply = supply * warmth(profile.servos, usual)
    goal = np.vstack([goal, goal[-1:]])
    touched = np.interp(time, stretch.time, contact) > 0
    trust = _trust(Trajectory(stretch.arm, time, position, goal, force=force), touched, profile)
    return [position, velocity, acceleration, goal, supply, trust, force]


def _trust(motion: Trajectory, touched: Mask, profile: Profile) -> Array:
    """Tell from the force, the pose and the jaw where something unlabelled may act on the arm."""
    arm, position = motion.arm, motion.position
    assert motion.goal is not None
    suspect = touched | (tool_height(motion) < _TABLE)
    if arm.gripper is not None:
        lagging = (position - motion.goal)[:, arm.gripper] > _SQUEEZE
        suspect |= minimum_filter1d(lagging, _SETTLING_ROWS)
    clear = np.where(suspect & ~motion.force_or_zero().any(axis=1), _SUSPECT, 1.0)
    free = (position > arm.lower + _STOP) & (position < arm.upper - _STOP)
    free &= ~np.isin(arm.joint_names, profile.left_out)
    trust = (clear * ~arm.is_folded(position))[:, None] * free
    return minimum_filter1d(trust, 2 * _SETTLING_ROWS + 1, axis=0)


def link_loads(windows: Windows, body: RigidBody, inertia: Array, holds_itself: bool) -> Array:
    """Return the load on each shaft [N·m] at every `POSE_STRIDE`th row of the recorded motion.

    A replay stays within a degree or so of the recording, so the loads need not follow it. Each
    joint's own `inertia` [kg·m²] is left for the replay to accelerate.
    """
    position, velocity, acceleration, force = (
        channel[POSE_STRIDE // 2 :: POSE_STRIDE]
        for channel in (windows.position, windows.velocity, windows.acceleration, windows.force)
    )
    links = body.at(position, velocity, acceleration)
    load = inertia * acceleration - links.torque + np.einsum("rwa,rwaj->rwj", force, links.jacobian)
    return load + body.at(position, velocity).torque if holds_itself else load
