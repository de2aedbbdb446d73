"""`neural-actuator download`."""

from pathlib import Path
from typing import Literal


def main(
    out: Path,
    robot: Literal["so101", "omx", "franka"] | None = None,
    format: Literal["csv", "parquet"] = "csv",
    force: bool = False,
) -> None:
    """Fetch the Neural Actuation Dataset from the Hugging Face Hub, without its videos.

    Args:
        out: The folder to write, with one file a recording.
        robot: Fetch only this arm's recordings.
        format: The same rows either way; parquet takes far fewer requests.
        force: Overwrite an earlier download.
    """
    from neural_actuator_ros.recordings.nad.download import download_nad

    count = download_nad(out, robot, parquet=format == "parquet", overwrite=force)
    print(f"Wrote {count} recordings to {out}.")
