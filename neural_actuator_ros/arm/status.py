"""One line of diagnostics, free of ROS."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


class Level(enum.IntEnum):
    """The levels of REP 107."""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


Finding = tuple[Level, str]
"""Something wrong, in sentences that name the cause and the remedy."""


@dataclass(frozen=True)
class Status:
    """The state of one component. Keys of `values` carry the unit, as in "voltage [V]"."""

    name: str
    level: Level
    message: str
    values: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, name: str, findings: Iterable[Finding], values: Mapping[str, str], fine: str = "OK"
    ) -> "Status":
        """Return a status that lists the findings, worst first, or says `fine` without any."""
        ranked = sorted(findings, key=lambda finding: -finding[0])
        if not ranked:
            return cls(name, Level.OK, fine, values)
        return cls(name, ranked[0][0], " ".join(text for _, text in ranked), values)
