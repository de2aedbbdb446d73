"""Every force estimator on every case: the table in docs/results.md, which this rewrites.

    python benchmarks/force_accuracy.py [SECTION...]

With sections named, it only prints those. The two networks' columns take the models that
`make results` trains into out/, and stay empty without. Copy the printed figures of STATED_ABOVE to
their places on the page yourself.
"""

import re
import sys
from functools import cache
from pathlib import Path

import numpy as np
from reference_data import ROOT, clear_of_table, harder, nad, sage, sage_profile, with_jaw_of

from neural_actuator_ros.arm.profile import nominal_profile
from neural_actuator_ros.evaluation.metrics import force_scores, mean_scores, pose_scores
from neural_actuator_ros.evaluation.phases import airborne_frames
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.sensing.estimator import estimate_episodes, estimate_trajectory
from neural_actuator_ros.simulation.predict import predict
from neural_actuator_ros.simulation.scenarios import make_scenario, record

COLUMNS = ("default", "momentum-observer", "neural-actuator", "next")
NETWORKS, NEXT = ROOT / "out/neural-actuator", ROOT / "out/next"
SCORED_SEEDS = range(1000, 1003)  # used by no training or tuning
SAGE_ROWS = 750  # of each motion, for the rows that run one frame at a time
AIRBORNE = "… vertical error in the air (N)"
FREE_ARM = (
    "Second SO-101 clear of its table, after `identify`, mean force (N)",
    "… frames in contact, clear of its table (%)",
)
# The page gives these figures of `default` further up, so the table links there.
STATED_ABOVE = {
    AIRBORNE: "what-to-expect",
    FREE_ARM[0]: "what-to-expect",
    FREE_ARM[1]: "on-other-peoples-arms",
}
table = []


@cache
def profile_from(*recordings):
    return identify(recordings, nominal_profile(recordings[0].arm)).profile


def left_out(recording, recordings):
    return profile_from(*(other for other in recordings if other is not recording))


def model_for(column, recording):
    """Return a model of that kind that has not seen the recording, if there is one."""
    source, folders = Path(recording.source), []
    if column not in ("neural-actuator", "next"):
        return column
    if column == "next":  # it holds only for the arm that it was trained on
        folders = [NEXT / "real/small-without"] if "sage" in source.parts else []
    elif column == "neural-actuator" and "nad" not in source.parts:
        return column
    elif column == "neural-actuator" and "force_z_minus" in source.parts:
        folders = [NETWORKS / "omx"]
    elif column == "neural-actuator":
        folders = [NETWORKS / f"so101-without-{source.parts[-3]}"]
    return next((folder for folder in folders if (folder / "model.yaml").exists()), None)


def score(column, cases):
    """Average over (recording, profile) pairs."""
    scores = []
    for recording, profile in cases:
        if (model := model_for(column, recording)) is None:
            return {}
        estimate = estimate_trajectory(recording, profile, model)
        scores.append(force_scores(recording, estimate.force, estimate.sigma, estimate.in_contact))
        if column == "default" and (airborne := airborne_frames(recording)).any():
            off = np.abs(estimate.force - recording.force_or_zero()) / estimate.sigma
            scores[-1]["vertical_coverage"] = np.mean(off[airborne, 2] < 1.6449)
    return mean_scores(scores)


def row(title, kind, values, published=""):
    form = "{:.1%}" if title.endswith("(%)") else "{:.3f}"
    cells = ["–" if np.isnan(value) else form.format(value) for value in values]
    cells += ["–"] * (len(COLUMNS) - len(cells))
    line = f"| {title.removesuffix(' (%)')} | {kind} | {' | '.join(cells)} | {published} |"
    print(line, flush=True)
    if title in STATED_ABOVE:
        line = line.replace(f"| {cells[0]} |", f"| [See above](#{STATED_ABOVE[title]}) |", 1)
    table.append(line)


def rows(cases, kind, published="", columns=COLUMNS, **titles):
    """Add a row for each named score. The published figure goes with the first."""
    scores = [score(column, cases) for column in columns]
    for key, title in titles.items():
        row(title, kind, [s.get(key, np.nan) for s in scores], published)
        published = ""


