"""The ensemble as one module, its losses, and its fit."""

from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.learning.gean.data import Samples
from neural_actuator_ros.learning.jobs import GeanJob
from neural_actuator_ros.learning.loop import Loop
from neural_actuator_ros.learning.processes import claim_device

WIDTHS = {"small": (64, 64), "paper": (512, 512, 512)}

_BATCH = 512
_LEARNING_RATE = {"small": 1.2e-2, "paper": 1e-3}
_CHECKS, _CHECKED_ROWS = 10, 8192
_LEAST_SURGE = 1e-5  # rad; a joint that never moved would divide by zero


class _Layers(nn.Module):
    """One linear layer of every member, from (members, rows, inputs) to their outputs."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, 1, outputs).uniform_(-bound, bound))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values, self.weight)


class Objective:
    """Either loss, as a matrix for each row that weighs the standardised torque's error."""

    def __init__(self, samples: Samples, statistics: Mapping[str, Array], job: GeanJob) -> None:
        def tensor(values: Array) -> Tensor:
            return torch.tensor(values, dtype=torch.float32, device=job.device)

        self._inputs = tensor((samples.inputs - statistics["input_mean"]) / statistics["input_std"])
        self._torque = tensor(
            (samples.torque - statistics["torque_mean"]) / statistics["torque_std"]
        )
        self._weight: Tensor | None = None
        if job.loss == "position":
            # Each joint's unit is its mean error when it coasts. The published unit, its error
            # with no torque, all but drops the joints that bear the arm's weight.
            unit = np.maximum(np.abs(samples.surge).mean(axis=0), _LEAST_SURGE)
            self._weight = tensor(samples.response * statistics["torque_std"] / unit[:, None])

    def __call__(self, network: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
        """Return the mean loss, given each member's own rows."""
        rows = rows.to(self._inputs.device)

        def pick(table: Tensor) -> Tensor:  # This is several times faster than indexing.
            return table.index_select(0, rows.flatten()).unflatten(0, rows.shape)

        error = network(pick(self._inputs)) - pick(self._torque)
        if self._weight is not None:
            error = (pick(self._weight) @ error[..., None])[..., 0]
        return error.square().mean()


def fit(
    training: Samples, validation: Samples, statistics: Mapping[str, Array], job: GeanJob
) -> dict[str, np.ndarray]:
    """Return the weights of an `Ensemble`. Members differ in first weights and in batches."""
    device = claim_device(job.device)
    # More threads only slow down so small a network.
    if job.size == "small":
        torch.set_num_threads(1)
    torch.manual_seed(job.seed)
    training = training.with_strays(job.strays, np.random.default_rng(job.seed))
    taught, checked = (Objective(part, statistics, job) for part in (training, validation))
    sizes = (training.inputs.shape[1], *WIDTHS[job.size], training.torque.shape[1])
    layers = nn.ModuleList(_Layers(job.members, *pair) for pair in pairwise(sizes)).to(device)
    network = nn.Sequential(*[part for layer in layers for part in (layer, nn.Tanh())][:-1])
    checked_rows = torch.randperm(len(validation))[:_CHECKED_ROWS].expand(job.members, -1)
    Loop(
        network,
        lambda _: taught(network, torch.randint(len(training), (job.members, _BATCH))),
        np.linspace(_LEARNING_RATE[job.size], 0, job.updates, endpoint=False).tolist(),
        lambda candidate, _: float(checked(candidate, checked_rows)),
        validate_every=max(job.updates // _CHECKS, 1),
        beta2=0.99,
        weight_decay=0.02,
    ).run()
    return {name: weights.cpu().numpy() for name, weights in layers.state_dict().items()}
