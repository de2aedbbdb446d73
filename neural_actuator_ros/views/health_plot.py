"""A picture of each motor's trend across recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.sensing.health.condition import FAULTY
from neural_actuator_ros.sensing.health.report import HealthReport
from neural_actuator_ros.views.plot_text import add_legend, literal_text


@literal_text()
def plot_health(reports: Sequence[HealthReport], path: Path, *, overwrite: bool = False) -> None:
    """Give each recording the same width, so that a long one does not hide the others."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    labels = {"condition": "condition", "friction": "added friction [N·m]"}
    if any(np.isfinite(report.temperature).any() for report in reports):
        labels["temperature"] = "temperature [°C]"
    figure = Figure(figsize=(10, 2.4 * len(labels) + 0.5), layout="constrained")
    panels = figure.subplots(len(labels), sharex=True)
    for axes, (field, label) in zip(panels, labels.items(), strict=True):
        for number, report in enumerate(reports, 1):
            place = number - 0.45 + 0.9 * report.time / max(report.time[-1], 1e-9)
            values = getattr(report, field)
            for joint, name in enumerate(report.arm.joint_names):
                style = {"color": f"C{joint}", "marker": "o", "markersize": 4, "markevery": [-1]}
                axes.plot(place, values[:, joint], label=name if number == 1 else None, **style)
            axes.axvline(number + 0.5, color="0.85", linewidth=0.8)
        axes.set_ylabel(label)
    panels[0].axhline(FAULTY, color="0.4", linestyle="--", linewidth=0.8, label="flagged below")
    panels[0].set(ylim=(-0.03, 1.03), title="Each motor's trend; a gap is not assessed")
    add_legend(panels[0], panels[0], loc="upper left", bbox_to_anchor=(1, 1))
    panels[-1].set(xlabel="recording, as numbered in the report", xlim=(0.5, len(reports) + 0.5))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    with atomic_output(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=110)
