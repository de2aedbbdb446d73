"""A dataset's `observation.state` with the columns of force after its own."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.lerobot.state import state_names
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns
from neural_actuator_ros.recordings.lerobot.dataset import Dataset, Episode
from neural_actuator_ros.recordings.lerobot.layout import STATE
from neural_actuator_ros.recordings.lerobot.names import value_names

logger = logging.getLogger(__name__)


class WiderState:
    """Columns of force that the dataset has already, from `label` or the plugin, are replaced.

    Attributes:
        feature: The new state's entry in `meta/info.json`.
    """

    def __init__(self, dataset: Dataset, arms: Sequence[ArmColumns]) -> None:
        old = value_names(dataset, STATE, arms[0].arm)
        added = state_names([columns.live_prefix for columns in arms])
        self._dataset = dataset
        self._kept = [place for place, name in enumerate(old) if name not in added]
        self._names = [old[place] for place in self._kept] + added
        entry = dataset.info.features[STATE]
        dtype = "float64" if entry.get("dtype") == "float64" else "float32"
        self.feature = entry | {"dtype": dtype, "shape": [len(self._names)], "names": self._names}

    def rows(self, labels: Iterator[tuple[int, Array]]) -> Iterator[tuple[int, Array]]:
        """Put each episode's own state before its labels."""
        for episode, (index, block) in zip(self._dataset.episodes(), labels, strict=True):
            yield index, np.c_[self._without_gaps(episode), block]

    def _without_gaps(self, episode: Episode) -> Array:
        """One NaN in a batch ruins a policy's weights, so a value's last reading stands in."""
        state = episode.state[:, self._kept]
        known = np.isfinite(state)
        if known.all():
            return state
        if not (ever := known.any(axis=0)).all():
            raise InputError(
                f"{self._names[ever.argmin()]} is NaN throughout episode {episode.index}. "
                "Delete that episode with `lerobot-edit-dataset`."
            )
        logger.warning(
            "Episode %d has NaN in its state; the copy holds the last value.", episode.index
        )
        rows = np.where(known, np.arange(len(state))[:, None], known.argmax(axis=0))
        return np.take_along_axis(state, np.maximum.accumulate(rows), axis=0)
