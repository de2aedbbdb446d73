"""The LSTM that predicts a free arm's effort, and its fit."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.learning.loop import Loop
from neural_actuator_ros.learning.next.data import Motion
from neural_actuator_ros.sensing.networks.next.signals import WINDOW

WIDTHS = {"paper": 128, "small": 48}

_BATCH = 32
_LEARNING_RATE = 5e-3
_TAUGHT_FRAMES = 20
"""The published loss takes a window's last frame alone. More of them cost almost nothing extra."""
_OWN_FRAMES, _OWN_WIDTH = 10, 16
_SHARED_COST = 0.3
"""Of the LSTM's squared output, so that it learns only what the joints' own networks cannot."""
_CHECK_EVERY, _CHECKED_WINDOWS = 50, 512
_PATIENCE = 1000  # updates


class _JointByJoint(nn.Module):
    """A small network for each joint, which reads only that joint's inputs.

    It carries over to combinations of joints that training lacked.
    """

    def __init__(self, features: int, joints: int) -> None:
        super().__init__()
        self.joints = joints
        self.linear = nn.Conv1d(features, joints, _OWN_FRAMES, groups=joints, bias=False)
        nn.init.zeros_(self.linear.weight)
        self.curved = nn.Sequential(
            nn.Conv1d(features, joints * _OWN_WIDTH, _OWN_FRAMES, groups=joints),
            nn.ReLU(),
            nn.Conv1d(joints * _OWN_WIDTH, joints, 1, groups=joints),
        )

    def forward(self, window: Tensor, count: int) -> Tensor:
        frames = count + _OWN_FRAMES - 1
        signals = window[:, -frames:].reshape(window.shape[0], frames, -1, self.joints)
        channels = signals.permute(0, 3, 2, 1).flatten(1, 2)
        return (self.linear(channels) + self.curved(channels)).transpose(1, 2)


class Next(nn.Module):
    """Maps standardised windows, (batch, frames, features), to the effort at their last frame."""

    def __init__(self, features: int, joints: int, width: int, *, by_joint: bool) -> None:
        super().__init__()
        self.memory = nn.LSTM(features, width, num_layers=2, batch_first=True, dropout=0.1)
        self.head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(2 * width, joints)
        )
        self.own = _JointByJoint(features, joints) if by_joint else None

    def forward(self, window: Tensor) -> Tensor:
        return self.last_frames(window, 1)[0][:, 0]

    def last_frames(self, window: Tensor, count: int) -> tuple[Tensor, Tensor | float]:
        """Return the effort at each of the last `count` frames, and the cost of the LSTM's part."""
        shared = self.head(self.memory(window)[0][:, -count:])
        if self.own is None:
            return shared, 0.0
        return shared + self.own(window, count), _SHARED_COST * shared.square().mean()


class Windows:
    """A motion, standardised."""

    def __init__(
        self, motion: Motion, statistics: Mapping[str, Array], device: str = "cpu"
    ) -> None:
        features = (motion.features - statistics["input_mean"]) / statistics["input_std"]
        effort = (motion.effort - statistics["effort_mean"]) / statistics["effort_std"]
        self._features, self._effort = torch.tensor(features).float(), torch.tensor(effort).float()
        self.ends, self._device = motion.ends, device

    def loss(self, network: Next, ends: NDArray[np.intp]) -> Tensor:
        """Return the training loss of the windows at `ends`."""
        predicted, cost = network.last_frames(self._windows(ends), _TAUGHT_FRAMES)
        measured = self._effort[ends[:, None] + np.arange(1 - _TAUGHT_FRAMES, 1)]
        return (predicted - measured.to(self._device)).square().mean() + cost

    @torch.no_grad()
    def residuals(self, network: Next, ends: NDArray[np.intp]) -> Array:
        """Return predicted less measured effort at `ends`."""
        batches = np.array_split(ends, math.ceil(len(ends) / 256))
        predicted = torch.cat([network.eval()(self._windows(batch)) for batch in batches])
        return (predicted.cpu() - self._effort[ends]).numpy()

    def _windows(self, ends: NDArray[np.intp]) -> Tensor:
        return self._features[ends[:, None] + np.arange(1 - WINDOW, 1)].to(self._device)


def fit(network: Next, training: Windows, validation: Windows, updates: int, seed: int) -> int:
    """Leave the network with its best weights on the validation data, and return their update."""
    random = np.random.default_rng(seed)
    checked = random.permutation(validation.ends)[:_CHECKED_WINDOWS]

    return Loop(
        network,
        lambda _: training.loss(network, random.choice(training.ends, _BATCH)),
        [_LEARNING_RATE * (1 + math.cos(math.pi * done / updates)) / 2 for done in range(updates)],
        lambda candidate, _: float(np.square(validation.residuals(candidate, checked)).mean()),
        _CHECK_EVERY,
        _PATIENCE,
        weight_decay=1e-6,
    ).run()
