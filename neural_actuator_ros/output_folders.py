"""Keeping `--force` from deleting a folder that the command did not write."""

from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_output


def check_folder_output(path: Path, marker: str, kind: str, *, force: bool) -> None:
    """Refuse what exists, unless forced and it is empty or holds the file `marker` of its kind."""
    check_output(path, force=force)
    if path.exists() and not (
        path.is_dir() and ((path / marker).exists() or not any(path.iterdir()))
    ):
        raise InputError(f"{path} is no {kind}, so it will not be replaced. Choose another name.")
