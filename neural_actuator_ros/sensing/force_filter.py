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

JAW_IDLE, JAW_SQUEEZING, JAW_LETTING_GO = range(3)


@dataclass(frozen=True)
class FilterSettings:
    """Rates are in events a second, and drifts in N per √s.

    Attributes:
        lift_rate: A weight arrives while the jaw is idle.
        gripped_lift_rate: The same while it squeezes. A squeeze alone never makes a force.
        push_rate: A push starts.
        change_rate: A steady force starts to change.
        settle_rate: A changing force becomes steady.
        end_rate: A changing force ends.
        release_rate: A force ends while the jaw lets go.
        noise: Quick torque error, relative to the joint's `torque_noise`.
        bias: Slow torque error, relative to the same.
        bias_time: How long that error persists [s].
        lever: Doubt about where the force acts [m].
        slack: How weakly a stuck joint's interval confines the force.
        tail: Degrees of freedom of the errors' Student distribution.
    """

    lift_rate: float = 0.02
    gripped_lift_rate: float = 0.5
    push_rate: float = 0.02
    change_rate: float = 0.1
    weight_change_rate: float = 0.1
    turn_rate: float = 0.02
    settle_rate: float = 3.0
    end_rate: float = 1.0
    release_rate: float = 10.0
    steady_drift: float = 0.1
    changing_drift: float = 5.0
    noise: float = 1.0
    bias: float = 1.0
    bias_time: float = 1.5
    lever: float = 0.02
    slack: float = 5.0
    tail: float = 8.0


_NOISE_TIME = 0.05  # s over which the smoothed torques share their quick error
_START_FORCE = 3.0  # N; spread of a force that is already there at the first frame
_START_WEIGHTS = np.array([0.9, 0.05, 0.0, 0.05, 0.0]) + 1e-6


class ForceFilter:
    """Follows one arm, or several at once given a leading axis on every argument.

    Attributes:
        force: The mean force in base axes [N].
        variance: Its variance along each axis [N²].
        loaded: The probability that there is any force.
    """

    def __init__(self, torque_noise: Array, settings: FilterSettings) -> None:
        self._settings = settings
        joints = len(torque_noise)
        self._rates = np.array([_mode_rates(settings, jaw) for jaw in range(3)])
        # The state is (force, joint errors, 1): with the 1, one matrix holds both of its moments.
        size = 3 + joints + 1
        self._errors = slice(3, 3 + joints)
        self._alive = np.ones((len(_AXES), size))
        self._alive[:, :3] = _AXES
        self._decay = np.zeros(size)
        self._decay[self._errors] = 1 / settings.bias_time
        drift = np.full(len(_AXES), settings.steady_drift)
        drift[[_LIFTING, _PUSHING]] = settings.changing_drift
        self._diffusion = np.zeros((len(_AXES), size, size))
        self._diffusion[:, range(3), range(3)] = _AXES * drift[:, None] ** 2
        self._error_diffusion = np.diag(2 * self._decay)
        self._diffusion += self._error_diffusion
        self._start = np.eye(size) * self._alive[:, None]
        self._start[:, :3] *= _START_FORCE**2
        self._identity = np.eye(joints)
        self._mode_identity = np.eye(len(_AXES))
        self.reset()

    def reset(self) -> None:
        self._moments: Array | None = None

    def update(
        self, dt: Array, jacobian: Array, least: Array, most: Array, noise: Array, jaw: Array | int
    ) -> None:
        """Take the interval [N·m] that each joint's external torque lies in, give or take `noise`."""
        settings, batch = self._settings, least.shape[:-1]
        if self._moments is None:
            self._moments = np.broadcast_to(self._start, batch + self._start.shape)
            self._weights = np.broadcast_to(_START_WEIGHTS, (*batch, len(_AXES)))
            self._observe = np.zeros((*batch, 1, len(self._decay), least.shape[-1]))
            self.force = np.zeros((*batch, 3))
        dt = np.minimum(dt, 0.06)
        step = dt[..., None]

        flow = (self._mode_identity + self._rates[jaw] * step) * self._weights[..., None, :]
        prior = flow.sum(-1)
        flat = self._moments.reshape(*batch, len(_AXES), -1)
        moments = ((flow / prior[..., None]) @ flat).reshape(self._moments.shape)
        keep = self._alive * (1 - self._decay * step)
        moments *= keep[..., None] * keep[..., None, :]
        moments += self._diffusion * step[..., None]
        mean = moments[..., -1:, :]
        covariance = moments - mean.swapaxes(-1, -2) * mean

        strength = (self.force * self.force).sum(-1, keepdims=True)
        error = np.sqrt((settings.bias * noise) ** 2 + settings.lever**2 * strength)
        observe = self._observe
        observe[..., 0, :3, :] = jacobian
        observe[..., 0, self._errors, :] = error[..., None] * self._identity
        expected = (mean @ observe)[..., 0, :]
        under, over = least[..., None, :] - expected, expected - most[..., None, :]
        surprise = np.maximum(under, 0.0) - np.maximum(over, 0.0)
        depth = np.minimum(np.maximum(under, over), 0.0)
        quick = ((settings.noise * noise) ** 2)[..., None, :]
        scatter = (quick + settings.slack * depth * depth) * (_NOISE_TIME / step)

        cross = covariance @ observe
        spread = observe.swapaxes(-1, -2) @ cross + scatter[..., None] * self._identity
        precision = np.linalg.inv(spread)
        pull = precision @ surprise[..., None]
        distance = (surprise[..., None, :] @ pull)[..., 0, 0]
        column = mean.swapaxes(-1, -2) + cross @ pull
        covariance -= cross @ precision @ cross.swapaxes(-1, -2)
        moments = covariance + column * column.swapaxes(-1, -2)
        # Rounding errors grow unless the matrix is kept symmetric, and its 1 exact.
        self._moments = (moments + moments.swapaxes(-1, -2)) / 2
        self._moments[..., -1, -1] = 1.0

        volume = np.linalg.det(precision * scatter[..., None])
        weights = (
            prior * np.sqrt(volume) * (1 + distance / settings.tail) ** (-settings.tail / 2 - 1)
        )
        self._weights = weights = weights / weights.sum(-1, keepdims=True) + 1e-12
        flat = self._moments.reshape(*batch, len(_AXES), -1)
        overall = (weights[..., None, :] @ flat).reshape(*batch, *self._start.shape[1:])
        self.force = overall[..., -1, :3]
        self.variance = overall.diagonal(0, -2, -1)[..., :3] - self.force * self.force
        self.loaded = 1 - weights[..., _FREE]


def _mode_rates(settings: FilterSettings, jaw: int) -> Array:
    """Return the rate of going to each row's mode from each column's."""
    rates = np.zeros((len(_AXES), len(_AXES)))
    rates[_LIFTING, _FREE] = (
        settings.gripped_lift_rate if jaw == JAW_SQUEEZING else settings.lift_rate
    )
    rates[_PUSHING, _FREE] = settings.push_rate
    rates[_LIFTING, _WEIGHT] = settings.weight_change_rate
    rates[_PUSHING, _PUSH] = settings.change_rate
    rates[_PUSHING, _WEIGHT] = rates[_WEIGHT, _PUSH] = settings.turn_rate
    rates[_WEIGHT, _LIFTING] = rates[_PUSH, _PUSHING] = settings.settle_rate
    rates[_FREE, [_LIFTING, _PUSHING]] = settings.end_rate
    if jaw == JAW_LETTING_GO:
        rates[_FREE, [_WEIGHT, _LIFTING]] = settings.release_rate
    return rates - np.diag(rates.sum(axis=0))
