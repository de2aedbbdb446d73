"""A Bayesian filter for the force at the tool, from joints that may be stuck.

A moving joint gives an equation for the force, and a stuck one only an interval, so the filter must
remember what it felt last. It is an interacting multiple model: five Kalman filters that differ in
what force they allow, weighed by how well each explains the joints. Each also carries one slow
torque error a joint, so that a flaw in the profile does not pile up as evidence of a force.
"""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array

# The modes: no force; a vertical force, steady or changing; any force, steady or changing.
_FREE, _WEIGHT, _LIFTING, _PUSH, _PUSHING = range(5)
_AXES = np.array([[0, 0, 0], [0, 0, 1], [0, 0, 1], [1, 1, 1], [1, 1, 1]], dtype=np.float64)
_MODES = len(_AXES)
_START_WEIGHTS = np.array([0.9, 0.05, 0.0, 0.05, 0.0]) + 1e-6
_START_FORCE = 3.0  # N; spread of a force that is already there at the first frame
_NOISE_TIME = 0.05  # s over which the smoothed torques share their quick error
_LONGEST_STEP = 0.1  # s; keeps each mode's chance of ending below 1

JAW_IDLE, JAW_SQUEEZING, JAW_LETTING_GO = range(3)


@dataclass(frozen=True)
class FilterSettings:
    """What the filter expects of forces. Rates are events a second, and drifts N per √s.

    Attributes:
        onset_rate: A force starts, or turns from vertical to any direction and back.
        gripped_onset_rate: A vertical one starts while the jaw squeezes. It still takes evidence
            from the joints: a squeeze alone makes no force.
        change_rate: A steady force starts to change.
        settle_rate: A changing force becomes steady.
        end_rate: A changing force ends.
        gripped_end_rate: A vertical one does while the jaw squeezes. It is low, or a weight that
            friction hides would fade while the arm stands still.
        release_rate: A vertical force ends while the jaw lets go.
        bias_time: How long a joint's slow error persists [s].
        slack: How weakly a stuck joint's interval confines the force.
        tail: Degrees of freedom of the errors' Student distribution.
    """

    onset_rate: float = 0.02
    gripped_onset_rate: float = 0.2
    change_rate: float = 0.15
    settle_rate: float = 1.5
    end_rate: float = 2.5
    gripped_end_rate: float = 0.05
    release_rate: float = 5.0
    steady_drift: float = 0.25
    changing_drift: float = 4.5
    bias_time: float = 3.5
    slack: float = 4.0
    tail: float = 4.0


