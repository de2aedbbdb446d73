"""`neural-actuator health`."""

import math
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tyro.conf import Positional

from neural_actuator_ros.arm.status import Code

if TYPE_CHECKING:
    from neural_actuator_ros.sensing.health.report import HealthReport


def main(
    files: Positional[list[Path]],
    profile: Path | None = None,
    robot: str | None = None,
    plot: Path | None = None,
    force: bool = False,
) -> None:
    """Report each motor's condition in recordings of one arm, and its trend across them.

    Args:
        files: NAD files, bags, LeRobot datasets or folders of them, oldest first.
        profile: A profile from `identify`, made while the arm was healthy; otherwise the recorded
            arm's own. Without one, only friction that grows within a recording counts as a fault.
        robot: so101, so100, omx, franka or a YAML file, if the recordings do not show which.
        plot: Draw the trend into this image.
        force: Overwrite an existing plot.
    """
    from neural_actuator_ros.arm.store import choose_profile
    from neural_actuator_ros.errors import InputError
    from neural_actuator_ros.outputs import check_distinct, check_plot
    from neural_actuator_ros.recordings.load import find_recordings, iter_recording
    from neural_actuator_ros.sensing.health.report import report_health
    from neural_actuator_ros.views.health_plot import plot_health

    paths = find_recordings(files)
    if not paths:
        raise InputError("No recording was given. Name at least one file or folder.")
    if plot:
        check_distinct([plot], inputs=[*paths, *([profile] if profile else [])])
        check_plot(plot, overwrite=force)
    reports: list[HealthReport] = []
    choices = {}
    for path in paths:
        first = next(parts := iter_recording(path, robot, labels=False))
        if (key := (first.arm.name, first.identity)) not in choices:
            choices[key] = choose_profile(first.arm, first.identity, profile).announce()
        report = report_health(chain([first], parts), choices[key])
        if reports and report.arm.name != reports[0].arm.name:
            raise InputError(
                f"{path} is of the {report.arm.name} and {paths[0]} of the "
                f"{reports[0].arm.name}. Give recordings of one arm."
            )
        reports.append(report)
        print(f"{len(reports)}. {path} ({report.time[-1]:.0f} s)", *_lines(report), sep="\n")
    flagged = sum(any(report.findings) for report in reports)
    print(f"A motor is flagged in {flagged} of {len(reports)} recording(s).")
    for message in dict.fromkeys(r.profile.message for r in reports if r.profile.level):
        print(message)
    if plot:
        plot_health(reports, plot, overwrite=force)
        print(f"Wrote {plot}.")


def _lines(report: "HealthReport") -> list[str]:
    import numpy as np

    width = max(map(len, report.arm.joint_names))
    lines = [f"   {'motor':<{width}}  lowest condition  added friction [N·m]  hottest [°C]"]
    columns = (report.lowest, report.friction[-1], np.fmax.reduce(report.temperature))
    for name, condition, friction, hottest in zip(report.arm.joint_names, *columns, strict=True):
        cells = (
            _cell(condition, ".2f", 16),
            _cell(friction, "+.2f", 20),
            _cell(hottest, ".0f", 12),
        )
        lines.append(f"   {name:<{width}}  " + "  ".join(cells))
    for name, findings in zip(report.arm.joint_names, report.findings, strict=True):
        for level, code, text in findings:
            lines.append(f"   {level.name}: {text if code is Code.WORN else f'{name}: {text}'}")
    return [*lines, ""]


def _cell(value: float, style: str, width: int) -> str:
    return ("-" if math.isnan(value) else format(value, style)).rjust(width)
