"""A listener to the arm loop, behind a queue."""

from collections.abc import Callable
from concurrent.futures import Future, TimeoutError
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import TypeAlias

from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.worker import Worker
from neural_actuator_ros.sensing.estimate import Estimate

Pending: TypeAlias = Future[Estimate | None]

_LATEST = 2.0  # s after which a cycle goes on without its estimate


class Sink:
    """Gives `take` every cycle, in order and in a thread of its own, until `take` fails."""

    def __init__(self, take: Callable[[Cycle], None]) -> None:
        self._take, self._worker = take, Worker()
        self._error: Exception | None = None

    def put(self, cycle: Cycle, late: Pending | None = None) -> None:
        """Queue a cycle, and with `late` the estimate that it still lacks."""
        self._worker.submit(self._deliver, cycle, late, monotonic() + _LATEST)

    def check(self) -> None:
        """Raise, once, what `take` has raised."""
        error, self._error = self._error, None
        if error:
            raise error

    def close(self) -> None:
        """Wait until every cycle has been taken, then `check`."""
        self._worker.close().result()
        self.check()

    def _deliver(self, cycle: Cycle, late: Pending | None, deadline: float) -> None:
        if late:
            with suppress(TimeoutError):
                cycle = replace(cycle, estimate=late.result(max(deadline - monotonic(), 0.0)))
        try:
            self._take(cycle)
        except Exception as error:
            self._error, self._take = error, lambda _: None
