"""An exponential moving average of a network's weights."""

import copy

import torch
from torch import nn


class MovingAverage:
    """Holds the averaged copy in `network`, in evaluation mode."""

    def __init__(self, network: nn.Module, decay: float) -> None:
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        self._source, self._decay = network, decay

    @torch.no_grad()
    def update(self, updates: int) -> None:
        """Take in the weights after `updates` updates. Early on, the average forgets faster."""
        decay = min(self._decay, (1 + updates) / (10 + updates))
        for mean, value in zip(self.network.parameters(), self._source.parameters(), strict=True):
            mean.lerp_(value, 1 - decay)
