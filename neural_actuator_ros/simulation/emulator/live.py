"""Runs an emulator by the wall clock."""

import logging
import os
import select
import time
from collections.abc import Iterable

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.emulator.events import Event
from neural_actuator_ros.simulation.emulator.terminal import Terminal

_log = logging.getLogger(__name__)

_IDLE_STEP, _MIN_STEP = 0.02, 0.004  # s
_MAX_CATCH_UP = 0.1  # s; after a longer pause, catching up would make the reply late as well


def run(terminal: Terminal, events: Iterable[Event], duration: float, control: int | None) -> None:
    """Serve for `duration` [s]. Lines on the file descriptor `control` are further events."""
    arm, pending, typed = terminal.arm, list(events), b""
    start = last = time.monotonic()
    while last - start < duration:
        listening = [control] if control is not None and _may_read(control) else []
        ready = select.select(terminal.descriptors + listening, [], [], _IDLE_STEP)[0]
        now = time.monotonic()
        if control in ready:
            data = os.read(control, 4096)
            *lines, typed = (typed + (data or b"\n")).split(b"\n")
            control = control if data else None
            for line in filter(bytes.strip, lines):
                try:
                    pending.append(Event.parse(line.decode(errors="replace"), arm.arm))
                except InputError as error:
                    _log.warning("%s", error)
        for event in [event for event in pending if event.time <= now - start]:
            pending.remove(event)
            try:
                event.apply(terminal)
                _log.info("%.1f s: %s", now - start, event.name)
            except InputError as error:
                _log.warning("%s", error)
        if now - last >= _MIN_STEP:
            arm.advance(min(now - last, _MAX_CATCH_UP))
            last = now
        if not ready:
            arm.bus.fall_idle()
        terminal.serve(now)


def _may_read(descriptor: int) -> bool:
    """A job in the background is suspended if it reads its terminal."""
    try:
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    except OSError:
        return True
