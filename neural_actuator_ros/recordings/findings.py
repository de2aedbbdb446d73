"""Counts what is amiss in a recording, to say each thing once."""

import logging
from dataclasses import dataclass, field

import numpy as np

from neural_actuator_ros.arm.frame import Mask
from neural_actuator_ros.recordings.table import Places

logger = logging.getLogger(__name__)


@dataclass
class Findings:
    """Flaws that do not stop the reading.

    Attributes:
        unit: What the places in the source are called: line, row or frame.
    """

    source: str
    unit: str = "line"
    _found: dict[str, tuple[int, str]] = field(default_factory=dict)

    def add(self, what: str, count: int = 1, first: str = "") -> None:
        """Count `what`, a plural noun phrase; `first` says where."""
        if count:
            earlier, first = self._found.get(what, (0, first))
            self._found[what] = (earlier + count, first)

    def add_rows(self, what: str, rows: Mask, places: Places, detail: str = "") -> None:
        if rows.any():
            self.add(what, int(rows.sum()), f"{self.unit} {places[np.argmax(rows)]}{detail}")

    def report(self) -> None:
        for what, (count, first) in self._found.items():
            where = f" ({'first ' if count > 1 else ''}at {first})" if first else ""
            logger.warning("%s: %s: %d%s.", self.source, what, count, where)
        self._found.clear()
