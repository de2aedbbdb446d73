"""Recordings as flat tensors, from which stretches are cut for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW, Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Encoder, Normalization

PAST = WINDOW - 1


@dataclass(frozen=True, eq=False)
class Episode:
    """One unbroken recording.

    Attributes:
        table: Its layout's columns.
        force: Labels [N]; NaN is unlabelled.
        condition: Of the third joint: 1 if healthy, 0 if degraded, NaN if unlabelled.
    """

    table: Array
    force: Array
    condition: float = np.nan


class Stretches(NamedTuple):
    """Rows side by side: eight past ones, the first to predict from, and those after it.

    Attributes:
        rest: With `state`, the two parts of the features.
        exists: Whether the row lies within its episode.
    """

    rest: Tensor
    state: Tensor
    residual: Tensor
    force: Tensor
    condition: Tensor
    exists: Tensor


def measure_normalization(episodes: Sequence[Episode], layout: Layout) -> Normalization:
    """Return the features' statistics. A column that is NaN throughout counts as constant."""
    count, total, square = np.zeros((3, len(layout.names)))
    for episode in episodes:
        known = ~(np.isnan(episode.table) @ (layout.to_features != 0))
        features = np.nan_to_num(episode.table) @ layout.to_features * known
        count += known.sum(axis=0)
        total += features.sum(axis=0)
        square += np.square(features).sum(axis=0)
    mean = total / np.maximum(count, 1)
    std = np.sqrt(np.maximum(square / np.maximum(count, 1) - mean**2, 0.0))
    return Normalization(mean, np.maximum(std, layout.std_floor))


class Episodes:
    """Episodes end to end, in the host's memory."""

    def __init__(self, episodes: Sequence[Episode], layout: Layout, encoder: Encoder) -> None:
        self.lengths = np.array([len(episode.table) for episode in episodes])
        self._firsts = np.cumsum(self.lengths) - self.lengths
        joints = len(layout.arm.joints)
        self._widths = [len(layout.names), 2 * joints, joints, 3, 1]
        self._rows = np.empty((self.lengths.sum(), sum(self._widths)), dtype=np.float32)
        for episode, first, length in zip(episodes, self._firsts, self.lengths, strict=True):
            residual = np.nan_to_num(episode.table) @ layout.to_residual
            condition = np.full(length, episode.condition)
            parts = *encoder.split(episode.table), residual, episode.force, condition
            self._rows[first : first + length] = np.column_stack(parts)

    def cut(
        self, episodes: NDArray[np.intp], starts: NDArray[np.intp], frames: int, device: str
    ) -> Stretches:
        """Return what it takes to predict `frames` rows on from each start."""
        rows = starts[:, None] + np.arange(-PAST, frames + 1)
        inside = np.clip(rows, 0, self.lengths[episodes, None] - 1)
        values = torch.from_numpy(self._rows[self._firsts[episodes, None] + inside]).to(device)
        rest, state, residual, force, condition = values.split(self._widths, -1)
        exists = torch.from_numpy(rows == inside).to(device)
        return Stretches(rest, state, residual, force, condition[..., 0], exists)
