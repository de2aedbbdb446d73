"""The gated-attention transformer with its torque, force and condition heads."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW

_POSITIONS = 16
"""The published position table has more rows than the window uses."""


@dataclass(frozen=True)
class Architecture:
    """The network's size. The torque and condition heads start at half of `head_width`."""

    width: int
    layers: int
    heads: int
    feed_forward: int
    head_width: int
    dropout: float


SIZES = {
    "paper": Architecture(192, 4, 4, 384, 192, 0.1),
    "small": Architecture(48, 2, 2, 96, 192, 0.0),
}


class Heads(NamedTuple):
    """What the network says about each window. The last two are logits."""

    torque: Tensor
    force: Tensor
    gate_logit: Tensor
    condition_logit: Tensor


class _Block(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.heads = size.heads
        self.attention_norm = nn.LayerNorm(size.width, eps=1e-6)
        # Query, gate logits, key and value: one wide product is faster than three narrow ones.
        self.projections = nn.Linear(size.width, 4 * size.width)
        self.attention_output = nn.Linear(size.width, size.width)
        self.feed_forward_norm = nn.LayerNorm(size.width, eps=1e-6)
        self.expand = nn.Linear(size.width, size.feed_forward)
        self.contract = nn.Linear(size.feed_forward, size.width)
        self.dropout = nn.Dropout(size.dropout)

    def forward(self, tokens: Tensor, shares: Tensor | None) -> Tensor:
        width = self.attention_output.in_features
        count = WINDOW if shares is None else len(shares)
        query, gate, key, value = self.projections(self.attention_norm(tokens)).split(width, -1)
        query, key, value = (
            part.reshape(-1, count, self.heads, width // self.heads).transpose(1, 2)
            for part in (query, key, value)
        )
        scores = query @ key.transpose(2, 3) * (width // self.heads) ** -0.5
        if shares is not None:
            scores = scores + shares.log()
        mixed = self.dropout(scores.softmax(-1)) @ value
        mixed = mixed.transpose(1, 2).reshape(-1, count, width) * gate.sigmoid()
        tokens = tokens + self.dropout(self.attention_output(mixed))
        hidden = nn.functional.gelu(self.expand(self.feed_forward_norm(tokens)), approximate="tanh")
        return tokens + self.dropout(self.contract(self.dropout(hidden)))


class NeuralActuator(nn.Module):
    """Maps windows of normalised features, (batch, 9, features) and oldest first, to `Heads`."""

    def __init__(self, features: int, joints: int, size: Architecture) -> None:
        super().__init__()
        self.size = size
        width, wide, narrow = size.width, size.head_width, size.head_width // 2
        self.embed = nn.Linear(features, width)
        self.positions = nn.Parameter(0.02 * torch.randn(_POSITIONS, width))
        self.blocks = nn.ModuleList(_Block(size) for _ in range(size.layers))
        self.norm = nn.LayerNorm(width, eps=1e-6)
        self.torque_input = nn.Linear(width, narrow)
        self.torque_hidden = nn.Linear(narrow, wide)
        self.torque_output = nn.Linear(wide, joints)
        self.force_hidden = nn.Linear(width, wide)
        self.force_output = nn.Linear(wide, 3)
        self.gate_output = nn.Linear(wide, 1)
        self.condition_hidden = nn.Linear(width, narrow)
        self.condition_output = nn.Linear(narrow, joints)
        self.dropout = nn.Dropout(size.dropout)
        # A first rollout under random torques would only produce useless gradients.
        nn.init.zeros_(self.torque_output.weight)
        nn.init.zeros_(self.torque_output.bias)

    def forward(self, window: Tensor, rows: list[int] | None = None) -> Heads:
        """Given `rows`, `window` holds only those of its frames, the current one last.

        The past frames among them then stand for all eight, in attention and in the mean.
        Neighbouring frames differ little, so this is nearly the same function at less cost.
        """
        silu, shares = nn.functional.silu, None
        if rows is not None:
            past = len(rows) - 1
            shares = window.new_tensor([(WINDOW - 1) / past] * past + [1.0]) / WINDOW
        tokens = self.dropout(self.embed(window) + self.positions[rows or slice(WINDOW)])
        for block in self.blocks:
            tokens = block(tokens, shares)
        tokens = self.norm(tokens)
        summary = tokens.mean(1) if shares is None else (tokens * shares[:, None]).sum(1)
        torque = self.dropout(silu(self.torque_hidden(silu(self.torque_input(summary)))))
        force = self.dropout(silu(self.force_hidden(summary)))
        gate_logit = self.gate_output(force)
        condition = self.dropout(silu(self.condition_hidden(summary)))
        return Heads(
            self.torque_output(torque),
            gate_logit.sigmoid() * self.force_output(force),
            gate_logit[:, 0],
            self.condition_output(condition),
        )
