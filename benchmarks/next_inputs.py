"""NEXT with and without its tracking-error input, on real free motion and on simulated pushes.

    python benchmarks/next_inputs.py [--size small|paper] [--out FOLDER]

Real: a second SO-101's position logs from SAGE. It trains on the ten minutes that `identify` gets,
validates on the first 20 s of every second motion kept for tuning, and scores the first 20 s of
each motion kept for scoring. Rows within half a second of that arm's table are left out.
Simulated: five minutes of free motion, then two of 2 to 8 N pushes on the moving arm.
Models that are already in --out are used again.
"""

import logging
import tempfile
import time
from pathlib import Path
from typing import Literal

import numpy as np
import tyro
from reference_data import clear_of_table, sage, simulated
from scipy.ndimage import minimum_filter1d

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.evaluation.metrics import force_scores, mean_scores
from neural_actuator_ros.evaluation.phases import contact_frames, free_frames
from neural_actuator_ros.learning.jobs import NextJob
from neural_actuator_ros.learning.next.training import train
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import estimate_trajectory

ARM = load_arm_type("so101")
COLUMNS = ("free_torque", "false_force", "false_contact")
CONTACT_COLUMNS = ("contact_torque", "felt_share", "contact_mae", "contact_f1")


def in_the_air(recording, seconds=600):
    recording = recording[: round(3 * seconds / recording.period)]
    clear = minimum_filter1d(clear_of_table(recording), round(1 / recording.period))
    return recording[clear][: round(seconds / recording.period)]


def score(recording, model):
    """Torque errors are means over the arm's joints [N·m], once the window has filled."""
    estimates = estimate_trajectory(recording, model=model)
    scores = force_scores(recording, estimates.force, in_contact=estimates.in_contact)
    torque, filled = estimates.external_torque[:, ARM.arm_joints], estimates.problem == ""
    scores["free_torque"] = np.abs(torque[free_frames(recording) & filled]).mean()
    if (contact := contact_frames(recording) & filled).any():
        jacobian = (
            RigidBody(ARM, load_profile(ARM)).at(recording.position).jacobian[..., ARM.arm_joints]
        )
        true = np.einsum("ra,raj->rj", recording.force_or_zero(), jacobian)[contact]
        scores["contact_torque"] = np.abs(torque[contact] - true).mean()
        scores["felt_share"] = (torque[contact] * true).sum() / (true * true).sum()
    return scores


def compare(title, parts, scored, columns, folder, size):
    for split, recordings in parts.items():
        for number, recording in enumerate(recordings):
            write_nad(recording, folder / "data" / split / f"{number}.parquet", overwrite=True)
    print(f"\n{title}\n{'':<24}" + "".join(f"{name:>16}" for name in columns))
    for name, tracking_error in (("without", False), ("with", True)):
        model = folder / f"{size}-{name}"
        if not model.exists():
            started = time.process_time()
            train(NextJob((folder / "data",), model, size=size, tracking_error=tracking_error))
            logging.info("Trained in %.0f s of CPU time.", time.process_time() - started)
        scores = mean_scores([score(recording, model) for recording in scored])
        figures = "".join(f"{scores[column]:16.3f}" for column in columns)
        print(f"{name + ' tracking error':<24}{figures}", flush=True)


def main(size: Literal["small", "paper"] = "small", out: Path | None = None):
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        parts = {"train": [simulated("so101", "free", seed) for seed in range(5)]}
        pushes = [simulated("so101", "pushes", seed) for seed in (100, 101)]
        columns = COLUMNS + CONTACT_COLUMNS
        compare("Simulated pushes", parts, pushes, columns, folder / "simulated", size)
        parts = {
            "train": [in_the_air(motion) for motion in sage("identify")],
            "validation": [in_the_air(motion, 20) for motion in sage("tune")[::2]],
        }
        parts = {split: [r for r in motions if len(r) > 100] for split, motions in parts.items()}
        scored = [part for motion in sage("score") if len(part := in_the_air(motion, 20)) > 100]
        compare(
            f"{len(scored)} real motions left out", parts, scored, COLUMNS, folder / "real", size
        )


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    tyro.cli(main)
