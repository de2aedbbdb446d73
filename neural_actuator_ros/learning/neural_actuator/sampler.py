"""Drawing the batches of one update. The same seed and update give the same batches."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.learning.neural_actuator.episodes import PAST, Episode, Episodes, Stretches
from neural_actuator_ros.learning.neural_actuator.recipe import Stage
from neural_actuator_ros.learning.processes import Processes
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.table import TableReader
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Encoder

_JITTER = {"temperature": 5.0, "voltage": 0.1}
"""Offsets [°C, V] that keep these channels from telling the recordings apart."""


class Sampler:
    """Every process draws the whole batch and keeps its share, so their number changes nothing.

    `sources` holds the episodes for a stage's shares `recorded`, `varied` and `random`.
    """

    def __init__(
        self,
        sources: Mapping[str, Sequence[Episode]],
        layout: Layout,
        encoder: Encoder,
        processes: Processes,
    ) -> None:
        self._episodes = Episodes([e for group in sources.values() for e in group], layout, encoder)
        self._counts = {name: len(group) for name, group in sources.items() if group}
        self._processes, self._layout = processes, layout
        sizes = [_JITTER.get(c.channel or "", 0.0) / c.scale for c in TableReader(layout).columns]
        jitter = np.array(sizes)[:, None] * layout.to_features / encoder.normalization.std
        self._jitter = jitter[jitter.any(axis=1)]

    def draw(self, stage: Stage, count: int, frames: int, random: np.random.Generator) -> Stretches:
        """Pick episodes evenly within each source, and then a start row."""
        shares = [getattr(stage, name) / number for name, number in self._counts.items()]
        odds = np.repeat(shares, list(self._counts.values()))
        episodes = random.choice(len(odds), count, p=odds / odds.sum())
        starts = random.integers(np.maximum(self._episodes.lengths[episodes] - frames, 1))
        batch = self._episodes.cut(
            self._share(episodes), self._share(starts), frames, self._processes.device
        )
        if not stage.jitter:
            return batch
        offsets = random.normal(size=(count, len(self._jitter))) @ self._jitter
        return batch._replace(rest=batch.rest + self._tensor(offsets)[:, None])

    def displace(
        self, stage: Stage, batch: Stretches, start: Tensor, random: np.random.Generator
    ) -> tuple[Stretches, Tensor]:
        """Move the start off the recording, so that the network learns to steer back to it.

        With `drift` the history moves along, as it has in a rollout that strayed slowly: the
        network then cannot find the way back by comparing with its last frames.
        """
        arm, joints = self._layout.arm, start.shape[-1]
        noise = random.normal(0.0, stage.noise, (stage.rollouts, joints))
        if stage.drift:
            # Mostly tiny, so that a joint whose place telemetry hides, such as a blocked jaw,
            # learns to stay put.
            noise *= random.random(noise.shape) ** 4 / self._layout.joints.as_angle
        else:
            noise[:, arm.arm_joints.stop :] = 0.0
        offset, state = self._tensor(noise), batch.state.clone()
        if stage.drift:
            state[:, :PAST, :joints] += offset[:, None]
        return batch._replace(state=state), start + torch.stack([offset, 0 * offset], 1)

    def _share(self, values: np.ndarray) -> np.ndarray:
        return values[self._processes.rank :: self._processes.count]

    def _tensor(self, values: Array) -> Tensor:
        return torch.tensor(self._share(values), dtype=torch.float32, device=self._processes.device)


def draw_rows(tokens: int, random: np.random.Generator) -> list[int] | None:
    """Return the window's frames that the network gets: past ones spread evenly, and the last."""
    if tokens > PAST:
        return None
    return [*(int(random.choice(part)) for part in np.array_split(range(PAST), tokens - 1)), PAST]
