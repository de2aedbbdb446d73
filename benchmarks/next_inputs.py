"""NEXT with and without its tracking-error input, on real free motion and on simulated pushes.

    python benchmarks/next_inputs.py SAGE_FOLDER [--size small|paper] [--out FOLDER]

Real: a second SO-101's position logs from SAGE. Of its motions in name order, the first 60 s of
every fourth are trained on, and the first 30 s of every fourth after those are scored. That arm
sometimes touches its table, so rows within half a second of a tool below the base are left out.
Simulated: ten minutes of free motion, then two of 2 to 8 N pushes on the moving arm.
Models and recordings that are already in --out are used again.
"""

import logging
import tempfile
import time
from pathlib import Path
from typing import Literal

import numpy as np
import tyro
from scipy.ndimage import maximum_filter1d

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.evaluation.metrics import force_scores, mean_scores
from neural_actuator_ros.evaluation.phases import contact_frames, free_frames, tool_height
from neural_actuator_ros.learning.next.job import Job
from neural_actuator_ros.learning.next.training import train
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.recordings.nad import write_nad
from neural_actuator_ros.sensing.offline import estimate_trajectory
from neural_actuator_ros.sensing.trace import trace_mechanics
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
COLUMNS = ("free_torque", "false_force", "false_contact")
CONTACT_COLUMNS = ("contact_torque", "felt_share", "contact_mae", "contact_f1")


def opening(path, seconds, folder):
    if not (target := folder / path.name).exists():
        recording = load_recording(path)
        near_table = maximum_filter1d(tool_height(recording) < 0, round(1 / recording.period))
        write_nad(recording[~near_table][: round(seconds / recording.period)], target)
    return target


def simulated(name, seed, folder):
    if not (target := folder / f"{name}-{seed}.parquet").exists():
        write_nad(record(make_scenario(name, ARM, seed), Simulator(ARM, seed=seed)), target)
    return target


def score(path, model):
    """Torque errors are means over the arm's joints [N·m], once the window has filled."""
    recording = load_recording(path)
    estimates = estimate_trajectory(recording, model=model)
    scores = force_scores(recording, estimates.force, in_contact=estimates.in_contact)
    torque, filled = estimates.external_torque[:, ARM.arm_joints], estimates.problem == ""
    scores["free_torque"] = np.abs(torque[free_frames(recording) & filled]).mean()
    if (contact := contact_frames(recording) & filled).any():
        jacobian = trace_mechanics(recording, load_profile(ARM)).jacobian
        true = np.einsum("ra,raj->rj", recording.force_or_zero(), jacobian)[contact]
        scores["contact_torque"] = np.abs(torque[contact] - true).mean()
        scores["felt_share"] = (torque[contact] * true).sum() / (true * true).sum()
    return scores


def compare(title, training, scored, columns, folder, size):
    print(f"\n{title}\n{'':<24}" + "".join(f"{name:>16}" for name in columns))
    for name, tracking_error in (("without", False), ("with", True)):
        model, note = folder / f"{size}-{name}", ""
        if not model.exists():
            started = time.process_time()
            train(Job(tuple(training), model, size=size, tracking_error=tracking_error))
            note = f"  trained in {time.process_time() - started:.0f} s of CPU time"
        scores = mean_scores([score(path, model) for path in scored])
        figures = "".join(f"{scores[column]:16.3f}" for column in columns)
        print(f"{name + ' tracking error':<24}{figures}{note}", flush=True)


def main(
    sage: tyro.conf.Positional[Path],
    size: Literal["small", "paper"] = "small",
    out: Path | None = None,
):
    with tempfile.TemporaryDirectory() as scratch:
        folder = (out or Path(scratch)) / "real"
        motions = find_recordings([sage])
        training = [opening(path, 60, folder) for path in motions[0::4]]
        scored = [opening(path, 30, folder) for path in motions[2::4]]
        compare("Real motions left out", training, scored, COLUMNS, folder, size)
        folder = folder.with_name("simulated")
        training = [simulated("free", seed, folder) for seed in range(10)]
        scored = [simulated("pushes", seed, folder) for seed in (100, 101)]
        compare("Simulated pushes", training, scored, COLUMNS + CONTACT_COLUMNS, folder, size)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    tyro.cli(main)
