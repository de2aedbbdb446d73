"""Telling degraded recordings from healthy ones, by every method, on data held out."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.evaluation.cases import Case
from neural_actuator_ros.evaluation.condition_classifiers import (
    JOINT,
    WINDOW,
    available_classifiers,
)
from neural_actuator_ros.evaluation.folds import Fold, has_seen
from neural_actuator_ros.evaluation.metrics import Scores
from neural_actuator_ros.sensing.estimator import estimate_trajectory

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Verdict:
    """One method's margins for the frames or windows of a recording: positive is degraded."""

    method: str
    case: Case
    seen: bool | None
    margin: Array


def has_both_conditions(cases: Sequence[Case]) -> bool:
    return len({case.degraded for case in cases}) == 2


def folds_by_time(cases: Sequence[Case]) -> list[Fold]:
    """Fit on one half of every recording and score the other, both ways round."""
    first = [replace(c, recording=c.recording[: len(c.recording) // 2]) for c in cases]
    second = [replace(c, recording=c.recording[len(c.recording) // 2 :]) for c in cases]
    return [Fold(second, first), Fold(first, second)]


def classify(folds: Sequence[Fold]) -> Iterator[Verdict]:
    """Yield the published baselines and the controls."""
    classifiers = available_classifiers()
    if len(classifiers) == 1:
        logger.warning(
            "Leaving out the SVM, the forest and the controls, which need scikit-learn. "
            "Install the extra with `pip install 'neural_actuator_ros[classifiers]'`."
        )
    for name, (read, classifier) in classifiers.items():
        for fold in folds:
            cases = [case for case in (*fold.fitted, *fold.scored) if len(case.recording) >= WINDOW]
            features = {case: rows for case in cases if (rows := read(case.recording)) is not None}
            fitted = [case for case in fold.fitted if case in features]
            scored = [case for case in fold.scored if case in features]
            if not (scored and has_both_conditions(fitted)):
                continue
            degraded = np.concatenate([np.full(len(features[c]), c.degraded) for c in fitted])
            training, judged = (np.vstack([features[c] for c in part]) for part in (fitted, scored))
            ends = np.cumsum([len(features[case]) for case in scored])[:-1]
            margins = np.split(classifier(training, degraded, judged), ends)
            for case, margin in zip(scored, margins, strict=True):
                yield Verdict(name, case, False, margin)


def monitor(case: Case, whole: Case, profile: Profile) -> Verdict:
    """Return the estimator's own score. It runs from the start of the `whole` recording."""
    condition = estimate_trajectory(whole.recording, profile, "physics").condition[:, JOINT]
    rows = np.isin(whole.recording.time, case.recording.time)
    seen = has_seen(profile.trained_on or None, case)
    return Verdict("condition monitor", case, seen, 0.5 - condition[rows])


def condition_scores(margin: Array, degraded: Mask) -> Scores:
    """Degraded is the positive class. A NaN raises no alarm, and is left out of the AUC."""
    alarm, assessed = margin > 0, np.isfinite(margin)
    hits = float((alarm & degraded).sum())
    return {
        "accuracy": float((alarm == degraded).mean()),
        "precision": hits / alarm.sum() if alarm.any() else math.nan,
        "recall": hits / degraded.sum() if degraded.any() else math.nan,
        "auc": _area_under_curve(margin[assessed & degraded], margin[assessed & ~degraded]),
        "assessed": float(assessed.mean()),
        "degraded_share": float(degraded.mean()),
        "samples": len(margin),
    }


def _area_under_curve(positives: Array, negatives: Array) -> float:
    """Return the chance that a positive outranks a negative, with ties as half."""
    if not (len(positives) and len(negatives)):
        return math.nan
    negatives = np.sort(negatives)
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(below.mean() / (2 * len(negatives)))
