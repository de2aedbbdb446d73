"""What the driver says of its pace and of its commands."""

import math
from collections import deque

from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.hardware.commands import Source

_BREAK = 1.0  # s without telemetry that tell of a pulled cable, and not of a slow bus
_SLOW_SHARE = 0.8
_REFUSAL_MEMORY = 5.0  # s

HALTED = Finding(
    Level.ERROR,
    Code.HALTED,
    "The arm holds, because servos lost power or restarted. "
    "When it is safe to move, enable it: press e in `up`, or call Arm.enable() or set_torque.",
)
NO_ESTIMATE = Finding(
    Level.ERROR,
    Code.NO_ESTIMATE,
    "Holding, because force_limit is set and the force estimate is stale. "
    "Start the estimator, or see its diagnostics.",
)
STOPPED = Finding(Level.WARN, Code.STOPPED, "Stopped. Clear the stop to move again.")
NO_TELEMETRY = Finding(Level.STALE, Code.NO_TELEMETRY, "No telemetry.")
LIMP = Finding(
    Level.WARN,
    Code.NO_TORQUE,
    "Torque is off. Switch it on: press e in `up`, or call Arm.enable() or set_torque.",
)
UNGUARDED = LIMP._replace(
    text="Servos are still powered, with no stall protection. Call set_torque."
)


def dropped_out(joints: list[str]) -> Finding:
    text = f"No torque in {', '.join(joints)}. Mend its fault, then use set_torque."
    return Finding(Level.ERROR, Code.NO_TORQUE, text)


class Pace:
    """The rate at which telemetry has come for the last two seconds, against the `wanted` [Hz]."""

    def __init__(self, wanted: float) -> None:
        self._wanted = wanted
        self._times: deque[float] = deque(maxlen=round(2 * wanted))

    def note(self, time: float) -> None:
        if self._times and time - self._times[-1] > _BREAK:
            self._times.clear()
        self._times.append(time)

    def status(self, *, is_serial: bool) -> Status:
        times, wanted = self._times, self._wanted
        if len(times) < 2 or times[-1] <= times[0]:
            return Status.of("bus", [], {})
        rate = (len(times) - 1) / (times[-1] - times[0])
        slow = is_serial and len(times) == times.maxlen and rate < _SLOW_SHARE * wanted
        text = (
            f"Only {rate:.0f} of {wanted:g} Hz. Close busy programs or lower the rate; "
            "with the driver ended, `neural-actuator doctor` times the bus."
        )
        findings = [Finding(Level.WARN, Code.SLOW_BUS, text)] * slow
        return Status.of("bus", findings, {"rate [Hz]": f"{rate:.1f}"})


class Refusals:
    """Counts refused commands, and tells of the last one for a while."""

    def __init__(self) -> None:
        self.count, self._time, self._text = 0, -math.inf, ""

    def note(self, time: float, source: Source, sender: str, cause: str) -> None:
        origin = f"{source.value} ({sender})" if sender else source.value
        self.count, self._time = self.count + 1, time
        self._text = f"Refused a command from the {origin}. {cause}"

    def findings(self, time: float) -> list[Finding]:
        recent = time - self._time < _REFUSAL_MEMORY
        return [Finding(Level.WARN, Code.REFUSED, self._text)] * recent


def merged(statuses: list[Status], others: list[Status], *, stale: bool) -> list[Status]:
    """Add to each status what the `others` say under its name."""
    by_name, result = {other.name: other for other in others}, []
    for status in statuses:
        other = by_name.get(status.name) or Status.of(status.name, [], {})
        findings = [*status.findings, *other.findings] + [NO_TELEMETRY] * stale
        result.append(Status.of(status.name, findings, {**status.values, **other.values}))
    return result
