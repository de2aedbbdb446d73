"""The last step of `make demo`: the estimate for its NAD file, beside the simulator's truth."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.views.plot_text import add_legend, literal_text


@literal_text()
def plot_demo(recording: Path, out: Path) -> float:
    """Draw the plot, and return the force's mean absolute error over the three axes [N]."""
    trajectory = load_recording(recording)
    time, truth = trajectory.time - trajectory.time[0], trajectory.force_or_zero()
    estimates = estimate_trajectory(trajectory)
    error = float(np.nanmean(abs(estimates.force - truth)))

    figure = Figure(figsize=(9, 6), layout="constrained")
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
        axes.set(ylabel=f"force {name} [N]", ylim=(-4.5, 4.5))
    health.plot(time, estimates.condition, label=list(trajectory.arm.joint_names))
    health.set(xlabel="time [s]", ylabel="motor condition", ylim=(-0.05, 1.05))
    for axes in (panels[0], health):
        add_legend(axes, axes, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    with atomic_output(out, overwrite=True) as draft:
        figure.savefig(draft, dpi=100)
    return error


if __name__ == "__main__":
    source, picture = map(Path, sys.argv[1:])
    print(f"Drew {picture}. Simulated force error: {plot_demo(source, picture):.2f} N MAE.")
