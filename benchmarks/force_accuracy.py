"""Every force estimator on every case, as a Markdown table. Real recordings are never fitted on.

python benchmarks/force_accuracy.py [SECTION...]
"""

import sys
from functools import cache

import numpy as np
from reference_data import clear_of_table, nad, sage, simulated, with_jaw_of

from neural_actuator_ros.arm.profile import nominal_profile
from neural_actuator_ros.evaluation.metrics import force_scores, mean_scores, pose_scores
from neural_actuator_ros.evaluation.phases import airborne_frames
from neural_actuator_ros.learning.identification.identify import identify
from neural_actuator_ros.sensing.batch import estimate_episodes
from neural_actuator_ros.sensing.offline import estimate_trajectory
from neural_actuator_ros.simulation.predict import predict

MODELS = ("default", "physics", "momentum-observer")
SCORED_SEEDS = range(1000, 1003)  # used by no training or tuning
SAGE_ROWS = 1500  # of each motion, for the observer, which cannot run motions side by side


@cache
def profile_from(*recordings):
    return identify(recordings, nominal_profile(recordings[0].arm)).profile


def left_out(recording, recordings):
    return profile_from(*(other for other in recordings if other is not recording))


def score(model, cases):
    """Average over (recording, profile) pairs."""
    scores = []
    for recording, profile in cases:
        estimate = estimate_trajectory(recording, profile, model)
        scores.append(force_scores(recording, estimate.force, estimate.sigma, estimate.in_contact))
        if (airborne := airborne_frames(recording)).any():
            off = np.abs(estimate.force - recording.force_or_zero()) / estimate.sigma
            scores[-1]["vertical_coverage"] = np.where(off >= 0, off < 1.6449, np.nan)[
                airborne, 2
            ].mean()
    return mean_scores(scores)


def row(title, kind, values, form="{:.3f}"):
    cells = ["–" if np.isnan(value) else form.format(value) for value in values]
    print(f"| {title} | {kind} | {' | '.join(cells)} |", flush=True)


def rows(cases, kind, **titles):
    scores = [score(model, cases) for model in MODELS]
    for key, title in titles.items():
        share = key.endswith(("coverage", "false_contact"))
        row(title, kind, [s[key] for s in scores], "{:.1%}" if share else "{:.3f}")


def payloads():
    files = nad("so101")
    loaded = [(r, left_out(r, files)) for r in files if r.force_or_zero().any()]
    empty = [(r, left_out(r, files)) for r in files if not r.force_or_zero().any()]
    rows(
        loaded,
        "real",
        force_mae="SO-101 payloads, published measure (N)",
        vertical_mae="The same, vertical error (N)",
        airborne_vertical_mae="The same, vertical error in the air (N)",
        vertical_coverage="90% intervals in the air, vertical",
        airborne_coverage="90% intervals in the air, three axes",
    )
    halved = [(r[::2].positions_only(), profile) for r, profile in loaded]
    rows(halved, "real", force_mae="Payloads from positions at 31 Hz (N)")
    idle = [(with_jaw_of(r, empty[0][0]), profile) for r, profile in loaded]
    rows(idle, "real", force_mae="Payloads with an idle jaw's channels (N)")
    rows(empty, "real", force_mae="Empty runs, published measure (N)")
    rows(
        [(with_jaw_of(r, loaded[0][0]), profile) for r, profile in empty],
        "real",
        false_force="Empty runs with a squeezing jaw's channels, mean force (N)",
        false_contact="The same, frames in contact",
    )
    lifts, carries = files[:3], files[3:]
    crossed = [(r, profile_from(*(carries if r in lifts else lifts))) for r, _ in loaded]
    rows(crossed, "real", force_mae="Fitted on one task, tested on the other (N)")
    poses = mean_scores([pose_scores(r, predict(r, p).position) for r, p in loaded + empty])
    worst = max(poses[f"joint_mae/{name}"] for name in files[0].arm.joint_names[:-1])
    row("`simulate`, worst arm joint (°)", "real", [worst, worst, np.nan], "{:.2f}")


def second_arm():
    fitted, results = identify(sage("identify")).profile, []
    for model in MODELS:
        motions = [m[:SAGE_ROWS] if model == "momentum-observer" else m for m in sage("score")]
        clear = np.concatenate([clear_of_table(motion) for motion in motions])
        estimates = estimate_episodes(motions, fitted, model)
        size = np.concatenate([np.linalg.norm(e.force, axis=1) for e in estimates])
        touching = np.concatenate([e.in_contact for e in estimates])
        results.append([np.nanmean(v) for v in (size[clear], touching[clear], size, touching)])
    clear_force, clear_contact, force, contact = np.transpose(results)
    row("Second SO-101 after `identify`, clear of its table: mean force (N)", "real", clear_force)
    row("The same, frames in contact", "real", clear_contact, "{:.1%}")
    row("All its frames, table touches included: mean force (N)", "real", force)
    row("The same, frames in contact", "real", contact, "{:.1%}")


def omx():
    pushes, healthy = nad("force_sensor"), nad("motor_condition/pick_place_empty")
    for push, name in zip(pushes, ("sideways", "downward"), strict=True):
        cases = [(push, left_out(push, pushes + healthy))]
        rows(cases, "real", force_mae=f"OpenManipulator-X, {name} push left out (N)")


def pushes():
    for error, title in (
        (0.0, "2 to 8 N pushes on a moving SO-101"),
        (0.1, "Parameters off by 10%"),
    ):
        rows(
            [(simulated("so101", "pushes", seed, error), None) for seed in SCORED_SEEDS],
            "simulated",
            force_mae=f"{title} (N)",
            contact_mae="The same, while pushed (N)",
            contact_coverage="The same, 90% intervals while pushed",
        )
    squeezes = [(simulated("so101", "squeeze", SCORED_SEEDS[0]), None)]
    rows(squeezes, "simulated", false_force="Squeezes with no load, mean force (N)")


SECTIONS = {section.__name__: section for section in (payloads, second_arm, omx, pushes)}

if __name__ == "__main__":
    print(f"| Case | Data | {' | '.join(f'`{model}`' for model in MODELS)} |")
    print("|---" * (2 + len(MODELS)) + "|")
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
