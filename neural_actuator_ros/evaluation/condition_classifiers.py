"""The published condition baselines and their controls. Margins are positive for degraded."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory

JOINT = 2
"""The joint that NAD's degraded recordings restrict."""
WINDOW, _HOP = 64, 32
_MOVING = 0.05  # rad/s
_FEWEST_MOVING = 10
_TINY = 1e-12

Features = Callable[[Trajectory], Array | None]
Classifier = Callable[[Array, Mask, Array], Array]
"""Takes training features, which of them are degraded, and the features to judge."""


def measured_effort(recording: Trajectory) -> tuple[str, Array] | None:
    """Return the name and values of the most direct signed measure of effort that it has."""
    current = recording.current if recording.arm.servo.signed_current else None
    choices = {
        "torque [N·m]": recording.effort,
        "current [A]": current,
        "load [duty]": recording.duty,
    }
    known = ((name, v) for name, v in choices.items() if v is not None and np.isfinite(v).all())
    return next(known, None)


def published_features(recording: Trajectory) -> Array | None:
    """Return twenty numbers a window, the mean size of the current first."""
    effort = measured_effort(recording)
    if effort is None or recording.goal is None or recording.velocity is None:
        return None
    current, speed, error = (
        _windows(values[:, JOINT])
        for values in (effort[1], recording.velocity, np.abs(recording.goal - recording.position))
    )
    size, centred = np.abs(current), current - current.mean(axis=1, keepdims=True)
    standard = centred / (current.std(axis=1, keepdims=True) + _TINY)
    change, ramp = np.abs(np.diff(current)), np.arange(WINDOW) - (WINDOW - 1) / 2
    power = np.abs(np.fft.rfft(current))[:, : WINDOW // 2] ** 2
    share = power / (power.sum(axis=1, keepdims=True) + _TINY)
    moving = np.abs(speed) > _MOVING
    count = moving.sum(axis=1, keepdims=True)
    in_motion = moving * (count > _FEWEST_MOVING) / np.maximum(count, 1)
    moving_size = (size * in_motion).sum(axis=1)
    return np.column_stack(
        [
            *(statistic(size, axis=1) for statistic in (np.mean, np.max, np.min)),
            current.std(axis=1),
            (standard**3).mean(axis=1),
            (standard**4).mean(axis=1) - 3,
            change.mean(axis=1),
            change.max(axis=1),
            centred @ ramp / (ramp @ ramp),
            size[:, WINDOW // 2 :].mean(axis=1) - size[:, : WINDOW // 2].mean(axis=1),
            *(statistic(error, axis=1) for statistic in (np.mean, np.max, np.std)),
            np.abs(np.diff(speed)).mean(axis=1),
            share[:, 1:].max(axis=1),
            power[:, :8].sum(axis=1) / (power[:, 8:].sum(axis=1) + 1e-6),
            -(share * np.log(share + _TINY)).sum(axis=1),
            moving_size,
            moving_size / ((np.abs(speed) * in_motion).sum(axis=1) + 0.01),
            (np.abs(current * speed) * in_motion).sum(axis=1),
        ]
    )


def pose_features(recording: Trajectory) -> Array:
    """Return each window's mean angles, which say where the arm was and nothing of its effort."""
    return _windows(recording.position).mean(axis=-1)


def ambient_features(recording: Trajectory) -> Array | None:
    """Return each window's median temperatures and voltages, which can tell two days apart."""
    if recording.temperature is None or recording.voltage is None:
        return None
    return np.median(_windows(np.hstack([recording.temperature, recording.voltage])), axis=-1)


def _windows(values: Array) -> Array:
    return sliding_window_view(np.nan_to_num(values), WINDOW, axis=0)[::_HOP]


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
