"""Which of the diagnostics are worth a line in a log."""

from collections.abc import Iterable, Iterator
from time import monotonic

from neural_actuator_ros.arm.status import Code, Level, Status

_PAUSE = 30.0  # s before a problem that comes and goes is told again

_Kind = tuple[str, Level, frozenset[Code]]


class News:
    """Tells each problem as it begins. Staleness is left out, as it follows from another."""

    def __init__(self) -> None:
        self._present: dict[_Kind, Status] = {}
        self._quiet_until: dict[_Kind, float] = {}

    def among(self, statuses: Iterable[Status]) -> Iterator[Status]:
        now, before = monotonic(), self._present
        self._present = {
            (status.name, status.level, frozenset(status.codes)): status
            for status in statuses
            if {status.level, *(f.level for f in status.findings)} & {Level.WARN, Level.ERROR}
        }
        for kind, status in self._present.items():
            if kind not in before and now >= self._quiet_until.get(kind, now):
                self._quiet_until[kind] = now + _PAUSE
                yield status
