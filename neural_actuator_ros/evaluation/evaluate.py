"""From recordings and models to every method's answers on data held out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.evaluation import condition
from neural_actuator_ros.evaluation.cases import Case
from neural_actuator_ros.evaluation.condition_classifiers import JOINT
from neural_actuator_ros.evaluation.folds import Fold, default_hold_out, make_folds, refit_profile
from neural_actuator_ros.evaluation.force_baselines import read_signals
from neural_actuator_ros.evaluation.methods import Model, Run, run_baselines
from neural_actuator_ros.sensing.networks.model_folder import shipped_model_names

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Evaluation:
    """Answers, not yet averaged.

    Attributes:
        profile: The file that was given, if any; otherwise each fold refitted its own.
        condition_hold_out: `time` where whole recordings could not be held out.
    """

    arm: ArmType
    hold_out: str
    profile: Path | None
    folds: list[Fold]
    runs: list[Run] = field(default_factory=list)
    verdicts: list[condition.Verdict] = field(default_factory=list)
    condition_hold_out: str = ""


def evaluate(
    cases: Sequence[Case],
    models: Sequence[str] = (),
    profile: Path | None = None,
    hold_out: str | None = None,
) -> Evaluation:
    """Run the baselines and `models`, which are the shipped ones unless any are named."""
    arm = cases[0].recording.arm
    names = ["momentum-observer", "physics", *(models or shipped_model_names(arm))]
    loaded = [Model(name, arm) for name in dict.fromkeys(names)]
    given = load_profile(arm, profile) if profile else None
    hold_out = hold_out or default_hold_out(cases)
    result = Evaluation(arm, hold_out, profile, make_folds(cases, hold_out))
    if not all(fold.healthy for fold in result.folds):
        logger.warning("With no other healthy recording to fit on, some baselines are left out.")

    signals = {case: read_signals(case.recording) for case in cases}
    profiles = []
    for number, fold in enumerate(result.folds, 1):
        logger.info(
            "Fold %d of %d: %d recording(s) to fit on, %d to score.",
            *(number, len(result.folds), len(fold.healthy), len(fold.scored)),
        )
        profiles.append(fitted := given or refit_profile(fold))
        scored = {case: signals[case] for case in fold.scored}
        result.runs += run_baselines(scored, [signals[case] for case in fold.healthy])
        for case in fold.scored:
            for model in loaded:
                result.runs += model.run(case, fitted)
    order = {case: place for place, case in enumerate(cases)}
    result.runs.sort(key=lambda run: order[run.case])
    if condition.has_both_conditions([run.case for run in result.runs]):
        _add_condition(result, cases, profiles, given)
    return result


def _add_condition(
    result: Evaluation, cases: Sequence[Case], profiles: list[Profile], given: Profile | None
) -> None:
    folds, result.condition_hold_out = result.folds, result.hold_out
    if not all(condition.has_both_conditions(fold.fitted) for fold in folds):
        logger.info("Too few recordings of each condition to hold out whole: halving them.")
        folds, result.condition_hold_out = condition.folds_by_time(cases), "time"
        profiles = [given or refit_profile(fold) for fold in folds]
    result.verdicts += condition.classify(folds)
    whole = {case.name: case for case in cases}
    for fold, profile in zip(folds, profiles, strict=True):
        for case in fold.scored:
            result.verdicts.append(condition.monitor(case, whole[case.name], profile))
    for run in result.runs:
        if run.condition is not None:
            margin = 0.5 - run.condition[:-1, JOINT]
            result.verdicts.append(condition.Verdict(run.method, run.case, run.seen, margin))
