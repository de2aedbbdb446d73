"""The generalised momentum observer with a friction model: the usual baseline."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.servo import friction_budget
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading
from neural_actuator_ros.sensing.mechanics import Mechanics


@dataclass(frozen=True)
class ObserverSettings:
    """From the grid search in `benchmarks/tune_momentum_observer.py`.

    Attributes:
        gain: The observer's bandwidth [rad/s].
        slip_speed: Speed over which friction builds up to its budget [rad/s].
        damping: Of the least-squares step from joint torques to force [m].
    """

    gain: float = 12.0
    slip_speed: float = 0.002
    damping: float = 0.07


def force_from_torque(jacobian: Array, torque: Array, damping: float) -> np.ndarray:
    """Return the tool force [N] that explains external torques, by damped least squares."""
    return np.linalg.solve(jacobian @ jacobian.T + damping**2 * np.eye(3), jacobian @ torque)


class MomentumObserver(ForceModel):
    """Has the same profile as `physics`, but takes friction as known from the speed."""

    def __init__(self, settings: ObserverSettings | None = None) -> None:
        self._settings = settings or ObserverSettings()
        self.reset()

    def reset(self) -> None:
        self._inertia: Array | None = None

    def step(self, frame: Frame, mechanics: Mechanics) -> ForceReading:
        settings, servos, velocity = self._settings, mechanics.servos, mechanics.velocity
        geared = not mechanics.arm.servo.senses_torque
        inertia = mechanics.body.mass_matrix() + np.diag(servos.armature) * geared
        momentum = inertia @ velocity
        if self._inertia is None:
            self._inertia, self._momentum, self._residual = inertia, momentum, 0 * momentum
        bias = mechanics.body.inverse_dynamics(velocity, 0.0)
        if mechanics.tare is not None:
            bias -= mechanics.tare @ mechanics.jacobian
        torque = mechanics.motor - bias
        if geared:
            budget = friction_budget(servos, mechanics.motor, self._residual - bias, velocity)
            torque -= servos.viscous * velocity + budget * np.tanh(velocity / settings.slip_speed)

        # Implicit in the residual, which keeps any gain stable at any frame rate.
        dt = mechanics.dt
        predicted = self._momentum + torque * dt + (inertia - self._inertia) @ velocity
        self._residual = settings.gain * (momentum - predicted) / (1 + settings.gain * dt)
        self._inertia, self._momentum = inertia, predicted + self._residual * dt
        joints = mechanics.arm.arm_joints
        jacobian, residual = mechanics.jacobian[:, joints], self._residual[joints]
        force = force_from_torque(jacobian, residual, settings.damping)
        return ForceReading(force, external_torque=self._residual.copy())
