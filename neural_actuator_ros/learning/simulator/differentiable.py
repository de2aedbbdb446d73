"""`TorqueDrivenArm` for a batch of arms, as a torch operation with gradients."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm


class DifferentiableSimulator:
    """Runs the compiled kernel, in float64. A GPU's tensors make a round trip to the CPU."""

    def __init__(
        self, layout: Layout, device: str = "cpu", dtype: torch.dtype = torch.float32
    ) -> None:
        self._arm = TorqueDrivenArm(layout)
        self._lower, self._upper = torch.tensor(self._arm.bounds, device=device, dtype=dtype)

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
        return _Frame.apply(state, command, force, self._arm).clamp(self._lower, self._upper)


class _Frame(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        state: Tensor,
        command: Tensor,
        force: Tensor,
        arm: TorqueDrivenArm,
    ) -> Tensor:
        result, context.force, context.arm = _copy(state), _copy(force), arm
        context.tapes = arm.forward(result, _copy(command), context.force)
        return torch.from_numpy(result).to(state)

    @staticmethod
    @once_differentiable
    def backward(context: Any, by_result: Tensor) -> tuple[Tensor | None, ...]:
        gradients = context.arm.backward(context.force, context.tapes, _copy(by_result))
        return *(torch.from_numpy(part).to(by_result) for part in gradients), None


def _copy(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().astype(np.float64, order="C")
