"""What `health --json` prints. Its keys are a promise to users' scripts."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from neural_actuator_ros.check_up.verdict import JointVerdict, Trend
from neural_actuator_ros.errors import InputError

if TYPE_CHECKING:
    from neural_actuator_ros.recordings.dates import Date
    from neural_actuator_ros.sensing.health.report import HealthReport

OK, FLAGGED, NOT_ASSESSED = "ok", "flagged", "not assessed"


def worst_status(statuses: Iterable[str]) -> str:
    found = set(statuses)
    return FLAGGED if FLAGGED in found else OK if found == {OK} else NOT_ASSESSED


def joint_status(joint: JointVerdict) -> str:
    return FLAGGED if joint.flagged else OK if joint.baseline else NOT_ASSESSED


def arm_document(name: str, trend: Trend | InputError) -> dict[str, Any]:
    if isinstance(trend, InputError):
        return {"name": name, "status": NOT_ASSESSED, "error": str(trend)}
    check_ups = []
    for verdict in trend.verdicts:
        entry = msgspec.to_builtins(verdict.check_up)
        for joint, judged in verdict.joints.items():
            entry["joints"][joint] |= _joint(judged)
        check_ups.append(
            entry | {"status": worst_status(map(joint_status, verdict.joints.values()))}
        )
    return {
        "name": name,
        "status": worst_status(map(joint_status, trend.present.values())),
        "joints": {joint: _joint(judged) for joint, judged in trend.present.items()},
        "check_ups": check_ups,
        "replacements": trend.replacements,
    }


def recording_document(path: Path, date: "Date", report: "HealthReport") -> dict[str, Any]:
    joints, hottest = {}, np.fmax.reduce(report.temperature)
    for index, name in enumerate(report.arm.joint_names):
        findings, assessed = report.findings[index], report.assessed[index]
        joints[name] = {
            "status": FLAGGED if findings else OK if assessed else NOT_ASSESSED,
            "lowest_condition": float(report.lowest[index]),
            "added_friction": float(report.friction[-1, index]) if assessed else None,
            "hottest": float(hottest[index]),
            "findings": [
                {"level": f.level.name, "code": f.code.name, "text": f.text} for f in findings
            ],
        }
    # A jaw is judged only while it opens, which many recordings never show.
    statuses = [str(joint["status"]) for joint in joints.values()]
    status = FLAGGED if FLAGGED in statuses else worst_status(statuses[report.arm.arm_joints])
    dated = {"time": date.time, "time_is_recorded": date.recorded}
    return {"path": str(path), **dated, "status": status, "joints": joints}


def _joint(joint: JointVerdict) -> dict[str, Any]:
    return {
        "status": joint_status(joint),
        "flagged": joint.flagged,
        "baseline": joint.baseline,
        "changes": {kind: change._asdict() for kind, change in joint.changes.items()},
    }
