"""From recordings to GeAN's inputs, and to torque labels by inverse dynamics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.phases import filter_size, free_frames
from neural_actuator_ros.physics.rigid_body import RigidBody, tool_height
from neural_actuator_ros.sensing.networks.neural_actuator.rate import resample
from neural_actuator_ros.simulation.batch.gean import HISTORY, features
from neural_actuator_ros.simulation.batch.timing import held_goals

_TABLE_SLACK = 0.5  # s before and after the tool is low
_EVEN = 0.05  # share of the period by which stamps may jitter without resampling
_STRAY_SIZE = 4.0  # the usual pull on a displaced joint, in units of its mean surge
_STRAY_PULL = 0.05  # share of the displacement that is made good in the first step
_STD_FLOOR = 1e-3  # rad or N·m; a joint that never moved must not be amplified
_POSE_STD_FLOOR = 1.0  # rad; poses matter slowly, and a narrow range must not saturate the network


@dataclass(frozen=True, eq=False)
class Samples:
    """One row a frame.

    Attributes:
        torque: What takes the links to the next recorded position in one step [N·m].
        response: That position's change per unit of torque, Δt²·M⁻¹ [rad/(N·m)].
        surge: How far that position is from where the joint would have coasted to [rad].
    """

    inputs: Array
    torque: Array
    response: Array
    surge: Array

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: Mask) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))

    def statistics(self) -> dict[str, Array]:
        floor = np.full(self.inputs.shape[1], _STD_FLOOR)
        floor[-self.torque.shape[1] :] = _POSE_STD_FLOOR
        return {
            "input_mean": self.inputs.mean(axis=0),
            "input_std": np.maximum(self.inputs.std(axis=0), floor),
            "torque_mean": self.torque.mean(axis=0),
            "torque_std": np.maximum(self.torque.std(axis=0), _STD_FLOOR),
        }

    def with_strays(self, share: float, random: np.random.Generator) -> "Samples":
        """Displace a share of the joints' histories, and label each with a pull back.

        A recording never shows a joint that rests far from its goal, so nothing else teaches the
        network what to do once a long simulation has drifted there.
        """
        shape = self.surge.shape
        pull = random.normal(0.0, _STRAY_SIZE * np.abs(self.surge).mean(axis=0), shape)
        pull *= random.random(shape) < share
        shift = np.broadcast_to(-pull / _STRAY_PULL, (HISTORY + 1, *shape))
        return replace(
            self,
            inputs=self.inputs + features(shift, np.zeros_like(shift)),
            torque=self.torque + np.linalg.solve(self.response, pull[..., None])[..., 0],
        )


def near_table(recording: Trajectory, height: float) -> Mask:
    """Select the frames within half a second of one whose tool is below `height` [m]."""
    return maximum_filter1d(tool_height(recording) < height, filter_size(recording, _TABLE_SLACK))


def free_stretches(recording: Trajectory, table_height: float | None) -> list[Trajectory]:
    """Return the unbroken stretches under power with no labelled force, clear of the table."""
    if recording.goal is None:
        raise InputError(f"{recording.source} has no goals. Record the commands too.")
    free = free_frames(recording)
    if table_height is not None:
        free &= ~near_table(recording, table_height)
    return recording.stretches(free)


def make_samples(stretches: Sequence[Trajectory], links: RigidBody, period: float) -> Samples:
    parts = [_samples(*_evenly(stretch, period), links, period) for stretch in stretches]
    return Samples(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def _evenly(stretch: Trajectory, period: float) -> tuple[Array, Array]:
    assert stretch.goal is not None
    time = stretch.time
    # Interpolating would blur the encoder's steps by an amount that drifts with the phase.
    if np.abs(np.diff(time) / period - 1).max() < _EVEN:
        return stretch.position, stretch.goal
    at = np.arange(time[0], time[-1], period)
    return resample(stretch.position, time, at), held_goals(stretch.goal, time, at, period)


def _samples(position: Array, goal: Array, links: RigidBody, period: float) -> tuple[Array, ...]:
    now = np.arange(HISTORY, len(position) - 1)
    history = now + np.arange(-HISTORY, 1)[:, None]
    before, after = position[now] - position[now - 1], position[now + 1] - position[now]
    state, surge = links.at(position[now], before / period), after - before
    response = period**2 * np.linalg.inv(state.mass_matrix)
    torque = state.torque + np.einsum("rij,rj->ri", state.mass_matrix, surge) / period**2
    return features(position[history], goal[history]), torque, response, surge
