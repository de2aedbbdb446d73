"""2 N from six random directions on each of the harder simulated arms, standing still.

python benchmarks/behaviour_feel.py [--tuned]
"""

import sys

import numpy as np
from arm_rig import SCORED, TUNED, Trial, report

from neural_actuator_ros.behaviours.feel import Feel


def feel(trial, direction):
    simulator = trial.simulator
    simulator.force_in_base = force = 2.0 * direction / np.linalg.norm(direction)
    trial.run(0.8)
    still, start, path = trial.loop.estimate.force, trial.time, [simulator.tool_position]
    felt = trial.perform(Feel(trial.model), lambda: path.append(simulator.tool_position)).estimate
    return (
        np.linalg.norm(still - force),
        np.linalg.norm(felt.force - force),
        trial.time - start,
        1e3 * np.linalg.norm(path - path[0], axis=1).max(),
        np.mean(abs(felt.force - force) < 2 * felt.sigma),
    )


if __name__ == "__main__":
    arms = []
    for robot, seed in TUNED if "--tuned" in sys.argv else SCORED:
        with Trial(robot, seed) as trial:
            trial.move(trial.arm.home)
            directions = np.random.default_rng(seed).normal(size=(6, 3))
            arms.append(np.mean([feel(trial, direction) for direction in directions], axis=0))
    still, error, time, travel, covered = np.transpose(arms)
    report("Error without probing (N)", still, "none")
    report("Error (N)", error, 0.4)
    report("Time (s)", time, 2)
    report("The tool's furthest (mm)", travel, 3)
    print(f"Within 2 sigma: {covered.mean():.0%}")
