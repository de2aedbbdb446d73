"""The training loop: updates, averaging, validation and checkpoints."""

import copy
import logging
import math
import time
from typing import cast

import numpy as np
import torch
from torch import Tensor

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.averaging import MovingAverage
from neural_actuator_ros.learning.checkpoint import Checkpoint, pack, unpack
from neural_actuator_ros.learning.neural_actuator.episodes import PAST, Episodes
from neural_actuator_ros.learning.neural_actuator.network import NeuralActuator
from neural_actuator_ros.learning.neural_actuator.objective import Objective
from neural_actuator_ros.learning.neural_actuator.recipe import Recipe, Stage
from neural_actuator_ros.learning.neural_actuator.sampler import Sampler, draw_rows
from neural_actuator_ros.learning.processes import Processes
from neural_actuator_ros.learning.progress import Progress
from neural_actuator_ros.learning.soap import Soap

_log = logging.getLogger(__name__)

CHECKPOINT_INTERVAL = 20.0  # s
_MAX_SKIPPED = 20  # updates in a row without a finite gradient
_VALIDATION_FRAMES = 2000


class Trainer:
    """Trains `network` in place.

    Attributes:
        best: The averaged weights that did best on the validation data, or else the last ones.
        best_update: After how many updates those were taken.
    """

    def __init__(
        self,
        network: NeuralActuator,
        recipe: Recipe,
        objective: Objective,
        sampler: Sampler,
        validation: Episodes | None,
        processes: Processes,
        seed: int,
    ) -> None:
        self._network, self._recipe, self._objective = network.train(), recipe, objective
        self._sampler, self._validation = sampler, validation
        self._processes, self._seed = processes, seed
        self._average = MovingAverage(network, recipe.averaging)
        self.best = cast(NeuralActuator, copy.deepcopy(self._average.network))
        self.best_update, self._best_loss, self._done, self._skipped = 0, math.inf, 0, 0
        self._modules = {"network": network, "average": self._average.network, "best": self.best}
        beta2, decay = recipe.beta2, recipe.weight_decay
        self._optimizer = (
            Soap(network.parameters(), beta2=beta2, weight_decay=decay)
            if recipe.optimizer == "soap"
            else torch.optim.AdamW(network.parameters(), betas=(0.9, beta2), weight_decay=decay)
        )

    def run(self, checkpoint: Checkpoint, saved: dict[str, Tensor] | None) -> None:
        """Train to the recipe's end, from the `saved` state if there is one."""
        recipe, processes = self._recipe, self._processes
        if saved:
            self._restore(saved)
            _log.info("Resuming from %s after %d updates.", checkpoint.path, self._done)
        plan = [(stage, update) for stage in recipe.stages for update in range(stage.updates)]
        costs = np.cumsum([0.0, *(stage.cost_at(update) for stage, update in plan)])
        progress, saved_at, smooth = Progress(costs[-1], costs[self._done]), -math.inf, math.nan
        for stage, update in plan[self._done :]:
            loss = self._update(stage, update)
            smooth = smooth + 0.05 * (loss - smooth) if math.isfinite(smooth) else loss
            self._done += 1
            if self._done % recipe.validate_every == 0 or self._done == len(plan):
                self._select()
            progress.report(
                costs[self._done], f"update {self._done}/{len(plan)}, loss {smooth:.3f}"
            )
            if processes.from_first(time.monotonic() - saved_at > CHECKPOINT_INTERVAL):
                # Sharing the state also keeps different processors' rounding from adding up.
                self._restore(state := processes.from_first(self._state()))
                if processes.rank == 0:
                    checkpoint.save(state)
                saved_at = time.monotonic()

    def _update(self, stage: Stage, update: int) -> float:
        network, objective, sampler = self._network, self._objective, self._sampler
        random = np.random.default_rng([self._seed, self._done])
        torch.manual_seed(int(random.integers(2**31)) + self._processes.rank)
        total = torch.zeros((), device=self._processes.device)
        samples = stage.rollouts + stage.windows
        if stage.rollouts:
            frames = stage.frames_at(update)
            batch = sampler.draw(stage, stage.rollouts, frames, random)
            batch, start = sampler.displace(stage, batch, objective.recorded_start(batch), random)
            states, heads = objective.unroll(network, batch, start, draw_rows(stage.tokens, random))
            # A rollout's frames are so alike that for the labels it counts as one window.
            loss = objective.motion_loss(batch, states, stage) / stage.rollouts
            loss = loss + objective.label_loss(batch, heads, stage) / samples
            total = total + (loss * batch.exists[:, PAST + 1 :]).sum() / frames
        if stage.windows:
            batch = sampler.draw(stage, stage.windows, 1, random)
            heads = objective.observe(network, batch, draw_rows(stage.tokens, random))
            total = total + objective.label_loss(batch, heads, stage).sum() / samples
        self._optimizer.zero_grad()
        total.clamp(max=stage.loss_cap / self._processes.count).backward()
        self._processes.sum_gradients(network.parameters())
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            self._optimizer.param_groups[0]["lr"], self._skipped = stage.rate_at(update), 0
            self._optimizer.step()
            self._average.update(self._done)
        elif (skipped := self._skipped + 1) < _MAX_SKIPPED:
            self._skipped = skipped
        else:
            raise InputError("Training diverged. Lower the recipe's `learning_rate` or `frames`.")
        return total.item() * self._processes.count

    @torch.no_grad()
    def _select(self) -> None:
        """Score the averaged weights by the last stage's loss over whole validation rollouts."""
        network, objective = cast(NeuralActuator, self._average.network), self._objective
        if self._validation is not None and self._processes.rank == 0:
            stage, lengths = self._recipe.stages[-1], self._validation.lengths
            frames = min(lengths.max() - 1, _VALIDATION_FRAMES)
            files = np.arange(len(lengths))
            batch = self._validation.cut(files, 0 * files, frames, self._processes.device)
            start = objective.recorded_start(batch)
            start[:, 1] = 0.0
            states, heads = objective.unroll(network, batch, start, None)
            exists = batch.exists[:, PAST + 1 :]
            weight = exists / exists.sum(1, keepdim=True) / len(files)
            losses = objective.motion_loss(batch, states, stage)
            loss = float(((losses + objective.label_loss(batch, heads, stage)) * weight).sum())
            miss = (heads.force - batch.force[:, PAST:-1].nan_to_num()).abs().mean(-1)
            _log.info(
                "Validation at update %d: loss %.3f, worst joint %.2f°, force %.3f N",
                self._done,
                loss,
                (objective.degrees_off(batch, states) * weight[..., None]).sum((0, 1)).max(),
                (miss * weight).sum(),
            )
            if not loss < self._best_loss:
                return
            self._best_loss = loss
        self.best.load_state_dict(network.state_dict())
        self.best_update = self._done

    def _state(self) -> dict[str, Tensor]:
        counters = torch.tensor(
            [self._done, self.best_update, self._best_loss], dtype=torch.float64
        )
        return pack(self._modules, self._optimizer) | {"counters": counters}

    def _restore(self, state: dict[str, Tensor]) -> None:
        unpack(state, self._modules, self._optimizer)
        done, best_update, self._best_loss = state["counters"].tolist()
        self._done, self.best_update = int(done), int(best_update)
