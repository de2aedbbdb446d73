"""The compiled kernels as a torch operation. A GPU's tensors make a round trip to the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.learning.simulator import step_kernel
from neural_actuator_ros.learning.simulator.chain import Chain


class CompiledDynamics:
    """Advances (batch, 2, joints) states by one frame. It computes in float64 throughout."""

    def __init__(self, chain: Chain) -> None:
        x, y, z = map(float, chain.tool_offset)
        self.links, self.substeps = chain.links, chain.substeps
        self.constants = chain.tool_link, (x, y, z), chain.gravity, chain.step, chain.substeps

    def __call__(self, state: Tensor, command: Tensor, force: Tensor) -> Tensor:
        return _Frame.apply(state, command, force, self)


class _Frame(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, state: Tensor, command: Tensor, force: Tensor, dynamics: CompiledDynamics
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
