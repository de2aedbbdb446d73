"""The generalised momentum observer with a friction model: the usual baseline."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.servo import friction_budget
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading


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

    def __init__(
        self, arm: ArmType, profile: Profile, settings: ObserverSettings | None = None
    ) -> None:
        self._arm, self._settings = arm, settings or ObserverSettings()
        self._geared = not arm.servo.senses_torque
        self._body = RigidBody(arm, profile, profile.servos.armature * self._geared)
        self.reset()

    def reset(self) -> None:
        self._inertia: Array | None = None

    def step(self, frame: Frame, joints: Record, servos: Record, dt: float) -> ForceReading:
        settings, velocity, motor = self._settings, joints["velocity"], joints["motor"]
        links = self._body.at(frame.position, velocity)
        inertia, momentum = links.mass_matrix, links.mass_matrix @ velocity
        if self._inertia is None:
            self._inertia, self._momentum, self._residual = inertia, momentum, 0 * momentum
        torque = motor - links.torque
        if self._geared:
            budget = friction_budget(servos, motor, self._residual - links.torque, velocity)
            torque -= servos.viscous * velocity + budget * np.tanh(velocity / settings.slip_speed)

        # Implicit in the residual, which keeps any gain stable at any frame rate.
        predicted = self._momentum + torque * dt + (inertia - self._inertia) @ velocity
        self._residual = settings.gain * (momentum - predicted) / (1 + settings.gain * dt)
        self._inertia, self._momentum = inertia, predicted + self._residual * dt
        arm = self._arm.arm_joints
        force = force_from_torque(links.jacobian[:, arm], self._residual[arm], settings.damping)
        return ForceReading(force, self._residual)
