"""The published condition baselines. Each gives a margin a window, positive for degraded."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.evaluation.condition_features import (
    ambient_features,
    pose_features,
    published_features,
)

Features = Callable[[Trajectory], Array | None]
Classifier = Callable[[Array, Mask, Array], Array]
"""Takes training features, which of them are degraded, and the features to judge."""


def threshold(training: Array, degraded: Mask, features: Array) -> Array:
    """Compare the mean current with the most accurate of 100 thresholds."""
    current = training[:, 0]
    levels = np.linspace(current.min(), current.max(), 100)
    accuracy = ((current > levels[:, None]) == degraded).mean(axis=1)
    return features[:, 0] - levels[accuracy.argmax()]


def support_vectors(training: Array, degraded: Mask, features: Array) -> Array:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    machine = make_pipeline(StandardScaler(), SVC(C=1.0, kernel="rbf", gamma="scale"))
    return machine.fit(training, degraded).decision_function(features)


def forest(training: Array, degraded: Mask, features: Array) -> Array:
    from sklearn.ensemble import RandomForestClassifier

    trees = RandomForestClassifier(n_estimators=200, max_depth=15, random_state=0)
    return trees.fit(training, degraded).predict_proba(features)[:, 1] - 0.5


def available_classifiers() -> dict[str, tuple[Features, Classifier]]:
    """Return each method's features and classifier. All but one need scikit-learn."""
    methods: dict[str, tuple[Features, Classifier]] = {"threshold": (published_features, threshold)}
    if find_spec("sklearn"):
        methods["SVM"] = published_features, support_vectors
        methods["random forest"] = published_features, forest
        methods["control: pose only"] = pose_features, forest
        methods["control: temperature and voltage only"] = ambient_features, forest
    return methods
