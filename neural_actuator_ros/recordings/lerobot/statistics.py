"""The statistics that LeRobot keeps of each feature, by which policies normalise it."""

from collections.abc import Mapping
from typing import IO, Any

import numpy as np

from neural_actuator_ros.arm.frame import Array

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_NAMES = ("min", "max", "mean", "std", "count", *_QUANTILES)
_MIN, _MAX, _MEAN, _STD, _COUNT = range(5)
_LOWER = [_MIN, *(_NAMES.index(name) for name, share in _QUANTILES.items() if share <= 0.5)]
_UPPER = [_MAX, *(_NAMES.index(name) for name, share in _QUANTILES.items() if share > 0.5)]

_RANGES = [
    (_NAMES.index(a), _NAMES.index(b)) for a, b in (("min", "max"), ("q01", "q99"), ("q10", "q90"))
]
NO_SPREAD, _STAND_IN = 0.25, 1.0  # N; the first is about what the estimate is off by

Statistics = dict[str, dict[str, list[Any]]]
"""By feature and by statistic, as in LeRobot's files."""


class EpisodeStatistics:
    """Keeps each episode's statistics in a scratch file, and the whole dataset's in memory.

    Policies divide by the spread. So a force that hardly varies, as the grip in a task of pushing,
    is given one of 1 N. Each episode is too, since LeRobot's tools work the whole out from those.

    Args:
        forces: Which of the values, side by side, are forces.
    """

    def __init__(
        self, widths: Mapping[str, int], forces: slice, scratch: IO[bytes], *, quantiles: bool
    ) -> None:
        ends = np.cumsum(list(widths.values()))
        self._places = {
            key: slice(end - widths[key], end) for key, end in zip(widths, ends, strict=True)
        }
        self._scratch, self._names = scratch, _NAMES if quantiles else _NAMES[: _COUNT + 1]
        self._sums = np.zeros((len(_NAMES), ends[-1]))
        self._is_force = np.zeros(ends[-1], dtype=bool)
        self._is_force[forces] = True
        self._least, self._most = np.full((2, *self._sums.shape), np.nan)

    def add(self, episode: int, values: Array) -> None:
        """Take an episode's features side by side. NaN does not count."""
        table = np.zeros_like(self._sums)
        for place in self._places.values():
            rows = values[np.isfinite(values[:, place]).all(axis=1), place].astype(np.float64)
            if len(rows):
                least, most, *quantiles = np.quantile(rows, [0, 1, *_QUANTILES.values()], axis=0)
                count = np.full(rows.shape[1], len(rows))
                table[:, place] = least, most, rows.mean(0), rows.std(0), count, *quantiles
                self._least[:, place] = np.fmin(self._least[:, place], table[:, place])
                self._most[:, place] = np.fmax(self._most[:, place], table[:, place])
        self._scratch.seek(episode * table.nbytes)
        self._scratch.write(table.tobytes())
        table[_STD] = table[_STD] ** 2 + table[_MEAN] ** 2
        table[[_MEAN, _STD]] *= table[_COUNT]
        self._sums += table

    def of_episode(self, episode: int) -> Statistics:
        size = self._sums.nbytes
        self._scratch.seek(episode * size)
        table = np.frombuffer(self._scratch.read(size).ljust(size, b"\0"))
        return self._named(table.reshape(self._sums.shape))

    def overall(self) -> Statistics:
        return self._named(self._whole())

    def _whole(self) -> Array:
        """The quantiles are the envelope of the episodes', as LeRobot's own are."""
        table = self._sums / np.maximum(self._sums[_COUNT], 1)
        table[_STD] = np.sqrt(np.maximum(table[_STD] - table[_MEAN] ** 2, 0))
        table[_LOWER], table[_UPPER] = self._least[_LOWER], self._most[_UPPER]
        table[_COUNT] = self._sums[_COUNT]
        return np.nan_to_num(table)

    def _named(self, table: Array) -> Statistics:
        whole, table = self._whole(), table.copy()
        table[_STD, self._is_force & (whole[_STD] < NO_SPREAD)] = _STAND_IN
        for low, high in _RANGES:
            table[high, self._is_force & (whole[high] - whole[low] < NO_SPREAD)] += _STAND_IN
        return {
            key: dict(zip(self._names, table[:, place].tolist(), strict=False))
            | {"count": [int(table[_COUNT, place.start])]}
            for key, place in self._places.items()
        }
