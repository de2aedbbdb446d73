"""An evaluation's summary as Markdown tables, which also read well in a terminal."""

import math
from collections.abc import Mapping
from typing import Any

from neural_actuator_ros.evaluation.metrics import Scores
from neural_actuator_ros.markdown import plain

_STRICTER = {
    "vertical": "vertical_mae",
    "airborne": "airborne_mae",
    "airborne z": "airborne_vertical_mae",
    "false force": "false_force",
    "contact F1": "contact_f1",
    "90% cover": "contact_coverage",
}
_CONDITION = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "AUC": "auc",
    "assessed": "assessed",
}
_HELD_OUT = {
    "split": "Fitted on the other recordings, and scored on those in `test` folders.",
    "file": "Each recording is held out of the fits that it scores.",
    "task": "Each task is held out of the fits that it scores.",
    "payload": "Each payload is held out of the fits that it scores.",
    "time": "Held out by time: fitted on one half of each recording, and scored on the other.\n"
    "A method can then score by recognising the recording: compare it with the controls.",
}

Rows = Mapping[str, tuple[str, Scores]]


def format_tables(summary: Mapping[str, Any]) -> str:
    methods = summary["methods"]
    rows = {name: (method["seen"], _flat(method)) for name, method in methods.items()}
    names = list(dict.fromkeys(name for _, scores in rows.values() for name in scores))
    windows = [name.removeprefix("force_mae") for name in names if name.startswith("force_mae@")]
    force = {"all tasks": "force_mae", "loaded": "loaded/force_mae"}
    force |= {window: f"force_mae{window}" for window in windows}
    pose = {"worst": "worst_joint_mae", "loaded": "loaded/worst_joint_mae"}
    for name in names:
        if name.startswith(("joint_mae/", "finger_mae/")) and "@" not in name:
            pose[plain(name.partition("/")[2]) + " [mm]" * name.startswith("finger")] = name
    stricter = dict(_STRICTER)
    if any(scores.get("answered", 1.0) < 1 for _, scores in rows.values()):
        stricter["answered"] = "answered"
    count = sum(len(fold["scored"]) for fold in summary["folds"])
    profile = summary["profile"]
    parts = [
        f"# {count} recording(s) of the {plain(summary['robot'])}",
        f"{_HELD_OUT[summary['hold_out']]} "
        + (f"The profile is {plain(profile)}." if profile else "The profile is one of those fits.")
        + "\n`seen` says whether a method was fitted on the recordings that it is scored on.",
        _table("Force error by the published protocol [N]", rows, force),
        _table("Stricter figures; forces in N", rows, stricter),
        _table("Pose error over a whole recording [degrees]", rows, pose),
    ]
    if summary["condition"]:
        parts += [condition_table(summary["condition"]), _HELD_OUT[summary["condition_hold_out"]]]
    return "\n\n".join(part for part in parts if part) + "\n"


def condition_table(methods: Mapping[str, Any]) -> str:
    rows = {name: (method["seen"], method["scores"]) for name, method in methods.items()}
    return _table("Condition of the third joint", rows, _CONDITION)


def _flat(method: Mapping[str, Any]) -> Scores:
    return method["scores"] | {f"loaded/{name}": value for name, value in method["loaded"].items()}


def _table(title: str, rows: Rows, columns: Mapping[str, str]) -> str:
    """Leave out the rows and columns that would be empty."""

    def known(scores: Scores, name: str) -> bool:
        return not math.isnan(scores.get(name, math.nan))

    columns = {head: n for head, n in columns.items() if any(known(s, n) for _, s in rows.values())}
    cells = [["method", "seen", *columns]]
    for method, (seen, scores) in rows.items():
        values = [
            f"{scores[name]:.3f}" if known(scores, name) else "-" for name in columns.values()
        ]
        if set(values) - {"-"}:
            cells.append([plain(method), seen, *values])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = [" | ".join(map(str.ljust, row, widths)) for row in cells]
    return "\n".join([f"## {title}\n", *(f"| {line} |" for line in lines)]) if columns else ""
