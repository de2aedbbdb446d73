"""The grid search for the momentum observer's settings, on real payloads and simulated pushes."""

from itertools import product

import numpy as np
from reference_data import nad, simulated

from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.sensing.mechanics import Mechanics
from neural_actuator_ros.sensing.momentum_observer import MomentumObserver, ObserverSettings

GRID = [
    ObserverSettings(*values)
    for values in product((2.0, 4.0, 8.0), (0.001, 0.005, 0.02), (0.03, 0.06, 0.1))
]


def errors(recording):
    """Return the published force error [N] under each setting."""
    mechanics = Mechanics(recording.arm, load_profile(recording.arm))
    observers, forces = [MomentumObserver(settings) for settings in GRID], []
    for frame in recording.frames():
        mechanics.update(frame.time, frame.position, frame.goal, frame.duty, frame.voltage)
        forces.append([observer.step(frame, mechanics).force for observer in observers])
    return np.abs(np.array(forces) - recording.force_or_zero()[:, None]).mean(axis=(0, 2))


if __name__ == "__main__":
    real = np.mean([errors(recording) for recording in nad("so101")[1::3]], axis=0)
    pushed = errors(simulated("so101", "pushes", 100, 0.1)[:1900])
    for index in np.argsort(real + pushed)[:8]:
        print(f"real {real[index]:.3f} N, simulated {pushed[index]:.3f} N: {GRID[index]}")
