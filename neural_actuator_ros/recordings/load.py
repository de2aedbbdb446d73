"""One way in for every kind of recording."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad import iter_nad
from neural_actuator_ros.recordings.screening import concatenate

_NAD_SUFFIXES = (".csv", ".tsv", ".parquet")


def load_recording(
    path: str | Path,
    robot: str | Path | ArmType | None = None,
    *,
    labels: bool = True,
    every_row: bool = False,
) -> Trajectory:
    """Return a whole recording. `iter_recording` describes the arguments."""
    return concatenate(iter_recording(path, robot, labels=labels, every_row=every_row))


def iter_recording(
    path: str | Path,
    robot: str | Path | ArmType | None = None,
    *,
    labels: bool = True,
    every_row: bool = False,
) -> Iterator[Trajectory]:
    """Yield a NAD file or a bag a few thousand frames at a time, and log its flaws at the end.

    Args:
        robot: The arm type, where the recording does not show it.
        labels: Whether to read the force labels.
        every_row: Keep the rows that repeat a stamp or lack a reading. Otherwise time strictly
            increases, and NaN remains only in temperatures and in columns without any reading.
    """
    path = _existing(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder and no bag. Name one of the recordings in it.")
    return iter_nad(path, robot, labels=labels, every_row=every_row)


def find_recordings(paths: Iterable[str | Path]) -> list[Path]:
    """Replace each folder by the NAD files and bags under it, in name order, each once."""
    found: dict[Path, Path] = {}
    for path in map(_existing, paths):
        inside = list(_walk(path)) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no CSV file, parquet file or bag. Check the path.")
        for recording in inside:
            found.setdefault(recording.resolve(), recording)
    return list(found.values())


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(files):
            if name.lower().endswith(_NAD_SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def _existing(path: str | Path) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    return path
