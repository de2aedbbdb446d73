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
_DIRECT_FRAMES = 10
_CHECK_EVERY, _CHECKED_WINDOWS = 50, 512
_PATIENCE = 1000  # updates


class Next(nn.Module):
    """Maps standardised windows, (batch, frames, features), to the effort at their last frame.

    With `direct`, a linear filter of each joint's own inputs is added, which carries over to
    combinations of joints that training lacked.
    """

    def __init__(self, features: int, joints: int, width: int, *, direct: bool) -> None:
        super().__init__()
        self.memory = nn.LSTM(features, width, num_layers=2, batch_first=True, dropout=0.1)
        self.head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(2 * width, joints)
        )
        shape = _DIRECT_FRAMES, features // joints, joints
        self.direct = nn.Parameter(torch.zeros(shape)) if direct else None

    def forward(self, window: Tensor) -> Tensor:
        return self.last_frames(window, 1)[:, 0]

    def last_frames(self, window: Tensor, count: int) -> Tensor:
        """Return the effort at each of the last `count` frames."""
        effort = self.head(self.memory(window)[0][:, -count:])
        if self.direct is None:
            return effort
        rows = torch.arange(WINDOW - count, WINDOW)[:, None] - torch.arange(_DIRECT_FRAMES)
        recent = window[:, rows].reshape(-1, count, *self.direct.shape)
        return effort + (recent * self.direct).sum(dim=(2, 3))


class Windows:
    """A motion, standardised."""

    def __init__(
        self, motion: Motion, statistics: Mapping[str, Array], device: str = "cpu"
    ) -> None:
        features = (motion.features - statistics["input_mean"]) / statistics["input_std"]
        effort = (motion.effort - statistics["effort_mean"]) / statistics["effort_std"]
        self._features, self._effort = torch.tensor(features).float(), torch.tensor(effort).float()
        self.ends, self._device = motion.ends, device

    def error(self, network: Next, ends: NDArray[np.intp], frames: int = 1) -> Tensor:
        """Return predicted less measured effort for the last frames of the windows at `ends`."""
        rows = torch.from_numpy(ends[:, None] + np.arange(1 - WINDOW, 1))
        predicted = network.last_frames(self._features[rows].to(self._device), frames)
        return predicted - self._effort[rows[:, -frames:]].to(self._device)

    @torch.no_grad()
    def residuals(self, network: Next, ends: NDArray[np.intp]) -> Array:
        batches = np.array_split(ends, math.ceil(len(ends) / 256))
        return (
            torch.cat([self.error(network.eval(), batch)[:, 0] for batch in batches]).cpu().numpy()
        )


def fit(network: Next, training: Windows, validation: Windows, updates: int, seed: int) -> int:
    """Leave the network with its best weights on the validation data, and return their update."""
    random = np.random.default_rng(seed)
    checked = random.permutation(validation.ends)[:_CHECKED_WINDOWS]

    def loss(_: int) -> Tensor:
        ends = random.choice(training.ends, _BATCH)
        return training.error(network, ends, _TAUGHT_FRAMES).square().mean()

    return Loop(
        network,
        loss,
        [_LEARNING_RATE * (1 + math.cos(math.pi * done / updates)) / 2 for done in range(updates)],
        lambda candidate, _: float(np.square(validation.residuals(candidate, checked)).mean()),
        _CHECK_EVERY,
        _PATIENCE,
        weight_decay=1e-6,
    ).run()
