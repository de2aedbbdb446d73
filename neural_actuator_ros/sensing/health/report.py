"""The health monitor run over a whole recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.status import Code, Finding, Status
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.estimator import estimator_for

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

    @property
    def assessed(self) -> Mask:
        """Which joints had a condition at any time."""
        return np.isfinite(self.lowest)


def report_health(
    parts: Iterable[Trajectory], profile: str | Path | Profile | None = None
) -> HealthReport:
    """Run a fresh monitor over the consecutive parts of one recording."""
    parts = iter(parts)
    first = next(parts)
    estimator = estimator_for(first, profile, "physics")
    arm, monitor = first.arm, estimator.health
    rows = []
    found: list[dict[Code, Finding]] = [{} for _ in arm.joints]

    def look(time: float) -> None:
        readings = (monitor.condition, monitor.friction, monitor.warnings.temperature)
        rows.append((time, *map(np.copy, readings)))
        for joint, seen in enumerate(found):
            for finding in monitor.findings(joint):
                seen[finding.code] = finding

    usable, elapsed, due = False, 0.0, 0.0
    last = first.time[0]
    for frame in (frame for part in chain([first], parts) for frame in part.frames()):
        usable |= estimator.step(frame).valid
        elapsed, last = elapsed + max(frame.time - last, 0.0), frame.time
        if elapsed >= due:
            due = elapsed + _PERIOD
            look(elapsed)
    estimator.prepare()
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
