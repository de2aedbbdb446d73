"""What to tell the owner about a worn motor, or about a profile that does not fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from neural_actuator_ros.arm.status import Code, Finding, Level

_IDENTIFY = "Run `neural-actuator identify --port PORT`."


@dataclass(frozen=True)
class Diagnosis:
    """The likeliest fault of one joint.

    Attributes:
        kind: friction, weakness, stiffness, slip or backlash.
        size: In N·m, a share of added effort, N·m/rad, rad and rad.
    """

    kind: str
    size: float


def fault_advice(joint: str, diagnosis: Diagnosis, effort: float, has_baseline: bool) -> str:
    """Describe a fault in a joint that should need `effort` [N·m] to move."""
    size = diagnosis.size
    if diagnosis.kind == "friction":
        since = "at its baseline" if has_baseline else "earlier in this run"
        return (
            f"{joint} needs {_percent(size / effort)} more effort than {since}: "
            "check for a cable or a tight screw."
        )
    if diagnosis.kind == "weakness":
        return (
            f"{joint} needs {_percent(size)} more effort than at its baseline, the "
            "more the harder it works: if nothing rubs, the motor is weak. Let it cool, and "
            "replace it if this stays."
        )
    if diagnosis.kind == "stiffness":
        return (
            f"{joint} is pulled back as by a spring of {size:.1f} N·m/rad: "
            "check for a taut or snagged cable."
        )
    if diagnosis.kind == "slip":
        return (
            f"{joint} bears the arm's weight as if turned by {math.degrees(size):.0f}°: "
            "check that its horn has not slipped, then calibrate again."
        )
    return (
        f"{joint} loses at least {math.degrees(size):.1f}° more than at its baseline whenever it "
        "turns round: check its gears for wear."
    )


def profile_findings(identified: bool, off: Sequence[str], freer: bool) -> list[Finding]:
    """Judge a profile from which the joints `off` depart, perhaps by running `freer`."""
    joints = ", ".join(off)
    if not identified and off:
        text = f"Uncalibrated: the default profile does not fit this arm at {joints}."
        return [
            Finding(
                Level.WARN,
                Code.PROFILE_MISFIT,
                f"{text} Forces will be wrong. If nothing rubs there: {_IDENTIFY}",
            )
        ]
    if not identified:
        return [
            Finding(
                Level.WARN,
                Code.DEFAULT_PROFILE,
                f"Uncalibrated: this is the arm type's default profile. {_IDENTIFY}",
            )
        ]
    # One stiff joint is a fault. Several, or one that has got better, point to the profile.
    if len(off) > 1 or freer:
        text = f"The profile does not fit this arm at {joints}. Is it another arm's?"
        return [
            Finding(Level.WARN, Code.PROFILE_MISFIT, f"{text} If the joints are sound: {_IDENTIFY}")
        ]
    return []


def _percent(share: float) -> str:
    return f"{5 * round(20 * share):.0f}%"
