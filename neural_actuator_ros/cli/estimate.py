"""`neural-actuator estimate`."""

from pathlib import Path

from tyro.conf import Positional

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_distinct, check_output, check_plot


def main(
    file: Positional[Path],
    out: Path,
    model: str = "default",
    profile: Path | None = None,
    robot: str | None = None,
    positions_only: bool = False,
    plot: Path | None = None,
    force: bool = False,
) -> None:
    """Estimate force, contact and motor condition for each row of a recording.

    Args:
        file: A NAD file, a bag or a LeRobot dataset. Its force labels are never read.
        out: The CSV file to write.
        model: default, physics, momentum-observer, neural-actuator, or a model folder.
        profile: A profile from `identify`, or `default`; otherwise the recorded arm's own.
        robot: so101, so100, omx, franka or a YAML file, if the recording does not show which.
        positions_only: Use nothing but time, positions and goals.
        plot: Also draw the estimate into this image.
        force: Overwrite existing outputs.
    """
    if out.suffix.lower() == ".parquet":
        raise InputError(f"Estimates are written as CSV. End the name {out} with .csv.")
    check_distinct([out, plot] if plot else [out], inputs=[file, profile] if profile else [file])
    check_output(out, overwrite=force)
    if plot:
        check_plot(plot, overwrite=force)

    from neural_actuator_ros.cli.estimate_file import write_estimates
    from neural_actuator_ros.recordings.load import iter_recording

    chunks = iter_recording(file, robot, labels=False, every_row=True)
    if positions_only:
        chunks = (chunk.positions_only() for chunk in chunks)
    rows = write_estimates(chunks, out, profile=profile, model=model, plot=plot, overwrite=force)
    print(f"Wrote {rows} rows to {out}.")
