"""The updates that fit the ensemble's networks."""

import copy
import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.gean.data import Samples
from neural_actuator_ros.learning.gean.job import Job
from neural_actuator_ros.learning.progress import Progress
from neural_actuator_ros.learning.soap import Soap

WIDTHS = {"small": (64, 64), "paper": (512, 512, 512)}

_BATCH = 512
_LEARNING_RATE = {"small": 6e-3, "paper": 1e-3}
_CHECKS, _CHECKED_ROWS = 10, 20_000
_LEAST_SURGE = 1e-5  # rad; a joint that never moved would divide by zero


class Objective:
    """Either loss, as a matrix for each row that weighs the standardised torque's error."""

    def __init__(self, samples: Samples, statistics: Mapping[str, Array], loss: str) -> None:
        inputs = (samples.inputs - statistics["input_mean"]) / statistics["input_std"]
        torque = (samples.torque - statistics["torque_mean"]) / statistics["torque_std"]
        self._inputs, self._torque = torch.tensor(inputs).float(), torch.tensor(torque).float()
        self._weight: Tensor | None = None
        if loss == "position":
            # Each joint's unit is its mean error when it coasts. The published unit, its error
            # with no torque, all but drops the joints that bear the arm's weight.
            unit = np.maximum(np.abs(samples.surge).mean(axis=0), _LEAST_SURGE)
            weight = samples.response * statistics["torque_std"] / unit[:, None]
            self._weight = torch.tensor(weight).float()

    def __len__(self) -> int:
        return len(self._inputs)

    def __call__(self, network: nn.Module, rows: Tensor) -> Tensor:
        error = network(self._inputs[rows]) - self._torque[rows]
        if self._weight is not None:
            error = (self._weight[rows] * error[:, None]).sum(dim=2)
        return error.square().mean()


def fit(
    training: Samples, validation: Samples, statistics: Mapping[str, Array], job: Job
) -> dict[str, NDArray[np.float32]]:
    """Return the weights of an `Ensemble`. Members differ in first weights and in batches."""
    # More threads only slow down so small a network.
    if job.size == "small":
        torch.set_num_threads(1)
    torch.manual_seed(job.seed)
    training = training.with_strays(job.strays, np.random.default_rng(job.seed))
    taught, checked = (Objective(part, statistics, job.loss) for part in (training, validation))
    sizes = (training.inputs.shape[1], *WIDTHS[job.size], training.torque.shape[1])
    progress, members = Progress(job.members * job.updates), []
    for member in range(job.members):
        layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.Tanh())]
        best = _fit_member(nn.Sequential(*layers[:-1]), taught, checked, job, progress, member)
        members.append([layer for layer in best if isinstance(layer, nn.Linear)])
    weights = {}
    for index, alike in enumerate(zip(*members, strict=True)):
        weights[f"{index}.weight"] = torch.stack([layer.weight.T for layer in alike])
        weights[f"{index}.bias"] = torch.stack([layer.bias[None] for layer in alike])
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _fit_member(
    network: nn.Sequential,
    taught: Objective,
    checked: Objective,
    job: Job,
    progress: Progress,
    member: int,
) -> nn.Sequential:
    optimizer = Soap(network.parameters(), beta2=0.99, weight_decay=0.0)
    checked_rows = torch.randperm(len(checked))[:_CHECKED_ROWS]
    lowest, best = math.inf, None
    for left in reversed(range(job.updates)):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE[job.size] * (left + 1) / job.updates
        optimizer.zero_grad()
        taught(network, torch.randint(len(taught), (_BATCH,))).backward()
        optimizer.step()
        if left % math.ceil(job.updates / _CHECKS):
            continue
        with torch.no_grad():
            loss = float(checked(network, checked_rows))
        if loss < lowest:
            lowest, best = loss, copy.deepcopy(network)
        status = f"network {member + 1} of {job.members}, validation loss {loss:.4f}"
        progress.report((member + 1) * job.updates - left, status)
    if best is None:
        raise InputError("The training gave only NaN. Check the recordings, or try another --seed.")
    return best
