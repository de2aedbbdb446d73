"""`neural-actuator health` on recordings."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from neural_actuator_ros.arm.store import choose_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_distinct
from neural_actuator_ros.recordings.dates import oldest_first, recording_date
from neural_actuator_ros.recordings.load import find_recordings, iter_recording
from neural_actuator_ros.sensing.health.report import HealthReport, report_health
from neural_actuator_ros.views import health_text
from neural_actuator_ros.views.health_json import recording_document, worst_status
from neural_actuator_ros.views.health_plot import plot_health


def judge_recordings(
    files: Sequence[Path],
    profile: Path | None,
    robot: str | None,
    plot: Path | None,
    *,
    overwrite: bool,
) -> dict[str, Any]:
    """Print each motor's condition in each recording, oldest first. Return the same for JSON."""
    found: dict[Path, tuple[int, Path]] = {}
    for number, file in enumerate(files):
        for path in find_recordings([file]):
            found.setdefault(path.resolve(), (number, path))
    arguments, paths = zip(*found.values(), strict=True)
    if plot:
        check_distinct([plot], inputs=[*paths, *([profile] if profile else [])])
    reports: list[HealthReport] = []
    choices, dates = {}, []
    for path in paths:
        first = next(parts := iter_recording(path, robot, labels=False))
        if reports and first.arm.name != reports[0].arm.name:
            raise InputError(
                f"{path} is of the {first.arm.name} and {paths[0]} of the "
                f"{reports[0].arm.name}. Give recordings of one arm."
            )
        if first.identity not in choices:
            choices[first.identity] = choose_profile(first.arm, first.identity, profile).announce()
        dates.append(recording_date(path, first))
        reports.append(report_health(chain([first], parts), choices[first.identity]))
    dated = [(paths[i], dates[i], reports[i]) for i in oldest_first(dates, arguments)]
    for number, (path, date, report) in enumerate(dated, 1):
        day = f"{'' if date.recorded else 'saved '}{health_text.local(date.time)}"
        print(f"{number}. {path} ({report.time[-1]:.0f} s, {day})")
        print(*health_text.recording_lines(report), "", sep="\n")
    reports = [report for *_, report in dated]
    print(health_text.recordings_summary(reports))
    for message in dict.fromkeys(r.profile.message for r in reports if r.profile.level):
        print(message)
    if plot:
        plot_health(reports, plot, overwrite=overwrite)
    documents = [recording_document(*one) for one in dated]
    return {"status": worst_status(d["status"] for d in documents), "recordings": documents}
