"""Signals, keys and questions, for the commands that run an arm."""

import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.signals import on_signals


def confirm(question: str) -> None:
    """Ask, and raise `InputError` unless the answer is yes."""
    print(f"{question} Type yes to start: ", end="", flush=True)
    with on_signals(signal.default_int_handler):
        # A byte at a time, because what follows the line is for `keyboard`.
        answer = b"".join(iter(lambda: _read().strip(b"\n"), b""))
    if answer.strip().lower() not in (b"y", b"yes"):
        raise InputError("The motion was not confirmed. Type yes, or pass --yes.")


@contextmanager
def keyboard(*, piped: bool) -> Iterator[Callable[[], str]]:
    """Yield a function that returns one waiting key, or "". With `piped`, a pipe may type too."""
    if sys.platform == "win32":
        import msvcrt

        yield lambda: msvcrt.getwch().replace("\r", "\n") if msvcrt.kbhit() else ""
        return
    import termios
    import tty

    def key() -> str:
        waiting = sys.stdin and select.select([sys.stdin], [], [], 0)[0]
        return _read().decode(errors="replace").replace("\r", "\n") if waiting else ""

    # A background job that touches its terminal is suspended, and its guards with it.
    if not (sys.stdin and sys.stdin.isatty() and _in_foreground()):
        yield key if piped else lambda: ""
        return
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield lambda: key() if _in_foreground() else ""
    finally:
        with suppress(termios.error):  # The terminal may have been closed.
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _read() -> bytes:
    return os.read(sys.stdin.fileno(), 1) if sys.stdin else b""


def _in_foreground() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True
