"""NEXT with each kind of input, on real free motion and on simulated pushes.

    python benchmarks/next_inputs.py [--size small|paper] [--out FOLDER]

Real: a second SO-101's position logs from SAGE. It trains on the ten minutes that `identify` gets,
validates on the first 20 s of every second motion kept for tuning, and scores the first 20 s of
each motion kept for scoring. Rows within half a second of that arm's table are left out.
Simulated: five minutes of free motion, then two of 2 to 8 N pushes on the moving arm, for
the default arm, the same without friction, and a harder one.
Models that are already in --out are used again.
"""

import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import tyro
from reference_data import clear_of_table, sage
from scipy.ndimage import minimum_filter1d

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.evaluation.metrics import force_scores, mean_scores
from neural_actuator_ros.evaluation.phases import contact_frames, free_frames
from neural_actuator_ros.learning.jobs import NextJob
from neural_actuator_ros.learning.next.training import train
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
PROFILE = load_profile(ARM)
COLUMNS = ("free_torque", "false_force", "false_contact")
COLUMNS += ("contact_torque", "felt_share", "contact_mae", "contact_f1")
INPUTS = {
    "without": ("default", {}),
    "motion": ("--no-goals", {"goals": False}),
    "with": ("--tracking-error", {"tracking_error": True}),
}
FRICTION = ("coulomb", "motor_friction", "load_friction", "stiction", "startup_duty")


def in_the_air(recording, seconds=600):
    recording = recording[: round(3 * seconds / recording.period)]
    clear = minimum_filter1d(clear_of_table(recording), round(1 / recording.period))
    return recording[clear][: round(seconds / recording.period)]


def score(recording, profile, model):
    """Torque errors are means over the arm's joints [N·m], once the window has filled."""
    estimates = estimate_trajectory(recording, profile, model)
    scores = force_scores(recording, estimates.force, in_contact=estimates.in_contact)
    torque, filled = estimates.external_torque[:, ARM.arm_joints], estimates.problem == ""
    scores["free_torque"] = np.abs(torque[free_frames(recording) & filled]).mean()
    if (contact := contact_frames(recording) & filled).any():
        jacobian = RigidBody(ARM, profile).at(recording.position).jacobian[..., ARM.arm_joints]
        true = np.einsum("ra,raj->rj", recording.force_or_zero(), jacobian)[contact]
        scores["contact_torque"] = np.abs(torque[contact] - true).mean()
        scores["felt_share"] = (torque[contact] * true).sum() / (true * true).sum()
    return scores


def simulated(profile, **options):
    def play(scenario, seed):
        simulator = Simulator(ARM, profile, **options | {"seed": seed})
        return record(make_scenario(scenario, ARM, seed), simulator)

    parts = {"train": [play("free", seed) for seed in range(5)]}
    return parts, [play("pushes", seed) for seed in (1000, 1001)], profile


def frictionless():
    servos = replace(PROFILE.servos, **dict.fromkeys(FRICTION, np.zeros(len(ARM.joints))))
    return simulated(replace(PROFILE, servos=servos))


def real():
    def parts(motions, seconds):
        return [part for motion in motions if len(part := in_the_air(motion, seconds)) > 100]

    data = {"train": parts(sage("identify"), 600), "validation": parts(sage("tune")[::2], 20)}
    return data, parts(sage("score"), 20), PROFILE


CASES = {
    "real": real,
    "simulated": lambda: simulated(PROFILE),
    "frictionless": frictionless,
    "harder": lambda: simulated(**harder_arm(ARM, 1000).options),
}


def compare(case, folder, size):
    parts, scored, profile = CASES[case]()
    for split, recordings in parts.items():
        for number, recording in enumerate(recordings):
            write_nad(recording, folder / "data" / split / f"{number}.parquet", overwrite=True)
    if not (profile_file := folder / "profile.yaml").exists():
        save_profile(profile, profile_file)
    print(f"\n{case:<18}" + "".join(f"{name:>16}" for name in COLUMNS))
    for name, (title, options) in INPUTS.items():
        if not (model := folder / f"{size}-{name}").exists():
            started = time.process_time()
            train(NextJob((folder / "data",), model, profile=profile_file, size=size, **options))
            logging.info("Trained in %.0f s of CPU time.", time.process_time() - started)
        scores = mean_scores([score(recording, profile, model) for recording in scored])
        figures = "".join(f"{scores.get(column, np.nan):16.3f}" for column in COLUMNS)
        print(f"{title:<18}{figures}", flush=True)


def main(size: Literal["small", "paper"] = "small", out: Path | None = None):
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            compare(case, (out or Path(scratch)) / case, size)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    tyro.cli(main)
