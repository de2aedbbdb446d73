"""Every condition method on NAD's healthy and restricted OpenManipulator-X, held out by time.

    python benchmarks/condition_classifiers.py NAD/motor_condition

It adds to `evaluate` what that cannot refit: the network's condition head, trained on one half of
each recording and rolled out over the other, with and without temperature and voltage.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from neural_actuator_ros.evaluation.cases import load_cases
from neural_actuator_ros.evaluation.condition import Verdict, folds_by_time
from neural_actuator_ros.evaluation.condition_classifiers import JOINT
from neural_actuator_ros.evaluation.evaluate import evaluate
from neural_actuator_ros.evaluation.report import by_method, summarize
from neural_actuator_ros.evaluation.tables import condition_table
from neural_actuator_ros.learning.jobs import NeuralActuatorJob
from neural_actuator_ros.learning.neural_actuator.training import train
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.network_rollout import roll_out

# The published losses, for seconds on a CPU.
RECIPE = """
format_version: 1
averaging: 0.9
stages:
  - {updates: 100, learning_rate: 0.002, warmup: 10, rollouts: 16, frames: 4, windows: 32,
     force_weight: 0, gate_weight: 0, condition_weight: 100}
"""


def without_ambient(recording):
    """Constant readings, which say nothing of the day."""
    ones = np.ones_like(recording.position)
    return replace(recording, temperature=30 * ones, voltage=12 * ones, columns={})


def network_verdicts(method, fold, prepare):
    with tempfile.TemporaryDirectory() as scratch:
        data, model, recipe = (Path(scratch, name) for name in ("data", "model", "recipe.yaml"))
        recipe.write_text(RECIPE)
        for case in fold.fitted:
            write_nad(prepare(case.recording), data / case.name)
        train(NeuralActuatorJob((data,), model, recipe=str(recipe)))
        for case in fold.scored:
            condition = roll_out(read_model_folder(model), prepare(case.recording)).condition
            yield Verdict(method, case, False, 0.5 - condition[:-1, JOINT])


def main(data: tyro.conf.Positional[tuple[Path, ...]]):
    cases = load_cases(data)
    evaluation = evaluate(cases, ["physics"])
    for fold in folds_by_time(cases):
        evaluation.verdicts += network_verdicts("network", fold, lambda recording: recording)
        blind = "network, no temperature or voltage"
        evaluation.verdicts += network_verdicts(blind, fold, without_ambient)
    methods = summarize(evaluation)["condition"]
    print(condition_table(methods), f"\n\nHeld out by {evaluation.condition_hold_out}.")
    for method, verdicts in by_method(evaluation.verdicts).items():
        scores = methods[method]["scores"]
        assessed = [
            np.isfinite(np.hstack([v.margin for v in verdicts if v.case.degraded == kind])).mean()
            for kind in (False, True)
        ]
        print(
            f"{method}: {scores['samples']} samples, {scores['degraded_share']:.0%} degraded; "
            f"assessed {assessed[0]:.0%} of the healthy and {assessed[1]:.0%} of the degraded"
        )


if __name__ == "__main__":
    tyro.cli(main)
