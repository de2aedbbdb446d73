"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each weight matrix's gradients.

Telemetry is strongly correlated, and what matters are small differences between its channels.
Adam takes long to find those, so on a CPU this costlier step pays.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_REFRESH = 20  # steps between updates of the bases
_MOMENTUM = 0.9


class Soap(torch.optim.Optimizer):
    """Vectors get plain AdamW, and each of a stack of matrices gets bases of its own."""

    def __init__(self, parameters: Iterable[Tensor], *, beta2: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "beta2": beta2, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    direction = _direction(self.state[parameter], parameter.grad, group["beta2"])
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                    parameter.sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Tensor], gradient: Tensor, beta2: float) -> Tensor:
    if not state:
        state.update(step=torch.zeros(()), mean=0 * gradient, square=0 * gradient)
    step, is_matrix = int(state["step"].add_(1)), gradient.ndim > 1
    if is_matrix:
        _follow_bases(state, gradient, beta2, step)
        gradient = state["basis0"].mT @ gradient @ state["basis1"]
    state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    state["square"].lerp_(gradient.square(), 1 - beta2)
    direction = state["mean"] / (state["square"].sqrt() + 1e-8)
    direction *= (1 - beta2**step) ** 0.5 / (1 - _MOMENTUM**step)
    return state["basis0"] @ direction @ state["basis1"].mT if is_matrix else direction


def _follow_bases(state: dict[str, Tensor], gradient: Tensor, beta2: float, step: int) -> None:
    for axis, rows in enumerate((gradient, gradient.mT)):
        square = rows @ rows.mT
        if step == 1:
            state[f"spread{axis}"] = 0 * square
            state[f"basis{axis}"] = 0 * square + torch.eye(square.shape[-1], device=rows.device)
        spread = state[f"spread{axis}"].lerp_(square, 1 - beta2)
        if step % _REFRESH:
            continue
        # One power iteration, with the strongest directions first.
        old = state[f"basis{axis}"]
        image = spread @ old
        order = (old * image).sum(-2, keepdim=True).argsort(descending=True)
        state[f"basis{axis}"] = new = torch.linalg.qr(image.take_along_dim(order, -1)).Q
        turn = new.mT @ old
        for name, mix in (("mean", turn), ("square", turn.square())):
            state[name] = state[name] @ mix.mT if axis else mix @ state[name]
