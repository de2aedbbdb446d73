"""`TorqueDrivenArm` for a batch of arms, with gradients."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from neural_actuator_ros.learning.simulator.chain import read_chain
from neural_actuator_ros.learning.simulator.torch_dynamics import TorchDynamics
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm


class DifferentiableSimulator:
    """Runs a compiled kernel on the CPU, or without `compiled` plain torch on the device."""

    def __init__(
        self,
        layout: Layout,
        device: torch.device | str = "cpu",
        dtype: torch.dtype = torch.float32,
        *,
        compiled: bool = True,
    ) -> None:
        device, chain = torch.device(device), read_chain(TorqueDrivenArm(layout))
        self._dynamics: Callable[[Tensor, Tensor, Tensor], Tensor]
        if compiled:
            from neural_actuator_ros.learning.simulator.compiled_dynamics import CompiledDynamics

            self._dynamics = CompiledDynamics(chain)
        else:
            self._dynamics = TorchDynamics(chain, device, dtype)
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
        return self._dynamics(state, command, force).clamp(self._lower, self._upper)
