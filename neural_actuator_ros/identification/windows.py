"""Recordings cut into short windows that can be replayed side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.rigid_body import RigidBody
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError

STEP = 0.01  # s between a window's rows
_ROWS = 200
_MAX_GAP = 0.25  # s
_MAX_WINDOWS = 300  # ten minutes; more would only cost time
_POSE_STRIDE = 5  # rows between evaluations of the rigid-body model


@dataclass(frozen=True)
class Windows:
    """Arrays of shape (rows, windows, joints), unless said otherwise.

    Attributes:
        supply: Voltage relative to the profile's.
        force: Labels in base axes, of shape (rows, windows, 3) [N].
    """

    position: Array
    velocity: Array
    acceleration: Array
    goal: Array
    supply: Array
    force: Array

    @property
    def seconds(self) -> float:
        return STEP * self.position.shape[0] * self.position.shape[1]


def usable_stretches(recording: Trajectory) -> list[Trajectory]:
    """Split a recording at gaps, and leave out rows that are incomplete or without torque."""
    if recording.goal is None:
        raise InputError(f"{recording.source} has no goals. Record the commands too.")
    good = np.all(np.isfinite(recording.position + recording.goal), axis=1)
    for channel in (recording.duty, recording.voltage):
        if channel is not None:
            good &= np.isfinite(channel).all(axis=1)
    if recording.torque_enabled is not None:
        good &= recording.torque_enabled.all(axis=1)
    recording = recording[good]
    recording = recording[np.diff(recording.time, prepend=-np.inf) > 0]
    edges = [0, *(np.flatnonzero(np.diff(recording.time) > _MAX_GAP) + 1), len(recording)]
    stretches = [recording[start:end] for start, end in pairwise(edges)]
    return [s for s in stretches if len(s) > 1 and s.time[-1] - s.time[0] > STEP * _ROWS]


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
    return Windows(*(np.stack(channel, axis=1) for channel in zip(*windows, strict=True)))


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
    supply = np.ones_like(position)
    if stretch.voltage is not None:
        supply = interpolated(stretch.voltage) / profile.servos.supply_voltage
    force = interpolated(stretch.force_or_zero())
    return [position, velocity, acceleration, np.vstack([goal, goal[-1:]]), supply, force]


def link_loads(
    windows: Windows, body: RigidBody, *, inertia: Array, labelled: bool = True
) -> Array:
    """Return the load on each shaft [N·m] along the recorded motion.

    A replay stays within a degree or so of the recording, so the loads need not follow it. Each
    joint's own `inertia` [kg·m²] is left for the replay to accelerate.
    """
    coarse = replace(windows, **{name: _thin(value) for name, value in vars(windows).items()})
    shape = coarse.position.shape
    states = (coarse.position, coarse.velocity, coarse.acceleration)
    torque, jacobian = body.along(*(state.reshape(-1, shape[-1]) for state in states))
    load = inertia * coarse.acceleration - torque.reshape(shape)
    if labelled:
        load += np.einsum("ra,raj->rj", coarse.force.reshape(-1, 3), jacobian).reshape(shape)
    return np.repeat(load, _POSE_STRIDE, axis=0)


def _thin(values: Array) -> Array:
    return values[_POSE_STRIDE // 2 :: _POSE_STRIDE]
