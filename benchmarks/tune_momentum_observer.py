"""The grid search for the momentum observer's settings, on simulated pushes.

On NAD's payloads, where joints mostly stick, every setting is worse than reporting zero.
"""

from itertools import product

import numpy as np
from reference_data import simulated

from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.sensing.momentum_observer import MomentumObserver, ObserverSettings

GRID = [
    ObserverSettings(*values)
    for values in product((5.0, 12.0, 30.0), (0.002, 0.01, 0.04), (0.02, 0.04, 0.07))
]


def errors(recording):
    """Return the published force error [N] under each setting."""
    profile = load_profile(recording.arm)
    observers = [MomentumObserver(recording.arm, profile, settings) for settings in GRID]
    forces = [estimate_trajectory(recording, profile, observer).force for observer in observers]
    return np.abs(np.array(forces) - recording.force_or_zero()).mean(axis=(1, 2))


if __name__ == "__main__":
    pushed = errors(simulated("so101", "pushes", 100, 0.1)[:1900])
    for index in np.argsort(pushed)[:5]:
        print(f"{pushed[index]:.3f} N: {GRID[index]}")
