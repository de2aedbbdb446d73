"""The signals that ask a program to end."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # No system has all four.


@dataclass
class Interruption:
    """Whether a signal has asked the process to end."""

    requested: bool = False

    def check(self) -> None:
        if self.requested:
            raise KeyboardInterrupt


@contextmanager
def on_signals(handler: Callable[..., Any]) -> Iterator[None]:
    numbers = [number for number in signal.Signals if number.name in _ENDING]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, before in previous.items():
            signal.signal(number, before)


@contextmanager
def deferred_signals() -> Iterator[Interruption]:
    """Let a signal only set a flag, so that none can cut short a write to an arm or a bag."""
    interruption = Interruption()
    with on_signals(lambda *_: setattr(interruption, "requested", True)):
        yield interruption
