"""Recordings cut into short windows that can be replayed side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.rigid_body import RigidBody

STEP = 0.01  # s between a window's rows
_ROWS = 200
_MAX_WINDOWS = 300  # ten minutes; more would only cost time
POSE_STRIDE = 5  # rows between evaluations of the rigid-body model, and between scored errors


@dataclass(frozen=True)
class Windows:
    """Arrays of shape (rows, windows, joints), unless said otherwise.

    Attributes:
        force: Labels in base axes, of shape (rows, windows, 3) [N].
    """

    position: Array
    velocity: Array
    acceleration: Array
    goal: Array
    voltage: Array
    force: Array

    @property
    def seconds(self) -> float:
        return STEP * self.position.shape[0] * self.position.shape[1]


def cut_windows(stretches: Sequence[Trajectory], profile: Profile) -> Windows:
    windows = []
    for stretch in stretches:
        channels = _resample(stretch, profile)
        last = len(channels[0]) - _ROWS
        for start in np.linspace(0, last, round(last / _ROWS) + 1).astype(int):
            windows.append([channel[start : start + _ROWS] for channel in channels])
    if len(windows) > _MAX_WINDOWS:
        # Keep every labelled window that fits: they alone fix the force scale.
        order = np.random.default_rng(0).permutation(len(windows))
        loaded = [i for i in order if windows[i][-1].any()][: _MAX_WINDOWS // 2]
        kept = list(dict.fromkeys([*loaded, *order]))[:_MAX_WINDOWS]
        windows = [windows[i] for i in kept]
    stacked = (np.stack(channel, axis=1) for channel in zip(*windows, strict=True))
    return Windows(*map(np.ascontiguousarray, stacked))


def _resample(stretch: Trajectory, profile: Profile) -> list[Array]:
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
    return [position, velocity, acceleration, np.vstack([goal, goal[-1:]]), supply, force]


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
