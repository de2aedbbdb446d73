"""The same frame as `step_kernel`, in plain torch operations, for any device."""

import torch
from torch import Tensor
from torch.linalg import cross

from neural_actuator_ros.learning.simulator.chain import LINK, Chain

_FRICTION_SWEEPS = 12


class TorchDynamics:
    """Advances (batch, 2, joints) states by one frame. Autograd supplies the gradients."""

    def __init__(self, chain: Chain, device: torch.device, dtype: torch.dtype) -> None:
        def tensor(values: object) -> Tensor:
            return torch.as_tensor(values, device=device, dtype=dtype)

        size = len(chain.links)
        self._chain = chain
        self._link = {name: tensor(chain.links[name].copy()) for name in LINK.names or ()}
        self._tool_offset = tensor(chain.tool_offset)
        self._lift = tensor([0.0, 0.0, chain.gravity])
        self._eye = tensor(torch.eye(3))
        # Row: a link. Column: a joint, and 1 if it moves that link.
        self._moves = tensor(torch.ones(size, size).tril())[..., None]
        self._skew = cross(self._eye[None], self._link["axis"][:, None])
        self._has_friction = bool(chain.links["friction_loss"].any())

    def __call__(self, state: Tensor, command: Tensor, force: Tensor) -> Tensor:
        link, step = self._link, self._chain.step
        implicit = torch.diag(step * (link["damping"] + link["servo_damping"]))
        q, v = state.unbind(1)
        for _ in range(self._chain.substeps):
            mass, bias = self._rigid_body(q, v, force)
            asked = link["command_gain"] * command - link["servo_stiffness"] * q
            asked = asked - link["servo_damping"] * v
            torque = asked.clamp(-link["output_limit"], link["output_limit"])
            torque = torque - link["damping"] * v - bias
            if self._has_friction:
                torque = torque + self._friction(mass, v, torque)
            v = v + step * _solve(mass + implicit, torque)
            q = q + step * v
        return torch.stack([q, v], 1)

    def _rigid_body(self, q: Tensor, v: Tensor, force: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mass matrix, and the torque that gravity, speed and the tool's force need."""
        link, skew = self._link, self._skew
        angle = q[..., None, None]
        turns = self._eye + angle.sin() * skew + (1 - angle.cos()) * (skew @ skew)
        frames = [self._eye.expand(len(q), 3, 3)]
        for turn in turns.unbind(1):
            frames.append(frames[-1] @ turn)
        rotation = torch.stack(frames[1:], 1)
        reach = _apply(torch.stack(frames[:-1], 1), link["offset"])
        axis, lever = _apply(rotation, link["axis"]), _apply(rotation, link["center"])
        anchor = reach.cumsum(1)
        inertia = rotation @ link["inertia"] @ rotation.mT

        turning = self._moves * axis[:, None]
        moving = cross(turning, (anchor + lever)[:, :, None] - anchor[:, None])
        mass = link["mass"][:, None, None] * moving @ moving.mT + turning @ inertia @ turning.mT

        rate = axis * v[..., None]
        spin = rate.cumsum(1)
        spin_change = cross(spin, rate)
        spin_up = spin_change.cumsum(1)
        at_anchor = _swing(spin - rate, spin_up - spin_change, reach).cumsum(1) + self._lift
        pull = link["mass"][:, None] * (at_anchor + _swing(spin, spin_up, lever))
        twist = _apply(inertia, spin_up) + cross(spin, _apply(inertia, spin))
        bias = (_apply(moving, pull) + _apply(turning, twist)).sum(1)

        hand = self._chain.tool_link
        tool = anchor[:, hand] + rotation[:, hand] @ self._tool_offset
        jacobian = cross(turning[:, hand], tool[:, None] - anchor)
        return mass.sum(1) + torch.diag(link["armature"]), bias - _apply(jacobian, force)

    def _friction(self, mass: Tensor, v: Tensor, torque: Tensor) -> Tensor:
        """Find which joints stick by Jacobi sweeps, then solve exactly, with gradients."""
        gain, bound = self._link["friction_gain"], self._link["friction_loss"]
        braking = self._link["friction_rate"] * v
        with torch.no_grad():
            own = mass.diagonal(dim1=1, dim2=2)
            acceleration = torch.zeros_like(v)
            for _ in range(_FRICTION_SWEEPS):
                rest = torque - _apply(mass, acceleration) + own * acceleration
                friction = (-gain / (own + gain) * (rest + own * braking)).clamp(-bound, bound)
                acceleration = (rest + friction) / own
            sticks = friction.abs() < bound
        gain = gain * sticks
        known = friction * ~sticks - gain * braking
        return known - gain * _solve(mass + torch.diag_embed(gain), torque + known)


def _apply(matrix: Tensor, vector: Tensor) -> Tensor:
    return (matrix @ vector[..., None])[..., 0]


def _swing(spin: Tensor, spin_up: Tensor, lever: Tensor) -> Tensor:
    """Return the acceleration of a lever's tip relative to its root."""
    return cross(spin_up, lever) + cross(spin, cross(spin, lever))


def _solve(matrix: Tensor, vector: Tensor) -> Tensor:
    # Unlike `solve`, this does not make the host wait for a GPU to report on the pivots.
    return torch.linalg.solve_ex(matrix, vector[..., None])[0][..., 0]