def payloads():
    files = nad("so101")
    loaded = [(r, left_out(r, files)) for r in files if r.force_or_zero().any()]
    empty = [(r, left_out(r, files)) for r in files if not r.force_or_zero().any()]
    rows(
        loaded,
        "real",
        "0.22",
        force_mae="SO-101 payloads, published measure (N)",
        vertical_mae="… vertical error (N)",
        airborne_vertical_mae=AIRBORNE,
        vertical_coverage="… 90% intervals in the air, vertical (%)",
        airborne_coverage="… 90% intervals in the air, three axes (%)",
    )
    for stride, rate in ((2, 31), (3, 21)):
        thinned = [(r[::stride].positions_only(), profile) for r, profile in loaded]
        rows(thinned, "real", force_mae=f"Payloads from positions at {rate} Hz (N)")
    idle = [(with_jaw_of(r, empty[0][0]), profile) for r, profile in loaded]
    rows(idle, "real", force_mae="Payloads with an idle jaw's channels (N)")
    rows(empty, "real", force_mae="Empty runs, published measure (N)")
    rows(
        [(with_jaw_of(r, loaded[0][0]), profile) for r, profile in empty],
        "real",
        false_force="Empty runs with a squeezing jaw's channels, mean force (N)",
        false_contact="… frames in contact (%)",
    )
    lifts, carries = files[:3], files[3:]
    crossed = [(r, profile_from(*(carries if r in lifts else lifts))) for r, _ in loaded]
    rows(
        crossed,
        "real",
        columns=COLUMNS[:2],
        force_mae="Fitted on one task, tested on the other (N)",
    )
    poses = [pose_scores(r, predict(r, profile).position) for r, profile in loaded + empty]
    *arm_joints, jaw = (f"joint_mae/{name}" for name in files[0].arm.joint_names)
    for title, scores, names, published in (
        ("`simulate`, worst arm joint, all six (°)", poses, arm_joints, ""),
        ("… the loaded four (°)", poses[: len(loaded)], arm_joints, "1.52, with the jaw"),
        ("… their jaw, which holds an unknown object (% open)", poses[: len(loaded)], [jaw], ""),
    ):
        worst = max(mean_scores(scores)[name] for name in names)
        row(title, "real", [worst], published)


def false_force(column, profile, length=None):
    """Return the mean force and share of contact: clear of the table, then in all frames.

    Whole motions run side by side, without the condition monitor; their starts run live.
    """
    motions = [motion[:length] for motion in sage("score")]
    if (model := model_for(column, motions[0])) is None:
        return [np.nan] * 4
    clear = np.concatenate([clear_of_table(motion) for motion in motions])
    if length:
        estimates = [estimate_trajectory(motion, profile, model) for motion in motions]
    else:
        estimates = estimate_episodes(motions, profile, model)
    size = np.concatenate([np.linalg.norm(e.force, axis=1) for e in estimates])
    touching = np.concatenate([e.in_contact for e in estimates])
    return [np.nanmean(values) for values in (size[clear], touching[clear], size, touching)]


def second_arm():
    after = [false_force(c, sage_profile(), None if c == "default" else SAGE_ROWS) for c in COLUMNS]
    titles = (
        *FREE_ARM,
        "… with its table touches counted as false, mean force (N)",
        "… frames in contact (%)",
    )
    for title, values in zip(titles, np.transpose(after), strict=True):
        row(title, "real", values)


def omx():
    pushes, healthy = nad("force_sensor"), nad("motor_condition/pick_place_empty")
    for push, name in zip(pushes, ("sideways", "downward"), strict=True):
        cases = [(push, left_out(push, pushes + healthy))]
        title = f"OpenManipulator-X, {name} push left out (N)"
        rows(cases, "real", "0.49, trained on it", force_mae=title)


def on_harder_arm(scenario, seed):
    drawn, profile, _ = harder("so101", seed)
    return record(make_scenario(scenario, drawn.arm, seed), drawn.simulator()), profile


def pushes():
    rows(
        [on_harder_arm("pushes", seed) for seed in SCORED_SEEDS],
        "simulated",
        force_mae="2 to 8 N pushes, moving SO-101 (N)",
        contact_mae="… while pushed (N)",
        contact_coverage="… 90% intervals while pushed (%)",
    )
    squeezes = [on_harder_arm("squeeze", SCORED_SEEDS[0])]
    rows(squeezes, "simulated", false_force="Squeezes with no load, mean force (N)")


SECTIONS = {section.__name__: section for section in (payloads, second_arm, omx, pushes)}

if __name__ == "__main__":
    table.append(f"| Case | Data | {' | '.join(f'`{name}`' for name in COLUMNS)} | Published |")
    table.append("|---" * (3 + len(COLUMNS)) + "|")
    print(*table, sep="\n")
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
    if not sys.argv[1:]:
        page = ROOT / "docs/results.md"
        text = re.sub(
            r"(?m)^\| Case \| Data \|.*\n(\|.*\n)+", "\n".join(table) + "\n", page.read_text()
        )
        page.write_text(text)
