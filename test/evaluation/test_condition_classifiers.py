import math

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.evaluation import condition, condition_classifiers
from neural_actuator_ros.evaluation.cases import Case
from neural_actuator_ros.evaluation.condition_classifiers import published_features

ARM = load_arm_type("omx")


def swinging(current, offset=0.0, rows=640):
    """One period of motion every 64 frames, with the given size of current [A]."""
    phase = np.tile(np.arange(rows)[:, None] * math.tau / 64, 5)
    position = offset + 0.2 * np.sin(phase)
    noise = np.random.default_rng(0).normal(0, 1e-3, phase.shape)
    channels = {"velocity": np.cos(phase), "current": current * np.cos(phase) + noise}
    return Trajectory(ARM, np.arange(rows) / 60, position, position + 0.01, **channels)


def accuracies(healthy, degraded):
    cases = [
        Case(str(flag), recording, "", "", "", 0, "", flag)
        for flag, recording in ((False, healthy), (True, degraded))
    ]
    right = {}
    for verdict in condition.classify(condition.folds_by_time(cases)[:1]):
        right.setdefault(verdict.method, []).extend((verdict.margin > 0) == verdict.case.degraded)
    return {method: np.mean(answers) for method, answers in right.items()}


def test_features_of_a_sine_wave():
    features = published_features(swinging(0.5))
    assert features.shape == (19, 20)
    expected = {0: 1 / math.pi, 1: 0.5, 3: 0.5 / 2**0.5, 4: 0, 5: -1.5, 10: 0.01, 14: 1, 16: 0}
    assert features[0, list(expected)] == pytest.approx(list(expected.values()), abs=0.005)
    assert features[0, 18] == pytest.approx(0.5, abs=0.01)
    assert published_features(swinging(0.5).positions_only()) is None


def test_the_control_sees_a_new_path_and_no_fault():
    pytest.importorskip("sklearn")
    fault = accuracies(swinging(0.2), swinging(0.3))
    assert fault["SVM"] == fault["random forest"] == 1
    assert fault["threshold"] > 0.9
    assert fault["control: pose only"] == 0.5
    new_path = accuracies(swinging(0.2), swinging(0.2, offset=0.3))
    assert (new_path["threshold"], new_path["control: pose only"]) == (0.5, 1)


def test_without_scikit_learn_the_threshold_remains(monkeypatch, caplog):
    monkeypatch.setattr(condition_classifiers, "find_spec", lambda name: None)
    assert list(accuracies(swinging(0.2), swinging(0.3))) == ["threshold"]
    assert "[classifiers]" in caplog.text


def test_halves_share_no_frame():
    for fold in condition.folds_by_time([Case("a", swinging(0.2), "", "", "", 0, "", False)]):
        times = [*fold.fitted[0].recording.time, *fold.scored[0].recording.time]
        assert len(set(times)) == len(times) == 640


def test_scores_agree_with_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    random = np.random.default_rng(0)
    degraded = random.random(200) < 0.4
    margin = (degraded + random.normal(-0.5, 1, 200)).round(1)
    scores = condition.condition_scores(margin, degraded)
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(degraded, margin))
    for name in ("accuracy", "precision", "recall"):
        assert scores[name] == pytest.approx(
            getattr(metrics, f"{name}_score")(degraded, margin > 0)
        )


def test_an_unassessed_frame_raises_no_alarm():
    scores = condition.condition_scores(np.array([np.nan, 1, -1, np.nan]), np.arange(4) < 2)
    assert [scores[name] for name in ("recall", "accuracy", "auc", "assessed")] == [
        0.5,
        0.75,
        1,
        0.5,
    ]
