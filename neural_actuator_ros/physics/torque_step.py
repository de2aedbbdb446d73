"""NeuralActuator's torque-driven arm: one frame of MuJoCo's Euler integrator, and its adjoint.

Each step solves M·a = smooth + friction(a) for the dry friction, and then takes the acceleration
(M + step·damping)⁻¹·(smooth + friction). The forward pass leaves on tapes what the adjoint needs.
"""

from typing import TypeAlias

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.compiling import Record, compiled, jitable, record
from neural_actuator_ros.physics.links import (
    SLOTS,
    inverse_dynamics,
    mass_matrix,
    place,
    subtract_gradient,
)
from neural_actuator_ros.physics.spatial import ZERO, add, vector

DRIVE = record(
    damping=float,
    friction_loss=float,
    friction_gain=float,
    friction_rate=float,
    command_gain=float,
    servo_stiffness=float,
    servo_damping=float,
    output_limit=float,
)
"""MuJoCo's dry friction is -friction_gain·(acceleration + friction_rate·speed), up to its loss."""
Tapes: TypeAlias = tuple[Array, Array, Array]

_VELOCITY, _WITH_FRICTION, _ACCELERATION, _STICKING, _UNSATURATED = 0, 1, 2, 3, 4
_MAX_SWEEPS = 100
_TOLERANCE = 1e-10  # rad/s²


def make_tapes(batch: int, substeps: int, joints: int) -> Tapes:
    """Return room for each step's placed links, mass matrix and joint values."""
    return (
        np.empty((batch, substeps, joints, SLOTS, 6)),
        np.empty((batch, substeps, joints, joints)),
        np.empty((batch, substeps, _UNSATURATED + 1, joints)),
    )


@jitable
def _solve(mass: Array, diagonal: Array, factor: Array, x: Array) -> None:
    """Replace x by (mass + diag(diagonal))⁻¹·x, through the LDLᵀ factors."""
    size = len(x)
    for i in range(size):
        for j in range(i + 1):
            value = mass[i, j] + (diagonal[i] if i == j else 0.0)
            for k in range(j):
                value -= factor[i, k] * factor[k, j]
            # The upper triangle holds D·Lᵀ, and the diagonal 1/D.
            factor[j, i] = value
            factor[i, j] = 1.0 / value if i == j else value * factor[j, j]
        for k in range(i):
            x[i] -= factor[i, k] * x[k]
    for i in range(size - 1, -1, -1):
        x[i] *= factor[i, i]
        for k in range(i + 1, size):
            x[i] -= factor[k, i] * x[k]


@jitable
def _add_friction(drives: Record, mass: Array, guess: Array, joints: Array, torque: Array) -> None:
    """Add MuJoCo's soft dry friction to `torque`, by Gauss-Seidel from the acceleration `guess`."""
    for _ in range(_MAX_SWEEPS):
        change = 0.0
        for i in range(len(drives)):
            drive, rest = drives[i], torque[i]
            for j in range(len(drives)):
                if j != i:
                    rest -= mass[i, j] * guess[j]
            share = drive.friction_gain / (mass[i, i] + drive.friction_gain)
            holding = -share * (rest + mass[i, i] * drive.friction_rate * joints[_VELOCITY, i])
            friction = min(max(holding, -drive.friction_loss), drive.friction_loss)
            joints[_STICKING, i] = drive.friction_gain if friction == holding else 0.0
            joints[_ACCELERATION, i] = friction
            acceleration = (rest + friction) / mass[i, i]
            change = max(change, abs(acceleration - guess[i]))
            guess[i] = joints[_WITH_FRICTION, i] = acceleration
        if change < _TOLERANCE:
            break
    for i in range(len(drives)):
        torque[i] += joints[_ACCELERATION, i]


