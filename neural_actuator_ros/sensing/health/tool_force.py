"""The force on the tool as a nuisance: what remains of a block's torques once it is allowed for.

Faults and forces both act linearly. So one Kalman filter, run on the excess torque and on every
signature alike, gives the likelihood of any fault of any size. The force may be as it was, a new
weight or a new push, but it is unlikely to change just when a joint turns round.
"""

from dataclasses import dataclass, replace

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.health.block import Block

# Each story has its prior probability, and the spreads [N] of the force at the block's end and of
# its ramp and bump before that, each along x, y and z. The first story keeps the earlier force.
_STORIES = (
    (0.90, (1.0, 1.0, 1.0), (0.1, 0.1, 0.1), (0.05, 0.05, 0.05)),
    (0.04, (0.1, 0.1, 0.1), (0.1, 0.1, 0.1), (0.05, 0.05, 0.05)),
    (0.03, (0.2, 0.2, 3.0), (0.2, 0.2, 3.0), (0.1, 0.1, 2.0)),
    (0.03, (4.0, 4.0, 4.0), (4.0, 4.0, 4.0), (3.0, 3.0, 3.0)),
)
NO_FORCE = 1
"""The index of the story in which nothing touches the tool."""

_DRIFT = 0.1  # N from block to block
_DRIFT_SHARE = 0.1  # of the force
_NOISE = 0.5  # of the tolerance, in one sample
_MODEL_ERROR = 0.3  # of the tolerance, throughout a block
_LOAD_ERROR = 0.04  # of the motor's torque
_SUPPORT = 1.3  # N upwards
_LEAST_LEVER = 0.1  # m
_TAIL = 10.0  # degrees of freedom of the errors' Student distribution


@dataclass(frozen=True, eq=False)
class Evidence:
    """One block's likelihood under each story about the force.

    Attributes:
        gram: Of shape (stories, columns, columns). The columns are the signatures and then the
            excess; `c @ gram @ c` is the misfit of the mix of columns `c`.
        log_weight: Each story's prior, less the price of its freedom.
        equations: How many samples of moving joints there were.
    """

    gram: Array
    log_weight: Array
    equations: int

    def log_likelihood(self, misfit: Array) -> Array:
        """Take misfits with the stories on the first axis."""
        weight = self.log_weight.reshape(-1, *[1] * (misfit.ndim - 1))
        return weight - (_TAIL + self.equations) / 2 * np.log(_TAIL + np.maximum(misfit, 0.0))


def off_the_table(block: Block) -> Block:
    """Distrust the samples in which the tool is borne up: dragging it looks just like friction."""
    lever = block.jacobian[:, 2] * block.leverage
    beyond = block.excess - np.minimum(np.maximum(block.excess, -block.leeway), block.leeway)
    upwards = -(lever * beyond).sum(axis=1) / ((lever * lever).sum(axis=1) + _LEAST_LEVER**2)
    if upwards.max() < _SUPPORT:
        return block
    near = np.convolve(upwards >= _SUPPORT, np.ones(5))[2:-2] > 0
    return replace(block, trusted=block.trusted & ~near[:, None])


class ToolForce:
    """Call `weigh` and then `settle` for each block.

    Attributes:
        force: What the believed faults leave to the tool, in base axes [N].
    """

    def __init__(self, tolerance: Array) -> None:
        self._tolerance = tolerance
        self._own = np.eye(len(tolerance))
        self._log_prior = np.log([story[0] for story in _STORIES])
        spreads = np.array([np.ravel(story[1:]) for story in _STORIES])
        self._precision = np.array(
            [np.diag(np.r_[spread**-2, np.ones(2 * len(tolerance))]) for spread in spreads]
        )
        self.reset()

    def reset(self) -> None:
        self.force = np.zeros(3)
        self._mean: Array | float = 0.0
        self._covariance = 9.0 * np.eye(3)

    def weigh(self, block: Block, signatures: Array) -> Evidence:
        samples, joints = block.excess.shape
        before = np.linspace(1.0, 0.0, samples)[:, None, None]
        force = block.jacobian.swapaxes(1, 2) * -block.leverage[..., None]
        strain = _LOAD_ERROR * np.abs(block.motor)
        error = self._own * (_MODEL_ERROR * self._tolerance + strain)[..., None]
        rows = np.concatenate(
            (
                force,
                force * before,
                force * (4 * before * (1 - before)),
                error,
                error * block.heading[..., None],
                signatures.reshape(samples, joints, -1),
                block.excess[..., None],
            ),
            axis=-1,
        )
        # A stuck joint says the same throughout, so all its samples count as one.
        variance = (_NOISE * self._tolerance + strain) ** 2 + samples * block.leeway**2
        rows = (rows * (block.trusted / np.sqrt(variance))[..., None]).reshape(samples * joints, -1)
        gram = rows.T @ rows

        free, precision = self._precision.shape[-1], self._precision
        precision[0, :3, :3] = held = np.linalg.inv(self._covariance)
        cross = np.tile(gram[:free, free:], (len(precision), 1, 1))
        left = np.tile(gram[free:, free:], (len(precision), 1, 1))
        if isinstance(self._mean, np.ndarray):
            pull = held @ self._mean
            cross[0, :3] += pull
            left[0] += self._mean.T @ pull
        self._covariances = np.linalg.inv(precision + gram[:free, :free])
        self._means = self._covariances @ cross
        freedom = np.linalg.slogdet(self._covariances @ precision)[1] / 2
        left -= cross.swapaxes(1, 2) @ self._means
        return Evidence(left, self._log_prior + freedom, int(block.moving.sum()))

    def settle(self, evidence: Evidence, mix: Array) -> None:
        """Carry the force into the next block, given the mix of columns that is now believed."""
        misfit = evidence.gram @ mix @ mix
        share = evidence.log_likelihood(misfit)
        # The narrower stories would wipe out forces that only other faults need.
        share[1:-1] = -np.inf
        share = np.exp(share - share.max())
        share /= share.sum()
        means, forces = self._means[:, :3], self._means[:, :3] @ mix
        self._mean = (share @ means.reshape(len(share), -1)).reshape(3, -1)
        self.force = share @ forces
        apart = forces - self.force
        # A block that no story fits leaves the force vague.
        vague = share * np.maximum(misfit / (_TAIL + evidence.equations), 1.0)
        self._covariance = (
            (vague @ self._covariances[:, :3, :3].reshape(len(share), -1)).reshape(3, 3)
            + (apart.T * share) @ apart
            + np.eye(3) * (_DRIFT**2 + _DRIFT_SHARE**2 * (self.force @ self.force))
        )
