"""Reads the keyboard without blocking, so that a command's node keeps spinning."""

import os
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from neural_actuator_ros.nodes.client import Client


def read_key() -> str | None:
    """Return one waiting character, "" if there is none yet, or `None` when input has ended."""
    if not sys.stdin:
        return None
    if not select.select([sys.stdin], [], [], 0)[0]:
        return ""
    return os.read(sys.stdin.fileno(), 1).decode(errors="replace") or None


@contextmanager
def single_keys() -> Iterator[None]:
    """Let a terminal hand over each key at once."""
    if not (sys.stdin and sys.stdin.isatty()):
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        # Enter must stay a newline; some Pythons turn that translation off here.
        termios.tcsetattr(
            sys.stdin, termios.TCSANOW, [before[0], *termios.tcgetattr(sys.stdin)[1:]]
        )
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def confirm(client: Client, question: str) -> bool:
    print(question, end="", flush=True)
    answer = ""
    while not client.interrupted and (key := read_key()) not in (None, "\n"):
        answer += key or ""
        client.spin()
    return not client.interrupted and answer.strip().lower() in ("y", "yes")
