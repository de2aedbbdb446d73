"""What the readers of CSV and parquet files have in common."""

from collections.abc import Iterator, Mapping
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array

Places: TypeAlias = NDArray[np.int64]
"""Where each row stands in its source, counted from 1, for messages."""

Block: TypeAlias = tuple[Places, dict[str, Array]]


class Table(Protocol):
    """A file of named columns of numbers."""

    header: list[str]

    def blocks(self, columns: Mapping[str, int]) -> Iterator[Block]:
        """Yield a few thousand rows at a time of the columns at these places in the header."""
