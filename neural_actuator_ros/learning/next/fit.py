"""The updates that fit NEXT's network."""

import copy
import math
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.next.data import Motion
from neural_actuator_ros.learning.next.network import Next
from neural_actuator_ros.learning.progress import Progress
from neural_actuator_ros.sensing.networks.next.signals import WINDOW

_BATCH = 32
_LEARNING_RATE = 5e-3
_TAUGHT_FRAMES = 20
"""The published loss takes a window's last frame alone. More of them cost almost nothing extra."""
_CHECK_EVERY, _CHECKED_WINDOWS = 50, 512
_PATIENCE, _MIN_GAIN = 20, 1e-5


class Windows:
    """A motion, standardised."""

    def __init__(self, motion: Motion, statistics: Mapping[str, Array]) -> None:
        features = (motion.features - statistics["input_mean"]) / statistics["input_std"]
        effort = (motion.effort - statistics["effort_mean"]) / statistics["effort_std"]
        self._features, self._effort = torch.tensor(features).float(), torch.tensor(effort).float()
        self.ends = motion.ends

    def error(self, network: Next, ends: NDArray[np.intp], frames: int = 1) -> Tensor:
        """Return predicted less measured effort for the last frames of the windows at `ends`."""
        rows = torch.from_numpy(ends[:, None] + np.arange(1 - WINDOW, 1))
        return network.last_frames(self._features[rows], frames) - self._effort[rows[:, -frames:]]

    @torch.no_grad()
    def residuals(self, network: Next, ends: NDArray[np.intp]) -> Array:
        batches = np.array_split(ends, math.ceil(len(ends) / 256))
        return torch.cat([self.error(network.eval(), batch)[:, 0] for batch in batches]).numpy()


def fit(network: Next, training: Windows, validation: Windows, updates: int, seed: int) -> int:
    """Leave the network with its best weights on the validation data, and return their update."""
    random, progress = np.random.default_rng(seed), Progress(updates)
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=1e-6)
    checked = random.permutation(validation.ends)[:_CHECKED_WINDOWS]
    lowest, best, best_update = math.inf, None, 0
    for update in range(1, updates + 1):
        remaining = (1 + math.cos(math.pi * (update - 1) / updates)) / 2
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * remaining
        error = training.error(
            network.train(), random.choice(training.ends, _BATCH), _TAUGHT_FRAMES
        )
        optimizer.zero_grad()
        error.square().mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        if update % _CHECK_EVERY and update < updates:
            continue
        loss = float(np.square(validation.residuals(network, checked)).mean())
        if loss < lowest - _MIN_GAIN:
            lowest, best, best_update = loss, copy.deepcopy(network.state_dict()), update
        progress.report(update, f"validation loss {loss:.4f}")
        if update - best_update >= _PATIENCE * _CHECK_EVERY:
            break
    if best is None:
        raise InputError("The training gave only NaN. Check the recordings, or try another --seed.")
    network.load_state_dict(best)
    network.eval()
    return best_update
