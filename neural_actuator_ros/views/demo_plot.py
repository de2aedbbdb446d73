"""The last step of `make demo`: the estimate for its NAD file, beside the simulator's truth."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.views.plot_text import add_legend, literal_text


class Step(NamedTuple):
    """Something that the arm did, from `start` to `end` by the recording's clock [s]."""

    start: float
    end: float
    label: str


@literal_text()
def plot_demo(recording: Path, out: Path, steps: Sequence[Step]) -> float:
    """Draw the plot, and return the force's mean absolute error over the three axes [N]."""
    trajectory = load_recording(recording)
    time, truth = trajectory.time, trajectory.force_or_zero()
    estimates = estimate_trajectory(trajectory)
    error = float(np.nanmean(abs(estimates.force - truth)))

    figure = Figure(figsize=(12, 7), layout="constrained")
    figure.suptitle(
        f"Simulated {trajectory.arm.name}: force from servo telemetry, MAE {error:.2f} N"
    )
    *panels, health = figure.subplots(4, sharex=True)
    columns = zip(panels, "xyz", estimates.force.T, estimates.sigma.T, truth.T, strict=True)
    for axes, name, force, sigma, true in columns:
        axes.plot(time, true, color="black", linewidth=1, label="truth", zorder=3)
        axes.plot(time, force, color="tab:red", label="estimate")
        band = (force - sigma, force + sigma)
        axes.fill_between(time, *band, color="tab:red", alpha=0.2, linewidth=0, label="±1 s.d.")
        axes.set(ylabel=f"force {name} [N]", ylim=(-5.0, 5.0))
    health.plot(time, estimates.condition, label=list(trajectory.arm.joint_names))
    health.set(xlabel="time [s]", ylabel="motor condition", ylim=(-0.05, 1.05))
    note = "This arm has no baseline, so a motor is assessed only once its friction grows."
    health.text(0.01, 0.9, note, fontsize="small", va="top", transform=health.transAxes)
    for index, step in enumerate(steps):
        for axes in (*panels, health):
            axes.axvspan(
                step.start, step.end, color=("0.93", "0.85")[index % 2], linewidth=0, zorder=0
            )
        panels[0].annotate(
            step.label,
            ((step.start + step.end) / 2, 1.0),
            (0.0, 8.0 + 28.0 * (index % 2)),  # In two rows, as a short step's label is the wider.
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            horizontalalignment="center",
            fontsize="small",
            arrowprops={"arrowstyle": "-", "color": "0.5"},
        )
    for axes in (panels[0], health):
        add_legend(axes, axes, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    with atomic_output(out, overwrite=True) as draft:
        figure.savefig(draft, dpi=100)
    return error