@compiled
def forward(
    chain: Record,
    drives: Record,
    step: float,
    state: Array,
    command: Array,
    force: Array,
    tapes: Tapes,
) -> None:
    """Advance `state`, of shape (batch, 2, joints), in place. It is not clamped."""
    size, substeps = len(drives), tapes[0].shape[1]
    work, factor = np.empty((size, SLOTS, 6)), np.empty((size, size))
    torque, implicit, guess = np.empty(size), np.empty(size), np.empty(size)
    still = np.zeros(size)
    has_friction = False
    for i in range(size):
        implicit[i] = step * (drives[i].damping + drives[i].servo_damping)
        has_friction |= drives[i].friction_loss > 0
    for b in range(len(state)):
        q, v = state[b, 0], state[b, 1]
        push = vector(force[b])
        guess[:] = 0.0
        for s in range(substeps):
            placed, mass, joints = tapes[0][b, s], tapes[1][b, s], tapes[2][b, s]
            place(chain, q, placed)
            mass_matrix(chain, placed, mass)
            inverse_dynamics(chain, placed, push, v, still, work, torque)
            for i in range(size):
                drive = drives[i]
                asked = drive.command_gain * command[b, i]
                asked -= drive.servo_stiffness * q[i] + drive.servo_damping * v[i]
                motor = min(max(asked, -drive.output_limit), drive.output_limit)
                torque[i] = motor - drive.damping * v[i] - torque[i]
                joints[_VELOCITY, i], joints[_STICKING, i] = v[i], 0.0
                joints[_UNSATURATED, i] = 1.0 if motor == asked else 0.0
            if has_friction:
                _add_friction(drives, mass, guess, joints, torque)
            _solve(mass, implicit, factor, torque)
            for i in range(size):
                joints[_ACCELERATION, i] = torque[i]
                v[i] += step * torque[i]
                q[i] += step * v[i]


@compiled
def backward(
    chain: Record,
    drives: Record,
    step: float,
    force: Array,
    tapes: Tapes,
    by_state: Array,
    by_command: Array,
    by_force: Array,
) -> None:
    """Turn the gradient by the final state into that by the first, and fill in the other two."""
    size, substeps = len(drives), tapes[0].shape[1]
    work, factor = np.empty((size, SLOTS, 6)), np.empty((size, size))
    implicit, damped, stuck = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        implicit[i] = step * (drives[i].damping + drives[i].servo_damping)
    for b in range(len(by_state)):
        by_q, by_v, by_push = by_state[b, 0], by_state[b, 1], ZERO
        push = vector(force[b])
        by_command[b] = 0.0
        for s in range(substeps - 1, -1, -1):
            placed, mass, joints = tapes[0][b, s], tapes[1][b, s], tapes[2][b, s]
            v, sticking = joints[_VELOCITY], joints[_STICKING]
            for i in range(size):
                by_v[i] += step * by_q[i]
                damped[i] = step * by_v[i]
            _solve(mass, implicit, factor, damped)
            any_sticks = False
            for i in range(size):
                stuck[i] = -sticking[i] * damped[i]
                any_sticks |= sticking[i] > 0
            a = joints[_ACCELERATION]
            part = subtract_gradient(chain, placed, push, v, a, damped, work, by_q, by_v)
            by_push = add(by_push, part, 1.0)
            if any_sticks:
                _solve(mass, sticking, factor, stuck)
                a = joints[_WITH_FRICTION]
                part = subtract_gradient(chain, placed, push, v, a, stuck, work, by_q, by_v)
                by_push = add(by_push, part, 1.0)
            for i in range(size):
                drive, by_torque = drives[i], damped[i] + stuck[i]
                by_motor = by_torque * joints[_UNSATURATED, i]
                by_command[b, i] += drive.command_gain * by_motor
                by_q[i] -= drive.servo_stiffness * by_motor
                by_v[i] -= (drive.damping + sticking[i] * drive.friction_rate) * by_torque
                by_v[i] -= drive.servo_damping * by_motor
        by_force[b, 0], by_force[b, 1], by_force[b, 2] = by_push
