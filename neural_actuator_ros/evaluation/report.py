"""An evaluation averaged into one document, which is also the JSON file."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np

from neural_actuator_ros import __version__
from neural_actuator_ros.evaluation.condition import Verdict, condition_scores
from neural_actuator_ros.evaluation.evaluate import Evaluation
from neural_actuator_ros.evaluation.methods import Run
from neural_actuator_ros.evaluation.metrics import Scores, mean_scores
from neural_actuator_ros.evaluation.phases import contact_frames

FORMAT_VERSION = 1
RESULTS = "results.json"

Answer = TypeVar("Answer", Run, Verdict)


def summarize(evaluation: Evaluation) -> dict[str, Any]:
    """docs/evaluation.md describes the document."""
    folds = evaluation.folds
    loaded = {c.group for fold in folds for c in fold.scored if contact_frames(c.recording).any()}
    return {
        "format_version": FORMAT_VERSION,
        "written_by": f"neural_actuator_ros {__version__}",
        "robot": evaluation.arm.name,
        "hold_out": evaluation.hold_out,
        "profile": evaluation.profile and str(evaluation.profile),
        "folds": [
            {"fitted": [c.name for c in fold.fitted], "scored": [c.name for c in fold.scored]}
            for fold in folds
        ],
        "methods": {
            method: _method(runs, loaded) for method, runs in by_method(evaluation.runs).items()
        },
        "condition_hold_out": evaluation.condition_hold_out or None,
        "condition": {
            method: {"seen": _seen(verdicts), "scores": _pooled(verdicts)}
            for method, verdicts in by_method(evaluation.verdicts).items()
        },
    }


def by_method(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    methods: dict[str, list[Answer]] = {}
    for answer in answers:
        methods.setdefault(answer.method, []).append(answer)
    return methods


def to_json(summary: dict[str, Any]) -> str:
    """msgspec writes NaN as null, since JSON has no NaN."""
    compact = msgspec.json.encode(summary, enc_hook=float).decode()
    return msgspec.json.format(compact, indent=1) + "\n"


def _method(runs: Sequence[Run], loaded: set[str]) -> dict[str, Any]:
    tasks = {
        group: mean_scores([run.scores for run in runs if run.case.group == group])
        for group in dict.fromkeys(run.case.group for run in runs)
    }
    return {
        "seen": _seen(runs),
        "scores": mean_scores(list(tasks.values())),
        "loaded": mean_scores([scores for group, scores in tasks.items() if group in loaded]),
        "tasks": tasks,
        "recordings": {run.case.name: {"seen": run.seen, "scores": run.scores} for run in runs},
    }


def _pooled(verdicts: Sequence[Verdict]) -> Scores:
    degraded = [np.full(len(verdict.margin), verdict.case.degraded) for verdict in verdicts]
    return condition_scores(np.concatenate([v.margin for v in verdicts]), np.concatenate(degraded))


def _seen(answers: Sequence[Answer]) -> str:
    seen = [answer.seen for answer in answers]
    if any(seen):
        return "yes" if all(seen) else f"{seen.count(True)} of {len(seen)}"
    return "unknown" if None in seen else "no"
