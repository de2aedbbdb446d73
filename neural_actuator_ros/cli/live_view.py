"""Force and motor health in the terminal: a panel on a screen, a line a second in a pipe."""

import math
import time
from collections.abc import Iterable
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.client import Client
from neural_actuator_ros.nodes.messages import NANOSECONDS, to_nanoseconds

VIEWED = (
    topics.ARM_INFO,
    topics.TELEMETRY,
    topics.FORCE_LABEL,
    topics.FORCE_ESTIMATE,
    topics.DIAGNOSTICS,
)

_STYLES = {Level.OK: "green", Level.WARN: "yellow", Level.ERROR: "red", Level.STALE: "magenta"}
_FRESH = 0.5  # s
_BAR_CELLS, _CELL = 16, 0.5  # to each side, and N a cell


class LiveView:
    """Call `update` as often as you like; it draws when a picture is due."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._live = Live(console=self._console, auto_refresh=False)
        self._errors = self._console if self._console.is_terminal else Console(stderr=True)
        self._due = 0.0
        self._before_discovery = 0

    def __enter__(self) -> "LiveView":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def log(self, line: str) -> None:
        """Print a node's message above the panel."""
        self._errors.print(Text(line), soft_wrap=True)

    def update(self) -> None:
        if time.monotonic() < self._due or not self._client.counts[topics.TELEMETRY]:
            return
        if not self._due:
            self._before_discovery = self._unheard()
        if self._console.is_terminal:
            self._live.update(self._panel(), refresh=True)
        else:
            print(self._line(), flush=True)
        self._due = time.monotonic() + (0.2 if self._console.is_terminal else 1.0)

    def summary(self) -> str:
        counts = self._client.counts
        frames, estimates = counts[topics.TELEMETRY], counts[topics.FORCE_ESTIMATE]
        lost = self._unheard() - self._before_discovery
        return f"{frames} frames{f' ({lost} more lost)' * (lost > 0)}, {estimates} estimates."

    def _unheard(self) -> int:
        sent = int(self._client.latest(topics.TELEMETRY).sequence) + 1
        return sent - self._client.counts[topics.TELEMETRY]

    def _elapsed(self) -> str:
        info, telemetry = map(self._client.latest, (topics.ARM_INFO, topics.TELEMETRY))
        if info is None:
            return ""
        nanoseconds = to_nanoseconds(telemetry.header.stamp) - to_nanoseconds(info.time_origin)
        return f"{info.arm_type} {info.hardware} {nanoseconds / NANOSECONDS:5.1f} s"

    def _line(self) -> str:
        estimate = self._client.latest(topics.FORCE_ESTIMATE, _FRESH)
        force = "no estimate"
        if estimate:
            axes = " ".join(_number(getattr(estimate.force, axis), "+6.2f") for axis in "xyz")
            force = f"force {axes} N  {'contact' if estimate.in_contact else 'free   '}"
        names = self._client.latest(topics.TELEMETRY).name
        levels = {name: _worst(self._statuses(name)) for name in names}
        unwell = [f"{name} {level.name}" for name, level in levels.items() if level]
        motors = "STALE" if set(levels.values()) == {Level.STALE} else ", ".join(unwell) or "OK"
        return f"{self._elapsed()}  {force}  motors {motors}"

    def _panel(self) -> Group:
        estimate = self._client.latest(topics.FORCE_ESTIMATE, _FRESH)
        telemetry = self._client.latest(topics.TELEMETRY)
        state = Text("no estimate", style=_STYLES[Level.STALE])
        if estimate:
            contact = _number(100 * estimate.contact_probability, ".0f")
            state = Text(f"contact {contact} %", style="bold cyan" if estimate.in_contact else "")
        notes = [
            Text(f"{name}: {status.message}", style=_STYLES[status.level])
            for node in ("hardware", "estimator")
            for name, status in self._client.statuses(node).items()
            if status.level
        ]
        title = Text.assemble((self._elapsed(), "bold"), "   ", state, ("   Ctrl-C ends", "dim"))
        return Group(
            title, "", self._forces(estimate), "", self._motors(telemetry, estimate), *notes
        )

    def _forces(self, estimate: Any) -> Table:
        label, info = (
            self._client.latest(topics.FORCE_LABEL, _FRESH),
            self._client.latest(topics.ARM_INFO),
        )
        labelled = label and info and label.header.frame_id == info.base_frame
        table = _table("base axis", "force [N]", "± [N]", "label [N]", "")
        for axis in "xyz":
            force, sigma, truth = (
                getattr(vector, axis, math.nan)
                for vector in (
                    estimate and estimate.force,
                    estimate and estimate.sigma,
                    labelled and label.wrench.force,
                )
            )
            numbers = _number(force, "+.2f"), _number(sigma, ".2f"), _number(truth, "+.2f")
            table.add_row(axis, *numbers, _bar(force))
        return table

    def _motors(self, telemetry: Any, estimate: Any) -> Table:
        table = _table("motor", "angle [°]", "load [%]", "[°C]", "[V]", "condition", "health")
        condition = dict(zip(estimate.name, estimate.condition, strict=True)) if estimate else {}
        columns = (
            (telemetry.position, 180 / math.pi, "+.1f"),
            (telemetry.load, 100, "+.0f"),
            (telemetry.temperature, 1, ".0f"),
            (telemetry.voltage, 1, ".1f"),
        )
        fresh = self._client.age(topics.TELEMETRY) < _FRESH
        for index, name in enumerate(telemetry.name):
            cells = [
                _number(values[index] * scale if fresh and values else math.nan, form)
                for values, scale, form in columns
            ]
            level = _worst(self._statuses(name))
            health = Text(level.name, style=_STYLES[level])
            table.add_row(name, *cells, _number(condition.get(name, math.nan), ".2f"), health)
        return table

    def _statuses(self, joint: str) -> list[Status | None]:
        return [self._client.statuses(node).get(joint) for node in ("hardware", "estimator")]


def _worst(statuses: Iterable[Status | None]) -> Level:
    return max(status.level if status else Level.STALE for status in statuses)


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
