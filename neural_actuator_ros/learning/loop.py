"""The one training loop: updates, weight averaging, validation, progress and checkpoints."""

import copy
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.checkpoint import Checkpoint
from neural_actuator_ros.learning.processes import Processes
from neural_actuator_ros.progress import Progress

_log = logging.getLogger(__name__)

CHECKPOINT_INTERVAL = 20.0  # s
_MAX_SKIPPED = 20  # updates in a row without a finite gradient
_DIVERGED = (
    "Training diverged. Check the recordings, try another --seed, "
    "or lower a recipe's `learning_rate` or `frames`."
)


@dataclass(eq=False)
class Loop:
    """Trains `network` in place, by AdamW with the gradient's norm clipped to 1.

    Attributes:
        loss: Gives this process's share of the loss of the update with a given number.
        rates: Each update's learning rate.
        validate: Gives the loss on data held out of a network, after so many updates. Without
            it, the last weights are kept.
        patience: Stop after this many updates without a lower validation loss.
        averaging: If not 0, the weights' moving average with this decay is validated and kept.
        costs: Each update's relative duration, if they differ.
        checkpoint: Resuming is exact if `loss` depends on nothing but the number and the weights.
    """

    network: nn.Module
    loss: Callable[[int], Tensor]
    rates: Sequence[float]
    validate: Callable[[Any, int], float] | None = None
    validate_every: int = 100
    patience: float = math.inf
    beta2: float = 0.999
    weight_decay: float = 0.0
    averaging: float = 0.0
    costs: Sequence[float] = ()
    processes: Processes = field(default_factory=Processes)
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        self._done, self._best_update, self._best_loss, self._skipped = 0, 0, math.inf, 0
        self._parameters = list(self.network.parameters())
        self._optimizer = torch.optim.AdamW(
            self._parameters, betas=(0.9, self.beta2), weight_decay=self.weight_decay, fused=True
        )
        self._average = AveragedModel(self.network, multi_avg_fn=self._blend)
        self._best = copy.deepcopy(self.network)
        self._modules = nn.ModuleList([self.network, self._average, self._best])

    def run(self) -> int:
        """Leave the best weights in the network, and return after how many updates they came."""
        processes, checkpoint, total = self.processes, self.checkpoint, len(self.rates)
        if checkpoint and checkpoint.saved:
            self._restore(checkpoint.saved)
            _log.info("Resuming from %s after %d updates.", checkpoint.path, self._done)
        costs = np.cumsum([0.0, *(self.costs or [1.0] * total)])
        progress, saved_at, smooth = Progress(costs[-1], costs[self._done]), -math.inf, math.nan
        self.network.train()
        while self._done < total and self._done - self._best_update < self.patience:
            loss = self._update()
            smooth = smooth + 0.05 * (loss - smooth) if math.isfinite(smooth) else loss
            self._done += 1
            if self._done % self.validate_every == 0 or self._done == total:
                self._select()
            best = f", best validation loss {self._best_loss:.4f}" * math.isfinite(self._best_loss)
            status = f"update {self._done}/{total}, loss {smooth:.3f}{best}"
            progress.report(costs[self._done], status)
            due = time.monotonic() - saved_at > CHECKPOINT_INTERVAL
            if checkpoint and processes.from_first(due):
                # Sharing the state also keeps different processors' rounding from adding up.
                self._restore(state := processes.from_first(self._state()))
                if processes.rank == 0:
                    checkpoint.save(state)
                saved_at = time.monotonic()
        if not self._best_update:
            raise InputError(_DIVERGED)
        self.network.eval().load_state_dict(self._best.state_dict())
        return self._best_update

    def _update(self) -> float:
        self._optimizer.zero_grad()
        (loss := self.loss(self._done)).backward()
        self.processes.sum_gradients(self._parameters)
        if nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True).isfinite():
            self._optimizer.param_groups[0]["lr"], self._skipped = self.rates[self._done], 0
            self._optimizer.step()
            if self.averaging:
                self._average.update_parameters(self.network)
        elif (skipped := self._skipped + 1) < _MAX_SKIPPED:
            self._skipped = skipped
        else:
            raise InputError(_DIVERGED)
        return loss.item() * self.processes.count

    def _blend(self, average: Any, weights: Any, count: Any) -> None:
        """Early on, the average forgets faster."""
        decay = min(self.averaging, (1 + self._done) / (10 + self._done))
        get_ema_multi_avg_fn(decay)(average, weights, count)

    @torch.no_grad()
    def _select(self) -> None:
        candidate = self._average.module if self.averaging else self.network
        if self.validate and self.processes.rank == 0:
            loss = self.validate(candidate.eval(), self._done)
            self.network.train()
            if not loss < self._best_loss:
                return
            self._best_loss = loss
        self._best.load_state_dict(candidate.state_dict())
        self._best_update = self._done

    def _state(self) -> dict[str, Tensor]:
        """Return copies on the CPU of everything that the next updates depend on."""
        counters = [self._done, self._best_update, self._best_loss]
        state = self._modules.state_dict() | {
            "counters": torch.tensor(counters, dtype=torch.double)
        }
        for index, moments in self._optimizer.state_dict()["state"].items():
            state |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
        return {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}

    def _restore(self, state: dict[str, Tensor]) -> None:
        self._modules.load_state_dict({name: state[name] for name in self._modules.state_dict()})
        moments: dict[int, dict[str, Tensor]] = {}
        for index, name in (key.split("/") for key in state if "/" in key):
            moments.setdefault(int(index), {})[name] = state[f"{index}/{name}"]
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        done, best_update, self._best_loss = state["counters"].tolist()
        self._done, self._best_update = int(done), int(best_update)
