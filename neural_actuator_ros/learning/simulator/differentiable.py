"""`TorqueDrivenArm` for a batch of arms, as a torch operation with gradients."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.learning.simulator import step_kernel
from neural_actuator_ros.learning.simulator.chain import read_chain
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm


class DifferentiableSimulator:
    """Runs the compiled kernel, in float64. A GPU's tensors make a round trip to the CPU."""

    def __init__(
        self, layout: Layout, device: str = "cpu", dtype: torch.dtype = torch.float32
    ) -> None:
        chain = read_chain(TorqueDrivenArm(layout))
        x, y, z = map(float, chain.tool_offset)
        self.links, self.substeps = chain.links, chain.substeps
        self.constants = chain.tool_link, (x, y, z), chain.gravity, chain.step, chain.substeps
        speed = np.full(len(chain.links), layout.speed_limit)
        bounds = np.array([[layout.joints.lower, -speed], [layout.joints.upper, speed]])
        self._lower, self._upper = torch.tensor(bounds, device=device, dtype=dtype)

    def advance(
        self, state: Tensor, command: Tensor, force_in_base: Tensor | None = None
    ) -> Tensor:
        """Return the state one frame later.

        Args:
            state: Positions and velocities, of shape (batch, 2, joints).
            command: Torques, or the goals of position servos, of shape (batch, joints).
            force_in_base: On the tool frame [N], of shape (batch, 3).
        """
        force = command.new_zeros(len(command), 3) if force_in_base is None else force_in_base
        return _Frame.apply(state, command, force, self).clamp(self._lower, self._upper)


class _Frame(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        state: Tensor,
        command: Tensor,
        force: Tensor,
        dynamics: DifferentiableSimulator,
    ) -> Tensor:
        result, context.force, context.dynamics = _copy(state), _copy(force), dynamics
        context.tapes = step_kernel.make_tapes(len(result), dynamics.substeps, len(dynamics.links))
        step_kernel.forward(
            dynamics.links, dynamics.constants, result, _copy(command), context.force, context.tapes
        )
        return torch.from_numpy(result).to(state)

    @staticmethod
    @once_differentiable
    def backward(context: Any, by_result: Tensor) -> tuple[Tensor | None, ...]:
        dynamics, by_state = context.dynamics, _copy(by_result)
        gradients = by_state, np.empty_like(by_state[:, 0]), np.empty_like(context.force)
        step_kernel.backward(
            dynamics.links, dynamics.constants, context.force, context.tapes, *gradients
        )
        return *(torch.from_numpy(part).to(by_result) for part in gradients), None


def _copy(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().astype(np.float64, order="C")