class ForceFilter:
    """Follows one arm, or several at once given a leading axis on every argument.

    Attributes:
        force: The mean force in base axes [N].
        variance: Its variance along each axis [N²].
        loaded: The probability that there is any force.
    """

    def __init__(self, joints: int, settings: FilterSettings) -> None:
        self._settings = settings
        self._rates = np.array([_mode_rates(settings, jaw) for jaw in range(3)])
        # The state is (force, joint errors, 1). With the 1, a single matrix of second moments
        # holds a mode's weight, mean and covariance, and mixing modes is a matrix product.
        self._size = size = 3 + joints + 1
        alive = np.c_[_AXES, np.ones((_MODES, joints + 1))]
        decay = np.r_[np.zeros(3), np.full(joints, 1 / settings.bias_time), 0.0]
        self._alive, self._decay = alive[:, None], (alive * decay)[:, None]
        drift = np.full((_MODES, 1), settings.steady_drift)
        drift[[_LIFTING, _PUSHING]] = settings.changing_drift
        diffusion = np.c_[_AXES * drift**2, np.tile(2 * decay[3:], (_MODES, 1))]
        self._diffusion = np.eye(size) * diffusion[:, None]
        start = np.c_[_AXES * _START_FORCE**2, alive[:, 3:]] * _START_WEIGHTS[:, None]
        self._start = np.eye(size) * start[:, None]
        self._identity = np.eye(joints)
        self.reset()

    def reset(self) -> None:
        self._moments: Array | None = None

    def update(
        self,
        dt: Array,
        jacobian: Array,
        bounds: Array,
        noise: Array,
        bias: Array,
        jaw: np.ndarray | int,
        novelty: Array,
    ) -> None:
        """Take the least and most external torque of each joint, and its errors' sizes [N·m].

        `noise` is the quick error and `bias` the slow one. `jaw` is a `JAW_` state. `novelty`, in
        0...1, is how much is going on: with little, the modes' weights hardly change.
        """
        batch = dt.shape[:-1]
        if self._moments is None:
            self._moments = np.broadcast_to(self._start, batch + self._start.shape)
            self._observe = np.zeros((*batch, 1, self._size, len(self._identity)))
        step = np.minimum(dt, _LONGEST_STEP)[..., None]
        rates = self._rates[jaw] * np.sqrt(novelty)[..., None]
        prior, mean, covariance = self._predict(self._moments, step, rates)

        observe = self._observe
        observe[..., 0, :3, :] = jacobian
        observe[..., 0, 3:-1, :] = bias[..., None] * self._identity
        expected = (mean @ observe)[..., 0, :]
        least, most = bounds[..., None, :]
        under, over = least - expected, most - expected
        surprise = np.minimum(np.maximum(under, 0.0), over)[..., None]
        # Deep inside its interval, a stuck joint says next to nothing.
        depth = np.minimum(np.maximum(under, -over), 0.0)
        scatter = (noise * noise)[..., None, :] + self._settings.slack * depth * depth
        scatter = (scatter * (_NOISE_TIME / step))[..., None]

        cross = observe.swapaxes(-1, -2) @ covariance
        precision = np.linalg.inv(cross @ observe + scatter * self._identity)
        gain = cross.swapaxes(-1, -2) @ precision
        column = mean.swapaxes(-1, -2) + gain @ surprise
        moments = covariance - gain @ cross + column @ column.swapaxes(-1, -2)

        tail = self._settings.tail
        distance = (surprise.swapaxes(-1, -2) @ precision @ surprise)[..., 0, 0]
        fit = np.sqrt(np.linalg.det(precision * scatter)) * (tail + distance) ** (-tail / 2 - 1)
        weights = prior * fit**novelty
        weights = weights / np.add.reduce(weights, -1, keepdims=True) + 1e-12
        # Rounding errors grow unless the matrices are kept symmetric.
        self._moments = (moments + moments.swapaxes(-1, -2)) * (weights / 2)[..., None, None]
        overall = np.add.reduce(self._moments, -3)
        self.force = overall[..., -1, :3]
        self.variance = overall.diagonal(0, -2, -1)[..., :3] - self.force * self.force
        self.loaded = 1 - weights[..., _FREE]

    def _predict(self, weighted: Array, step: Array, rates: Array) -> tuple[Array, ...]:
        """Return each mode's probability, mean (as a row) and covariance, `step` seconds on."""
        flat = weighted.reshape(*weighted.shape[:-2], -1)
        mixed = flat + (rates * step) @ flat
        moments = (mixed / mixed[..., -1:]).reshape(weighted.shape)
        step = step[..., None]
        kept = self._alive - self._decay * step
        moments = moments * (kept.swapaxes(-1, -2) @ kept) + self._diffusion * step
        mean = moments[..., -1:, :]
        return mixed[..., -1], mean, moments - mean.swapaxes(-1, -2) @ mean


def _mode_rates(settings: FilterSettings, jaw: int) -> Array:
    """Return the rate of going to each row's mode from each column's."""
    rates = np.zeros((_MODES, _MODES))
    rates[[_LIFTING, _PUSHING], _FREE] = settings.onset_rate
    rates[_PUSHING, _WEIGHT] = rates[_WEIGHT, _PUSH] = settings.onset_rate
    rates[_LIFTING, _WEIGHT] = rates[_PUSHING, _PUSH] = settings.change_rate
    rates[_WEIGHT, _LIFTING] = rates[_PUSH, _PUSHING] = settings.settle_rate
    rates[_FREE, [_LIFTING, _PUSHING]] = settings.end_rate
    if jaw == JAW_SQUEEZING:
        rates[_LIFTING, _FREE] = settings.gripped_onset_rate
        rates[_FREE, _LIFTING] = settings.gripped_end_rate
    if jaw == JAW_LETTING_GO:
        rates[_FREE, [_WEIGHT, _LIFTING]] = settings.release_rate
    return rates - np.diag(rates.sum(axis=0))
