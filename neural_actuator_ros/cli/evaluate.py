"""`neural-actuator evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, UseAppendAction, arg


def main(
    data: Positional[tuple[Path, ...]],
    model: Annotated[UseAppendAction[tuple[tuple[str, ...], ...]], arg(metavar="MODEL ...")] = (),
    profile: Path | None = None,
    out: Path | None = None,
    hold_out: Literal["split", "file", "task", "payload"] | None = None,
    robot: str | None = None,
    positions_only: bool = False,
    force: bool = False,
) -> None:
    """Score force, pose and motor condition beside the baselines, on recordings held out.

    Args:
        data: NAD files, bags or folders of them, of one arm type. Unlabelled rows count as 0 N.
        model: Shipped names or model folders; otherwise all that are shipped for the arm.
        profile: Use this profile. Otherwise one is fitted anew, without the recordings scored.
        out: A folder for the tables, JSON and plots.
        hold_out: What to keep out of each fit. The default is split where there are `test`
            folders and others, and otherwise file.
        robot: so101, so100, omx, franka or a YAML file, if the recordings do not show which.
        positions_only: Use nothing but time, positions and goals.
        force: Overwrite an earlier evaluation.
    """
    from neural_actuator_ros.evaluation import report
    from neural_actuator_ros.evaluation.cases import load_cases
    from neural_actuator_ros.evaluation.evaluate import evaluate
    from neural_actuator_ros.evaluation.tables import format_tables
    from neural_actuator_ros.outputs import atomic_output, check_distinct, check_folder_output

    models = [name for names in model for name in names]
    if out:
        folders = [Path(name) for name in models if Path(name).exists()]
        check_distinct([out], inputs=[*data, *folders, *filter(None, [profile])])
        check_folder_output(out, report.RESULTS, "earlier evaluation", overwrite=force)
    cases = load_cases(data, robot, positions_only=positions_only)
    evaluation = evaluate(cases, models, profile, hold_out)
    summary = report.summarize(evaluation) | {"positions_only": positions_only}
    print(tables := format_tables(summary))
    if out:
        from neural_actuator_ros.views.report_plots import save_plots

        with atomic_output(out, overwrite=force) as draft:
            draft.mkdir()
            (draft / "results.md").write_text(tables, encoding="utf-8")
            (draft / report.RESULTS).write_text(report.to_json(summary), encoding="utf-8")
            save_plots(evaluation, summary, draft)
        print(f"Wrote the tables, JSON and plots to {out}.")
