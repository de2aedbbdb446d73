"""Simple force estimators that any method should beat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.sensing.estimator import estimator_for
from neural_actuator_ros.sensing.mechanics import squeezes

_DAMPINGS = (0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2)  # m
_SLIP_SPEED = 0.02  # rad/s over which the sign of the speed is smoothed


@dataclass(frozen=True, eq=False)
class Signals:
    """What the baselines read, one row a frame.

    Attributes:
        effort: Proportional to the signed current, or to the duty where there is none.
        links: Inverse dynamics of the URDF's links [N·m].
        label: Only fitting reads it [N].
    """

    effort: Array
    velocity: Array
    links: Array
    jacobian: Array
    squeezing: Mask
    label: Array

    @cached_property
    def singular(self) -> tuple[Array, Array, Array]:
        """The Jacobian's decomposition, which serves every fold and damping."""
        return np.linalg.svd(np.nan_to_num(self.jacobian), full_matrices=False)


def read_signals(recording: Trajectory) -> Signals:
    arm, current = recording.arm, recording.current
    default = load_profile(arm)
    servos = replace(default.servos, zero_offset=np.zeros(len(arm.joints)))
    urdf = replace(default, servos=servos, mass_scale=1.0, tool_mass=0.0, tool_moment=(0, 0, 0))
    # As if identified, so that nothing is learned on the way.
    estimator = estimator_for(recording, replace(urdf, identified=True), "physics")
    trace = estimator.trace(recording)
    effort = trace.motor
    if arm.servo.signed_current and current is not None and np.isfinite(current).all():
        # In the duty's place, the current passes the same filter as the motion.
        share = np.clip(current / arm.servo.stall_current, -1.0, 1.0)
        estimator.reset()
        effort = estimator.trace(replace(recording, duty=share, voltage=None)).motor
    squeezing = squeezes(servos[-1], trace[:, -1]) & (arm.gripper is not None)
    joints, label = trace[:, arm.arm_joints], recording.force_or_zero()
    effort, jacobian = effort[:, arm.arm_joints], joints.jacobian.swapaxes(1, 2)
    return Signals(effort, joints.velocity, joints.links, jacobian, squeezing, label)


def fixed_weight(signals: Signals) -> Array:
    """Report 300 g, the middle of NAD's payloads, whenever the jaw squeezes."""
    return signals.squeezing[:, None] * np.array([0.0, 0.0, -0.3 * GRAVITY])


class InverseDynamics:
    """ID-Linear takes each joint's torque as K·effort + b; ID-Friction adds dry and viscous terms.

    The coefficients are least-squares fits that know the labels. The step from joint torques to
    force takes the damping that scores best on the training recordings.
    """

    def __init__(self, training: Sequence[Signals], *, friction: bool) -> None:
        self._friction = friction
        terms = np.concatenate([self._terms(signals) for signals in training])
        needed = np.concatenate(
            [s.links - np.einsum("ra,raj->rj", s.label, s.jacobian) for s in training]
        )
        usable = np.isfinite(terms.sum(axis=(1, 2)))
        self._coefficients = np.array(
            [
                np.linalg.lstsq(terms[usable, joint], needed[usable, joint], rcond=1e-6)[0]
                for joint in range(needed.shape[1])
            ]
        )
        errors = [np.abs(np.nan_to_num(self._forces(s)) - s.label).mean((1, 2)) for s in training]
        self._choice = np.sum(errors, axis=0).argmin()

    def __call__(self, signals: Signals) -> Array:
        return self._forces(signals)[self._choice]

    def _terms(self, signals: Signals) -> Array:
        terms = [signals.effort, np.ones_like(signals.effort)]
        if self._friction:
            terms += [np.tanh(signals.velocity / _SLIP_SPEED), signals.velocity]
        return np.stack(terms, axis=-1)

    def _forces(self, signals: Signals) -> Array:
        """Return the damped least-squares force for each damping."""
        residual = signals.links - (self._terms(signals) * self._coefficients).sum(axis=-1)
        axes, levers, joints = signals.singular
        along = levers * np.einsum("rkj,rj->rk", joints, residual)
        damped = along[..., None] / (levers[..., None] ** 2 + np.square(_DAMPINGS))
        return np.moveaxis(axes @ damped, -1, 0)
