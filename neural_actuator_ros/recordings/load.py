"""One way in for every kind of recording."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags.folders import (
    METADATA,
    is_bag_folder,
    is_held_back,
    is_storage_file,
    newest_recording,
)
from neural_actuator_ros.recordings.lerobot.layout import is_arm_of_dataset, is_dataset
from neural_actuator_ros.recordings.lfs import refuse_pointer
from neural_actuator_ros.recordings.nad.file import iter_nad
from neural_actuator_ros.recordings.screening import concatenate

logger = logging.getLogger(__name__)

SPLITS = ("test", "validation", "train")
"""NAD's folders. The first wins, so that nothing under `test` is ever fitted on."""

_NAD_SUFFIXES = (".csv", ".tsv", ".parquet")


def load_recording(
    path: str | Path,
    robot: str | Path | ArmType | None = None,
    *,
    labels: bool = True,
    every_row: bool = False,
) -> Trajectory:
    """Return a whole recording. `iter_recording` describes the arguments."""
    whole = concatenate(iter_recording(path, robot, labels=labels, every_row=every_row))
    if every_row or whole.goal is None:
        return whole
    # Chunks from before the first command have no goal channel, and so pass the screening.
    commanded = np.isfinite(whole.goal[:, whole.arm.arm_joints]).all(axis=1)
    if commanded.all():
        return whole
    logger.warning("%s: rows before the first goal, left out: %d.", path, (~commanded).sum())
    return whole[np.flatnonzero(commanded)]


def iter_recording(
    path: str | Path,
    robot: str | Path | ArmType | None = None,
    *,
    labels: bool = True,
    every_row: bool = False,
) -> Iterator[Trajectory]:
    """Yield a NAD file or a bag a few thousand frames at a time, and log its flaws at the end.

    A LeRobot dataset comes an episode at a time, each with its own `source`, after a gap in time.

    Args:
        robot: The arm type, where the recording does not show it.
        labels: Whether to read the force labels.
        every_row: Keep the rows that repeat a stamp or lack a reading. Otherwise time strictly
            increases, and NaN remains only in temperatures and in columns without any reading.
    """
    path = locate(path)
    if is_dataset(path) or is_arm_of_dataset(path):
        from neural_actuator_ros.recordings.lerobot.reader import iter_dataset

        return iter_dataset(path, robot, every_row=every_row)
    for file in path.iterdir() if path.is_dir() else [path]:
        if file == path or is_storage_file(file):
            refuse_pointer(file)
    if path.is_dir() or is_storage_file(path) or path.suffix == ".bag":
        from neural_actuator_ros.recordings.bags.reader import iter_bag

        return iter_bag(path, robot, labels=labels, every_row=every_row)
    return iter_nad(path, robot, labels=labels, every_row=every_row)


def find_recordings(paths: Iterable[str | Path]) -> list[Path]:
    """Replace each folder by the NAD files, bags and datasets under it, sorted, each once."""
    found: dict[Path, Path] = {}
    for path in map(locate, paths):
        inside = list(_walk(path)) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no CSV file, parquet file or bag. Check the path.")
        for recording in inside:
            found.setdefault(recording.resolve(), recording)
    return list(found.values())


def find_splits(paths: Sequence[str | Path]) -> tuple[Path, dict[Path, str]]:
    """Return the folder that `paths` share, and each recording's absolute path with its split."""
    given = [Path(os.path.abspath(locate(path))) for path in paths]  # noqa: PTH100 - keeps links
    found = [recording for path in given for recording in find_recordings([path])]
    top = Path(os.path.commonpath([*given, *(path.parent for path in found)] or [Path()]))
    names: dict[Path, list[Path]] = {}
    for path in found:
        names.setdefault(path.resolve(), []).append(path)
    return top, {same[0]: split_of(same, top) for same in names.values()}


def split_of(names: Sequence[Path], top: Path) -> str:
    """Return the split of the recording with these names, or nothing if it is in none.

    Its folders below `top` decide, and failing those `top` itself. Folders above do not count.
    """
    folders = {part.lower() for name in names for part in name.parent.relative_to(top).parts}
    return next((s for among in (folders, [top.name.lower()]) for s in SPLITS if s in among), "")


def locate(path: str | Path) -> Path:
    """Return where the recording that a user means by `path` is."""
    path = newest_recording(Path(path).expanduser())
    if path.exists() or is_arm_of_dataset(path):
        return path.parent if path.name == METADATA else path
    raise InputError(f"{path} does not exist. Check the path.")


def _walk(folder: Path) -> Iterator[Path]:
    paths = sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    tables = [path for path in paths if path.suffix.lower() in _NAD_SUFFIXES]
    # A CSV file inside a bag's folder is the bag once more; one beside a bare file need not be.
    is_bag = is_bag_folder(folder) and (not tables or (folder / METADATA).exists())
    if is_bag or is_dataset(folder):
        yield newest_recording(folder)
        return
    for path in paths:
        if not path.is_dir():
            if path in tables or is_storage_file(path):
                yield path
        elif is_held_back(path):
            logger.warning("Leaving out %s, which did not end well. Name it to read it.", path)
        elif not folder.resolve().is_relative_to(path.resolve()):
            yield from _walk(path)
