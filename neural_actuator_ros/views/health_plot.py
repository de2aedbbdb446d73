"""Pictures of each motor's trend, across recordings and across check-ups."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.check_up.verdict import Trend
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.sensing.health.condition import FAULTY
from neural_actuator_ros.sensing.health.report import HealthReport
from neural_actuator_ros.views.health_json import NOT_ASSESSED
from neural_actuator_ros.views.health_text import summary
from neural_actuator_ros.views.plot_text import add_legend, literal_text

# Each kind's label, the factor to its unit, and the least that its axis shows either way.
_PANELS = {
    "friction": ("friction [%]", 100.0, 25.0),
    "strength": ("strength [%]", 100.0, 12.0),
    "play": ("play [°]", 180 / np.pi, 0.5),
    "bump": ("bump [N·m]", 1.0, 0.12),
}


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
            if field == "friction":
                values = np.where(report.assessed, values, np.nan)
            for joint, name in enumerate(report.arm.joint_names):
                style = {"color": f"C{joint}", "marker": "o", "markersize": 4, "markevery": [-1]}
                axes.plot(place, values[:, joint], label=name if number == 1 else None, **style)
            axes.axvline(number + 0.5, color="0.85", linewidth=0.8)
        axes.set_ylabel(label)
    for number, report in enumerate(reports, 1):
        if not report.assessed.any():
            panels[0].text(
                number,
                0.25,
                NOT_ASSESSED,
                ha="center",
                va="center",
                rotation=90 * (len(reports) > 6),
            )
    panels[0].axhline(FAULTY, color="0.4", linestyle="--", linewidth=0.8, label="flagged below")
    panels[0].set(ylim=(-0.03, 1.03), title="Each motor's trend; a gap is not assessed")
    add_legend(panels[0], panels[0], loc="upper left", bbox_to_anchor=(1, 1))
    panels[-1].set(xlabel="recording, as numbered in the report", xlim=(0.5, len(reports) + 0.5))
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    with atomic_output(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=110)


@literal_text()
def plot_histories(
    trends: Mapping[str, Trend | InputError], path: Path, *, overwrite: bool = False
) -> None:
    """Draw one row an arm: each joint's change since its baseline, by date."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(15, 2.9 * len(trends)), layout="constrained")
    rows = figure.subfigures(len(trends), squeeze=False)[:, 0]
    for row, (name, trend) in zip(rows, trends.items(), strict=True):
        if isinstance(trend, InputError):
            row.text(0.5, 0.5, f"{name}: {NOT_ASSESSED}, since its history is damaged", ha="center")
            continue
        row.suptitle(f"{name}: {summary(trend.present)}", x=0.01, ha="left")
        if trend.verdicts:
            panels = row.subplots(1, len(_PANELS), sharex=True, gridspec_kw={"wspace": 0.08})
            for axes, kind in zip(panels, _PANELS, strict=True):
                _draw_changes(axes, kind, trend)
            add_legend(
                panels[-1], panels[-1], loc="upper left", bbox_to_anchor=(1, 1.1), fontsize=9
            )
    with atomic_output(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=100)


def _draw_changes(axes: Any, kind: str, trend: Trend) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

    label, factor, least = _PANELS[kind]
    days = date2num([v.check_up.time.astimezone().replace(tzinfo=None) for v in trend.verdicts])
    flagged, baselines = [], []
    for index, name in enumerate(trend.present):
        points = []
        for day, verdict in zip(days, trend.verdicts, strict=True):
            if name in verdict.joints and (change := verdict.joints[name].changes.get(kind)):
                points.append((day, factor * change.value))
                flagged += points[-1:] * change.flagged
            else:  # No line leads from an old servo to a new one.
                points += [(day, np.nan), (day, 0.0)]
                baselines.append((day, 0.0))
        axes.plot(*np.transpose(points), ".-", color=f"C{index}", linewidth=1, label=name)
    for marked, marker, color, text in (
        (baselines, "s", "0.4", f"baseline; {NOT_ASSESSED}"),
        (flagged, "o", "black", "flagged"),
    ):
        x, y = np.reshape(marked, (-1, 2)).T
        axes.plot(x, y, marker, color=color, markersize=10, fillstyle="none", label=text)
    low, high = axes.get_ylim()
    margin = max(0.06 * np.ptp(days), 0.02)
    axes.set(ylabel=f"change in {label}", ylim=(min(1.1 * low, -least), max(1.1 * high, least)))
    axes.set_xlim(days.min() - margin, days.max() + margin)
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
