"""`lerobot-train-first`: LeRobot's own trainer, with its frames drawn as FIRST has it.

That trainer has no setting for its sampler, so the one that it builds is swapped for a subclass.
"""

import logging
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.lerobot.first import FirstSampler, phases_of
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import read_label_record

logger = logging.getLogger(__name__)


def weighted(stock: Any, dataset: Any, weights: Sequence[float]) -> type:
    """Return a sampler class that keeps the `stock` one's choice of frames, seed and resuming."""
    phases = np.asarray(phases_of(dataset))

    class Weighted(stock):
        def __iter__(self) -> Iterator[int]:
            if not self.shuffle:  # The trainer lists its validation frames so.
                return super().__iter__()
            frames, state = self.indices, self.state_dict()
            self.load_state_dict({"epoch": state["epoch"] + 1, "start_index": 0})
            sampler = FirstSampler(phases[frames], weights, seed=self.seed)
            sampler.set_epoch(state["epoch"])
            return (frames[draw] for draw in islice(sampler, state["start_index"], None))

    return Weighted


def train() -> None:
    """Run `lerobot-train` on the command line's arguments."""
    try:
        trainer = import_module("lerobot.scripts.lerobot_train")
        make_stock_loaders = trainer.make_dataloaders
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"This needs LeRobot 0.7 with its trainer ({error}). Install it."
        ) from error
    if any(argument.startswith("--job.target") for argument in sys.argv):
        raise InputError("A remote job would train without FIRST. Leave --job.target out.")

    def make_loaders(config: Any, dataset: Any, *others: Any, **named: Any) -> Any:
        if config.dataset.streaming:
            raise InputError("FIRST cannot draw from a stream. Leave --dataset.streaming out.")
        weights = read_label_record(Dataset(Path(dataset.root))).weights
        logger.info("FIRST draws free, pre-contact and contact frames as %g : %g : %g.", *weights)
        sampler = weighted(trainer.EpisodeAwareSampler, dataset, weights)
        with patch.object(trainer, "EpisodeAwareSampler", sampler):
            return make_stock_loaders(config, dataset, *others, **named)

    with patch.object(trainer, "make_dataloaders", make_loaders):
        trainer.main()


def main() -> None:
    try:
        train()
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
