"""What `health` prints."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from neural_actuator_ros.arm.history import Measures
from neural_actuator_ros.arm.status import Code
from neural_actuator_ros.check_up.verdict import Change, JointVerdict, Trend, Verdict
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.views.health_json import NOT_ASSESSED, joint_status

if TYPE_CHECKING:
    from neural_actuator_ros.sensing.health.report import HealthReport

_NAMES = {"friction": "more friction", "strength": "less strength", "play": "more play"}
_NAMES["bump"] = "a bump"
_ADVICE = {
    "friction": "Look for a rubbing cable, a tight screw or dirt.",
    "strength": "The motor may be worn, or have been overheated.",
    "play": "The gears are wearing.",
    "bump": "A tooth may be worn, or a cable may catch there.",
}
_LISTED = 10  # check-ups


def local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def summary(joints: Mapping[str, JointVerdict]) -> str:
    """Return the verdict on an arm in a line."""
    if not any(joint.baseline for joint in joints.values()):
        return NOT_ASSESSED
    flagged = [
        f"{name} has {' and '.join(_NAMES[kind] for kind in joint.flagged)}"
        for name, joint in joints.items()
        if joint.flagged
    ]
    parts = [f"flagged: {', '.join(flagged)}" if flagged else "ok"]
    if unknown := [name for name, joint in joints.items() if not joint.baseline]:
        parts.append(f"{', '.join(unknown)} {NOT_ASSESSED}")
    return "; ".join(parts)


def trend_lines(name: str, trend: Trend, *, latest: bool) -> list[str]:
    """Return an arm's history by date, and with `latest` all that its last check-up measured."""
    rows = [
        (r.time, ["", "", "", "", "replaced " + ", ".join(r.joints)]) for r in trend.replacements
    ]
    rows += [(verdict.check_up.time, _history_row(verdict)) for verdict in trend.verdicts]
    table = [[local(time), *row] for time, row in sorted(rows)]
    head = ["date", "°C", "friction", "strength", "play", "verdict"]
    lines = [f"{name}, with the worst joint's change since its baseline:"]
    lines += _table([head, *table[-_LISTED:]], left=(0, 5))
    if len(table) > _LISTED:
        lines.append(f"   --plot and --json also show the {len(table) - _LISTED} earlier entries.")
    if latest and trend.verdicts:
        lines += ["", *_check_up_lines(trend.verdicts[-1], trend.present)]
    return lines


def arms_table(trends: Mapping[str, Trend | InputError]) -> list[str]:
    rows = [["arm", "type", "check-ups", "last", "verdict"]]
    for name, trend in trends.items():
        if isinstance(trend, InputError):
            rows.append([name, "", "", "", f"{NOT_ASSESSED}: its history is damaged"])
        elif trend.verdicts:
            last, number = trend.verdicts[-1].check_up, str(len(trend.verdicts))
            rows.append([name, last.robot, number, local(last.time), summary(trend.present)])
        else:
            rows.append([name, "", "0", "", NOT_ASSESSED])
    return ["All arms:", *_table(rows, left=range(5))]


def recording_lines(report: "HealthReport") -> list[str]:
    rows = [["motor", "lowest condition", "added friction [N·m]", "hottest [°C]"]]
    hottest = np.fmax.reduce(report.temperature)
    for index, name in enumerate(report.arm.joint_names):
        judged = [f"{report.lowest[index]:.2f}", _number(report.friction[-1, index], "+.2f")]
        cells = judged if report.assessed[index] else [NOT_ASSESSED, "-"]
        rows.append([name, *cells, _number(hottest[index], ".0f")])
    lines = _table(rows, left=(0,))
    for name, findings in zip(report.arm.joint_names, report.findings, strict=True):
        for level, code, text in findings:
            lines.append(f"   {level.name}: {text if code is Code.WORN else f'{name}: {text}'}")
    return lines


def recordings_summary(reports: Sequence["HealthReport"]) -> str:
    judged = [report for report in reports if report.assessed.any() or any(report.findings)]
    flagged = sum(any(report.findings) for report in judged)
    parts = [f"A motor is flagged in {flagged} of {len(judged)} recording(s)."] * bool(judged)
    if unjudged := len(reports) - len(judged):
        parts.append(
            f"No motor was assessed in {f'the other {unjudged}' if judged else 'any recording'}."
        )
    if not all(report.assessed[report.arm.arm_joints].all() for report in reports):
        parts.append(
            "A motor is assessed only if it has a baseline from `neural-actuator identify`, and "
            "moves both ways for some seconds."
        )
    return " ".join(parts)


def _history_row(verdict: Verdict) -> list[str]:
    warmth = f"{np.mean([joint.temperature for joint in verdict.check_up.joints.values()]):.0f}"
    if not (changes := [joint.changes for joint in verdict.joints.values() if joint.baseline]):
        return [warmth, "", "", "", f"baseline; {NOT_ASSESSED}"]
    worst = (
        _change(kind, max((one[kind] for one in changes), key=lambda c: c.value / c.limit).value)
        for kind in ("friction", "strength", "play")
    )
    return [warmth, *worst, summary(verdict.joints)]


def _check_up_lines(verdict: Verdict, present: Mapping[str, JointVerdict]) -> list[str]:
    check_up = verdict.check_up
    units = ["friction [N·m]", "strength [N·m]", "play [°]", "bump [N·m]", "spring [°/N·m]", "°C"]
    rows, notes = [["motor", "verdict", *units]], []
    for name, measures in check_up.joints.items():
        joint = present[name]
        values = {"friction": f"{measures.friction:.3f}", "strength": f"{measures.strength:.1f}"}
        values |= {"play": f"{math.degrees(measures.play):.2f}", "bump": f"{measures.bump:.2f}"}
        for kind, change in joint.changes.items():
            values[kind] += f" ({_change(kind, change.value)})"
        spring = _number(math.degrees(measures.spring or math.nan), ".2f")
        rows.append(
            [name, joint_status(joint), *values.values(), spring, f"{measures.temperature:.0f}"]
        )
        notes += [_note(name, kind, joint.changes[kind], measures) for kind in joint.flagged]
    lines = [f"The check-up of {local(check_up.time)}, on {check_up.voltage:.1f} V:"]
    lines += _table(rows, left=(0, 1))
    if not any(joint.baseline for joint in present.values()):
        return [*lines, "Nothing is assessed yet: that needs a baseline, and a later check-up."]
    lines.append("In brackets is the change since the baseline, after allowing for temperature.")
    return lines + (notes or ["No motor is flagged."])


def _note(name: str, kind: str, change: Change, measures: Measures) -> str:
    place = f" at {math.degrees(measures.bump_angle):.0f}°" if kind == "bump" else ""
    sizes = f"{_change(kind, change.value)}, where the limit is {_change(kind, change.limit)}"
    return f"WARN: {name} has {_NAMES[kind]}{place}: {sizes}. {_ADVICE[kind]}"


def _change(kind: str, value: float) -> str:
    # Adding 0.0 takes the sign off a zero.
    if kind == "play":
        return f"{round(math.degrees(value), 2) + 0.0:+.2f}°"
    return f"{round(value, 2) + 0.0:{'+.2f' if kind == 'bump' else '+.0%'}}"


def _number(value: float, style: str) -> str:
    return "-" if math.isnan(value) else format(value, style)


def _table(rows: Sequence[Sequence[str]], left: Sequence[int]) -> list[str]:
    """Align the columns `left` to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = [f"{'<' if index in left else '>'}{width}" for index, width in enumerate(widths)]
    return [("   " + "  ".join(map(format, row, styles))).rstrip() for row in rows]
