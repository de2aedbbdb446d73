"""One line of diagnostics, free of ROS."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Level(enum.IntEnum):
    """The levels of REP 107."""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


class Code(enum.Enum):
    """What kind of thing is wrong. Programs go by this, and only people read the text."""

    # Of the bus
    NO_TELEMETRY = enum.auto()
    DISCONNECTED = enum.auto()
    BAD_REPLIES = enum.auto()
    SLOW_BUS = enum.auto()
    # Of a servo
    SERVO_FAULT = enum.auto()
    SERVO_SETTINGS = enum.auto()
    CALIBRATION = enum.auto()
    PAST_SEAM = enum.auto()
    RAN_AWAY = enum.auto()
    RESTARTED = enum.auto()
    HOT = enum.auto()
    HEATING = enum.auto()
    SUPPLY = enum.auto()
    SUPPLY_SAG = enum.auto()
    OTHER_SUPPLY = enum.auto()
    STALLED = enum.auto()
    GRIP_LOST = enum.auto()
    WORN = enum.auto()
    # Of the commands
    HALTED = enum.auto()
    STOPPED = enum.auto()
    NO_TORQUE = enum.auto()
    REFUSED = enum.auto()
    FORCE_LIMIT = enum.auto()
    # Of the estimate
    NO_ESTIMATE = enum.auto()
    SKIPPED_FRAME = enum.auto()
    DEFAULT_PROFILE = enum.auto()
    PROFILE_MISFIT = enum.auto()
    OTHER_ARMS_PROFILE = enum.auto()
    LEARNING = enum.auto()


class Finding(NamedTuple):
    """Something wrong. `text` names the cause and the remedy."""

    level: Level
    code: Code
    text: str


@dataclass(frozen=True)
class Status:
    """The state of one component. Keys of `values` carry the unit, as in "voltage [V]"."""

    name: str
    level: Level
    message: str
    values: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @property
    def codes(self) -> set[Code]:
        return {finding.code for finding in self.findings}

    @classmethod
    def of(
        cls, name: str, findings: Iterable[Finding], values: Mapping[str, str], fine: str = "OK"
    ) -> "Status":
        """Return a status that lists the findings, worst first, or says `fine` without any."""
        ranked = tuple(sorted(findings, key=lambda finding: -finding.level))
        if not ranked:
            return cls(name, Level.OK, fine, values)
        return cls(name, ranked[0].level, " ".join(item.text for item in ranked), values, ranked)
