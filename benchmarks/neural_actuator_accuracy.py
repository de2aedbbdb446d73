"""Trains the default recipe and scores it, by the published protocol, on files that it never saw.

The bars, for the SO-101, are 0.22 N and 1.5 degrees on the worst joint. Models that are already in
the output folder are kept, so a stopped run carries on.
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import tyro
from reference_data import DATA, clear_of_table, sage, with_jaw_of

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import nominal_profile, save_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.evaluation.metrics import Scores, force_scores, mean_scores, pose_scores
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

WEIGHTS = ("200g", "400g", "300g", "500g")
COLUMNS = {
    "force_mae": "Force (N)",
    "vertical_mae": "Vertical (N)",
    "worst_joint_mae": "Worst joint (°)",
    "live": "Force, live (N)",
    "positions": "Live from positions (N)",
    "zero": "Always zero (N)",
}


def train(out: Path, *arguments: object) -> Path:
    """Train a model unless it exists, and print what that cost."""
    if not out.exists():
        command = [sys.executable, "-m", "neural_actuator_ros", "train", "neural-actuator"]
        command += [*arguments, "--out", out]
        started = time.monotonic()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Could not make {out}.")
        wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
        print(f"{out.name}: {wall:.0f} s, CPU {cpu:.0f} s, {usage.ru_maxrss >> 10} MB", flush=True)
    return out


def score(model: Path, recording: Trajectory) -> Scores:
    rollout = roll_out(read_model_folder(model), recording)
    scores = force_scores(recording, rollout.force) | pose_scores(recording, rollout.position)
    others = {"zero": 0 * rollout.force, "live": estimate_trajectory(recording, model=model).force}
    if recording.duty is not None:
        others["positions"] = estimate_trajectory(recording.positions_only(), model=model).force
    return scores | {name: force_scores(recording, f)["force_mae"] for name, f in others.items()}


def report(rows: dict[str, Scores]) -> None:
    rows = rows | {"mean": mean_scores(list(rows.values()))}
    print("| Left out |", " | ".join(COLUMNS.values()), "|\n|" + "---|" * (len(COLUMNS) + 1))
    for name, scores in rows.items():
        print(f"| {name} |", " | ".join(f"{scores.get(key, np.nan):.3f}" for key in COLUMNS), "|")
    joints = {k: v for k, v in rows["mean"].items() if "/" in k and "@" not in k}
    print(", ".join(f"{name} {value:.2f}" for name, value in joints.items()), flush=True)


def so101(nad: Path, out: Path) -> None:
    """Leave out each loaded file in turn, from fine-tuning and from its profile."""
    files = {"/".join(path.parts[-4:-2]): path for path in find_recordings([nad / "so101"])}
    recordings = {name: load_recording(path) for name, path in files.items()}
    base, models = train(out / "so101-pretrained", "--robot", "so101"), {}
    for weight in WEIGHTS:
        kept = [name for name in files if not name.endswith(weight)]
        model = out / f"so101-without-{weight}"
        if not (profile := model.with_suffix(".yaml")).exists():
            start = nominal_profile(load_arm_type("so101"))
            save_profile(identify([recordings[name] for name in kept], start).profile, profile)
        train(model, *(files[name] for name in kept), "--init", base, "--profile", profile)
        models |= {name: model for name in files if name not in kept}
    print("\nPretrained on simulated data alone:")
    report({name: score(base, recordings[name]) for name in models})
    print("\nFine-tuned on the other files:")
    report({name: score(model, recordings[name]) for name, model in models.items()})

    idle, squeezing = (recordings[f"go_up_and_stay_still/{load}"] for load in ("empty", "200g"))
    print("\nWith an idle jaw's channels:")
    report({name: score(m, with_jaw_of(recordings[name], idle)) for name, m in models.items()})
    print("\nThe empty files, which training saw, with a squeezing jaw's channels:")
    empty = {
        name: with_jaw_of(r, squeezing) for name, r in recordings.items() if name not in models
    }
    report({n: mean_scores([score(m, r) for m in {*models.values()}]) for n, r in empty.items()})


def other_arms(model: str) -> None:
    """Score a model live, with no profile, on SO-101s that it never saw."""
    motions = [motion[:500] for motion in sage("score")]
    estimates = [estimate_trajectory(motion, model=model) for motion in motions]
    clear = np.concatenate([clear_of_table(motion) for motion in motions])
    force = np.nanmean(np.concatenate([np.linalg.norm(e.force, axis=1) for e in estimates])[clear])
    contact = np.concatenate([e.in_contact for e in estimates])[clear].mean()
    print(f"SAGE clear of its table: false_force {force:.3f}, false_contact {contact:.3f}")

    scores = []
    for drawn in (harder_arm("so101", seed) for seed in range(1000, 1008)):
        scenario = make_scenario("payloads", drawn.arm, drawn.seed)
        lifts = record(scenario, drawn.simulator(), duration=20.0)
        estimate = estimate_trajectory(lifts, model=model)
        scores.append(force_scores(lifts, estimate.force, in_contact=estimate.in_contact))
    names = "force_mae", "contact_mae", "false_force", "false_contact"
    print("Harder arms:", ", ".join(f"{name} {mean_scores(scores)[name]:.3f}" for name in names))


def omx(nad: Path, out: Path, *options: object) -> None:
    """Train on a sideways push and the two condition files; leave out the downward push."""
    pushes = nad / "force_sensor"
    model = train(out / "omx", pushes / "force_y_plus", nad / "motor_condition", *options)
    (left_out,) = find_recordings([pushes / "force_z_minus"])
    report({"force_z_minus": score(model, load_recording(left_out))})


def franka_recording(seed: int) -> Trajectory:
    """Return simulated lifts of weights, with all of NAD's 72 columns filled."""
    arm = load_arm_type("franka")
    motion = record(make_scenario("payloads", arm, seed), Simulator(arm, seed=seed), duration=20.0)
    still = np.zeros_like(motion.position)
    links = RigidBody(arm).at(motion.position, still, still)
    gravity, jacobian = links.torque, links.jacobian
    groups = {
        "vel_d": np.gradient(motion.goal, motion.time, axis=0),
        "tau_d": motion.effort - gravity,
        "tau_ext": np.einsum("ra,raj->rj", motion.force, jacobian),
        "motor_pos": motion.position,
        "motor_vel": motion.velocity,
    }
    columns = {f"{name}{j + 1}": rows[:, j] for name, rows in groups.items() for j in range(7)}
    columns |= {f"torque_ext_{axis}": still[:, 0] for axis in "xyz"}
    columns |= {"gripper_width": still[:, 0] + 0.5, "lifting": 1.0 * motion.force.any(axis=1)}
    return replace(motion, columns=columns)


def franka(out: Path, *options: object) -> None:
    files = [out / "franka-data" / ("train" if n < 4 else "test") / f"{n}.csv" for n in range(6)]
    for seed, path in enumerate(files):
        if not path.exists():
            write_nad(franka_recording(seed), path)
    model = train(out / "franka", out / "franka-data", "--residual", *options)
    report({f"simulated {path.stem}": score(model, load_recording(path)) for path in files[4:]})


def main(
    robot: tyro.conf.Positional[Literal["so101", "omx", "franka", "other-arms"]],
    nad: Path = DATA / "nad",
    out: Path = Path("out/neural-actuator"),
    updates: int = 600,
    model: str = "neural-actuator",
) -> None:
    """Train and score for one arm.

    Args:
        nad: The sample of NAD, with one recording of each task and weight.
        out: Where the models go.
        updates: For the OpenManipulator-X and the Franka. The SO-101 gets the whole recipe.
        model: What `other-arms` scores; it trains nothing.
    """
    if robot == "so101":
        so101(nad, out)
    elif robot == "omx":
        omx(nad, out, "--updates", updates)
    elif robot == "other-arms":
        other_arms(model)
    else:
        franka(out, "--updates", updates)


if __name__ == "__main__":
    tyro.cli(main)
