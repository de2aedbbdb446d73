"""FIRST, from FACTR 2: contact phases, and a sampler that favours the moments before contact."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.dataset import Dataset, record_batches
from neural_actuator_ros.recordings.lerobot.layout import FORCE, PHASE

UNKNOWN, FREE, PRE_CONTACT, CONTACT = -1, 0, 1, 2
DEFAULT_WEIGHTS = (1.0, 5.0, 1.0)
_LEAD = 1.001  # s; with a margin for float32 stamps
_DRAWN_AT_ONCE = 65_536


def contact_phases(time: Array, in_contact: Mask, known: Mask) -> NDArray[np.int64]:
    """Return the phase of each frame of one episode; `UNKNOWN` where it has no estimate."""
    rows = np.flatnonzero(known)
    touching = np.flatnonzero(in_contact & known)
    # The next frame in contact, if a free frame has one, is an onset.
    ahead = np.append(time[touching], np.inf)[np.searchsorted(touching, rows)] - time[rows]
    phases = np.full(len(time), UNKNOWN)
    phases[rows] = np.where((ahead >= 0) & (ahead <= _LEAD), PRE_CONTACT, FREE)
    phases[touching] = CONTACT
    return phases


def phase_weights(phases: ArrayLike, weights: Sequence[float] = DEFAULT_WEIGHTS) -> Array:
    """Return each frame's sampling weight, from those of free, pre-contact and contact."""
    table, phases = np.array(weights, dtype=np.float64), np.asarray(phases)
    if table.shape != (3,) or not (np.isfinite(table).all() and table.min() >= 0 and table.any()):
        raise InputError(
            f"The weights are {weights}. Give three, for free, pre-contact and contact, "
            "none negative and not all 0."
        )
    if not np.isin(phases, (UNKNOWN, FREE, PRE_CONTACT, CONTACT)).all():
        raise InputError(f"Phases must be -1, 0, 1 or 2. Give the feature '{PHASE}'.")
    return np.append(table, 0.0)[phases.astype(np.int8)]


class FirstSampler:
    """Draws frame indices, with replacement, in proportion to the weight of their phase.

    Give it to a PyTorch `DataLoader` as `sampler`. Each pass draws anew.

    Args:
        dataset: A labelled `LeRobotDataset`, the folder of one, or the phase of each frame.
        weights: Of a free, a pre-contact and a contact frame.
        num_samples: Draws in one pass; otherwise as many as there are frames.
        seed: With the number of the pass, it fixes the draws.
    """

    def __init__(
        self,
        dataset: Any,
        weights: Sequence[float] = DEFAULT_WEIGHTS,
        *,
        num_samples: int | None = None,
        seed: int = 0,
    ) -> None:
        self._cumulative = np.cumsum(phase_weights(phases_of(dataset), weights))
        if not len(self._cumulative) or not self._cumulative[-1]:
            raise InputError("No frame has a phase with any weight. Check the weights.")
        if num_samples is not None and num_samples < 1:
            raise InputError(f"num_samples is {num_samples}. Give 1 or more.")
        self._count = num_samples or len(self._cumulative)
        self._seed, self._epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        """Choose which pass comes next, as when resuming."""
        self._epoch = epoch

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self._seed, self._epoch])
        self._epoch += 1
        for done in range(0, self._count, _DRAWN_AT_ONCE):
            draws = random.random(min(_DRAWN_AT_ONCE, self._count - done)) * self._cumulative[-1]
            yield from np.searchsorted(self._cumulative, draws, side="right").tolist()


def phases_of(dataset: Any) -> ArrayLike:
    """Return each frame's phase, from anything that `FirstSampler` takes."""
    if isinstance(dataset, str | Path):
        folder = Dataset(Path(dataset).expanduser())
        if PHASE in folder.info.features:
            batches = (b for path in folder.data_files() for b in record_batches(path, [PHASE]))
            return np.concatenate([np.array(batch[PHASE], np.int8) for batch in batches])
    elif not hasattr(dataset, "hf_dataset"):
        return np.asarray(dataset)
    elif PHASE in dataset.hf_dataset.column_names:
        # Only the loaded episodes, in the dataset's own numbering, and without decoding pictures.
        phases = np.array(dataset.hf_dataset.select_columns([PHASE]).with_format("arrow")[:][PHASE])
        history = (getattr(dataset, "delta_timestamps", None) or {}).get(FORCE)
        return _without_gaps(phases, np.multiply(history, dataset.fps)) if history else phases
    raise InputError(f"The dataset has no '{PHASE}'. Give the copy that `label` wrote.")


def _without_gaps(phases: NDArray[np.int64], offsets: Array) -> NDArray[np.int64]:
    """Count a frame as unknown if its force's history, at these offsets [frames], holds a NaN."""
    rows, unknown = np.arange(len(phases)), np.flatnonzero(phases == UNKNOWN)
    first, last = rows + min(round(offsets.min()), 0), rows + max(round(offsets.max()), 0)
    clean = np.searchsorted(unknown, first) == np.searchsorted(unknown, last, side="right")
    return np.where(clean, phases, UNKNOWN)
