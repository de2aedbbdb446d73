"""The health monitor run over a whole recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.status import Code, Finding, Status
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.health.monitor import HealthMonitor
from neural_actuator_ros.sensing.health.playback import play

_PERIOD = 0.5  # s between looks at the monitor


@dataclass(frozen=True, eq=False)
class HealthReport:
    """One recording's health. The arrays have one row a look and one column a joint.

    Attributes:
        time: Since the first frame [s], of shape (rows,).
        friction: Beyond the profile's baseline [N·m].
        temperature: Free of glitches [°C].
        findings: For each joint, everything that was wrong at any time, as last worded.
        profile: Whether the profile fitted, at the end.
    """

    arm: ArmType
    source: str
    time: Array
    condition: Array
    friction: Array
    temperature: Array
    findings: list[list[Finding]]
    profile: Status

    @property
    def lowest(self) -> Array:
        """Each joint's lowest condition, or NaN if it was never assessed."""
        return np.fmin.reduce(self.condition)


def report_health(
    parts: Iterable[Trajectory], profile: str | Path | Profile | None = None
) -> HealthReport:
    """Run a fresh monitor over the consecutive parts of one recording."""
    parts = iter(parts)
    first = next(parts)
    arm, profile = first.arm, load_profile(first.arm, profile)
    monitor = HealthMonitor(arm, profile)
    rows = []
    found: list[dict[Code, Finding]] = [{} for _ in arm.joints]

    def look(time: float) -> None:
        rows.append((time, monitor.condition, monitor.wear.friction, monitor.warnings.temperature))
        for joint, seen in enumerate(found):
            for finding in monitor.findings(joint):
                seen[finding.code] = finding

    usable, elapsed, due = False, 0.0, 0.0
    last = first.time[0]
    for frame, mechanics, broken in play(chain([first], parts), profile):
        monitor.watch(frame)
        if broken:
            monitor.interrupt()
        if mechanics:
            usable = True
            monitor.update(frame, mechanics)
        elapsed, last = elapsed + max(frame.time - last, 0.0), frame.time
        if elapsed >= due:
            due = elapsed + _PERIOD
            look(elapsed)
    monitor.interrupt()
    monitor.warnings.flush()
    look(elapsed)
    if not usable and np.isnan(monitor.warnings.temperature).all():
        raise InputError(
            f"{first.source} has no frame with torque on and a goal or load for every joint. "
            "Record the arm while it is commanded."
        )
    time, condition, friction, temperature = map(np.array, zip(*rows, strict=True))
    findings, status = [list(seen.values()) for seen in found], monitor.profile_status()
    return HealthReport(arm, first.source, time, condition, friction, temperature, findings, status)
