"""Force and motor health in the terminal: a panel on a screen, a line a second in a pipe."""

import math
import time

import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.session import FRESH, Session, Snapshot
from neural_actuator_ros.sensing.estimate import Estimate

_STYLES = {Level.OK: "green", Level.WARN: "yellow", Level.ERROR: "red", Level.STALE: "magenta"}
_PARTS = ("hardware", "estimator")
_BAR_CELLS, _CELL = 16, 0.5  # to each side, and N a cell


class LiveView:
    """Call `update` as often as you like; it draws when a picture is due."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._live = Live(console=self._console, auto_refresh=False)
        self._errors = self._console if self._console.is_terminal else Console(stderr=True)
        self._due = 0.0

    def __enter__(self) -> "LiveView":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def log(self, line: str) -> None:
        """Print a message above the panel."""
        self._errors.print(Text(line), soft_wrap=True)

    def update(self) -> None:
        if time.monotonic() < self._due or not (snapshot := self._session.snapshot()):
            return
        if self._console.is_terminal:
            self._live.update(self._panel(snapshot), refresh=True)
        else:
            print(self._line(snapshot), flush=True)
        self._due = time.monotonic() + (0.2 if self._console.is_terminal else 1.0)

    def _line(self, snapshot: Snapshot) -> str:
        force = "no estimate"
        if estimate := snapshot.cycle.estimate:
            axes = " ".join(_number(value, "+6.2f") for value in estimate.force)
            force = f"force {axes} N  {'contact' if estimate.in_contact else 'free   '}"
            force += _details(estimate)
        levels = {name: self._level(name) for name in snapshot.names}
        unwell = [f"{name} {level.name}" for name, level in levels.items() if level]
        motors = "STALE" if set(levels.values()) == {Level.STALE} else ", ".join(unwell) or "OK"
        if motors == "OK" and not (estimate and np.isfinite(estimate.condition).any()):
            motors += " (condition not assessed)"
        return f"{_heading(snapshot)}  {force}  motors {motors}"

    def _panel(self, snapshot: Snapshot) -> Group:
        state = Text("no estimate", style=_STYLES[Level.STALE])
        if estimate := snapshot.cycle.estimate:
            contact = _number(100 * estimate.contact_probability, ".0f")
            state = Text(
                f"contact {contact} %{_details(estimate)}",
                style="bold cyan" if estimate.in_contact else "",
            )
        notes = [
            Text(f"{status.name}: {status.message}", style=_STYLES[status.level])
            for status in self._session.causes(snapshot.names)
        ]
        keys = ("   e enables, Ctrl-C ends", "dim")
        title = Text.assemble((_heading(snapshot), "bold"), "   ", state, keys)
        return Group(title, "", _forces(snapshot.cycle), "", self._motors(snapshot), *notes)

    def _motors(self, snapshot: Snapshot) -> Table:
        table = _table("motor", "angle [°]", "load [%]", "[°C]", "[V]", "condition", "health")
        frame, estimate = snapshot.cycle.frame, snapshot.cycle.estimate
        columns = (
            (frame.position, 180 / math.pi, "+.1f"),
            (frame.duty, 100, "+.0f"),
            (frame.temperature, 1, ".0f"),
            (frame.voltage, 1, ".1f"),
            (estimate.condition if estimate else None, 1, ".2f"),
        )
        fresh = self._session.silence() < FRESH
        for index, name in enumerate(snapshot.names):
            cells = [
                _number(values[index] * scale if fresh and values is not None else math.nan, form)
                for values, scale, form in columns
            ]
            level = self._level(name)
            table.add_row(name, *cells, Text(level.name, style=_STYLES[level]))
        return table

    def _level(self, joint: str) -> Level:
        statuses = (self._session.statuses(part).get(joint) for part in _PARTS)
        return max(status.level if status else Level.STALE for status in statuses)


def _heading(snapshot: Snapshot) -> str:
    return f"{snapshot.title} {snapshot.cycle.frame.time:5.1f} s"


def _details(estimate: Estimate) -> str:
    where = f" on {estimate.link}" if estimate.in_contact and estimate.link else ""
    return where + ", learning the arm" * estimate.learning


def _forces(cycle: Cycle) -> Table:
    table = _table("base axis", "force [N]", "± [N]", "label [N]", "")
    estimate, unknown = cycle.estimate, (math.nan,) * 3
    forces, sigmas = (estimate.force, estimate.sigma) if estimate else (unknown, unknown)
    truths = unknown if cycle.label is None else cycle.label
    for axis, force, sigma, truth in zip("xyz", forces, sigmas, truths, strict=True):
        numbers = _number(force, "+.2f"), _number(sigma, ".2f"), _number(truth, "+.2f")
        table.add_row(axis, *numbers, _bar(force))
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=None, pad_edge=False)
    for heading in others:
        table.add_column(heading, justify="right")
    return table


def _number(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else "–"


def _bar(force: float) -> Text:
    cells = min(round(abs(force) / _CELL), _BAR_CELLS) if math.isfinite(force) else 0
    left, right = ("█" * cells, "") if force < 0 else ("", "█" * cells)
    return Text(f"{left:>{_BAR_CELLS}}│{right:·<{_BAR_CELLS}}".replace(" ", "·"), style="cyan")
