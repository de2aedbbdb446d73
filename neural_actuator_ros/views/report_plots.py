"""An evaluation's pictures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neural_actuator_ros.evaluation.condition_classifiers import measured_effort
from neural_actuator_ros.evaluation.evaluate import Evaluation
from neural_actuator_ros.evaluation.methods import Run
from neural_actuator_ros.evaluation.phases import airborne_frames
from neural_actuator_ros.evaluation.report import by_method
from neural_actuator_ros.views.plot_text import add_legend, literal_text

_PANELS = {
    "force_mae": "published protocol",
    "airborne_vertical_mae": "vertical, in the air",
    "false_force": "false force in free motion",
}
_NOT_DRAWN = ("zero", "fixed weight on squeeze", "ID-Linear")
_MAX_POINTS = 20_000


@literal_text()
def save_plots(evaluation: Evaluation, summary: Mapping[str, Any], folder: Path) -> None:
    for name, figure in _figures(evaluation, summary):
        # Cut to what a file system takes. Names that differ only in signs get a number.
        name = (
            re.sub(r"[^\w]+", "-", name).strip("-")[-120:].encode()[-240:].decode(errors="ignore")
        )
        paths = (folder / f"{name}{f'-{n}' * (n > 1)}.png" for n in count(1))
        if figure.axes:
            figure.savefig(next(path for path in paths if not path.exists()), dpi=100)


def _figures(evaluation: Evaluation, summary: Mapping[str, Any]) -> Iterator[tuple[str, Figure]]:
    yield "force", _overview(summary["methods"])
    methods = by_method(evaluation.runs)
    for method, runs in methods.items():
        if runs[0].torque is not None:
            yield f"torque {method}", _torque_against_effort(runs)
    drawn = [method for method in methods if method not in _NOT_DRAWN]
    colors = {method: f"C{place}" for place, method in enumerate(drawn)}
    for group, case in {run.case.group: run.case for run in reversed(evaluation.runs)}.items():
        runs = [run for run in evaluation.runs if run.case is case and run.method in colors]
        yield f"task {group}", _over_time(runs, colors)


def _overview(methods: Mapping[str, Any]) -> Figure:
    scores = {name: m["scores"] for name, m in methods.items() if "force_mae" in m["scores"]}
    panels = [name for name in _PANELS if any(np.isfinite(s[name]) for s in scores.values())]
    labels = [f"{name} (seen: {methods[name]['seen']})" for name in scores]
    figure = Figure(figsize=(4 + 3 * len(panels), 1.2 + 0.4 * len(scores)), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, name in zip(row, panels, strict=True):
        axes.bar_label(axes.barh(labels, [s[name] for s in scores.values()]), fmt=" %.2f")
        axes.set(title=_PANELS[name], xlabel="mean error [N]", xmargin=0.2)
    row[0].invert_yaxis()
    return figure


def _over_time(runs: Sequence[Run], colors: Mapping[str, str]) -> Figure:
    """Draw the force beside its label, and each joint's pose error."""
    case = runs[0].case
    recording, arm = case.recording, case.recording.arm
    time, airborne = recording.time - recording.time[0], airborne_frames(recording)
    figure = Figure(figsize=(13, 8), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False)[0]
    forces, poses = left.subplots(3, sharex=True, sharey=True), right.subplots(len(arm.joints))
    for axis, (axes, name) in enumerate(zip(forces, "xyz", strict=True)):
        axes.plot(time, recording.force_or_zero()[:, axis], color="black", lw=1.5, label="label")
        if airborne.any():
            place = axes.get_xaxis_transform()
            axes.fill_between(time, 0, 1, airborne, transform=place, color="0.92", label="airborne")
        axes.set_ylabel(f"force {name} [N]")
    for run in runs:
        style = {"color": colors[run.method], "lw": 1.0, "label": run.method}
        if run.force is not None:
            for axes, values in zip(forces, run.force.T, strict=True):
                axes.plot(time, values, **style)
        if run.position is not None:
            for axes, error in zip(poses, (run.position - recording.position).T, strict=True):
                axes.plot(time, np.degrees(error), **style)
    for axes, name in zip(poses, arm.joint_names, strict=True):
        axes.set_ylabel(name, fontsize="small")
        axes.tick_params(labelbottom=axes is poses[-1])
    for side, column, title in ((left, forces, case.name), (right, poses, "pose error [degrees]")):
        column[0].set_title(title)
        column[-1].set_xlabel("time [s]")
        add_legend(side, column[0], loc="outside lower center", ncols=3)
    return figure


def _torque_against_effort(runs: Sequence[Run]) -> Figure:
    """Draw nothing where the recordings measured no effort."""
    arm = runs[0].case.recording.arm
    figure = Figure(figsize=(11, 3 * -(-len(arm.joints) // 3)), layout="constrained")
    measured = [(run.torque, measured_effort(run.case.recording)) for run in runs]
    pairs = [(torque, *effort) for torque, effort in measured if effort and torque is not None]
    if not pairs:
        return figure
    unit = pairs[0][1]
    rows = np.hstack([(effort, torque) for torque, name, effort in pairs if name == unit])
    rows = rows[:, np.isfinite(rows).all(axis=(0, 2))]
    rows = rows[:, :: rows.shape[1] // _MAX_POINTS + 1]
    for index, name in enumerate(arm.joint_names):
        effort, torque = rows[..., index]
        varies = len(effort) > 1 and np.ptp(effort) > 0 and np.ptp(torque) > 0
        title = f"{name}: r = {np.corrcoef(effort, torque)[0, 1]:.2f}" if varies else name
        axes = figure.add_subplot(-(-len(arm.joints) // 3), 3, index + 1)
        axes.plot(effort, torque, ".", markersize=2, alpha=0.3)
        axes.set(title=title, xlabel=f"measured {unit}", ylabel="torque [N·m]")
    figure.suptitle(f"Actuator torque by {runs[0].method}, against measured effort")
    return figure
