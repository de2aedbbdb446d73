"""The recordings to score, each with what its path and labels say about it."""

import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.evaluation.phases import weight_frames
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.recordings.load import SPLITS, find_splits, load_recording, split_of
from neural_actuator_ros.recordings.nad.parquet_table import is_packed, unpack
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.table import published_rows

logger = logging.getLogger(__name__)

_LOAD_IN_NAME = re.compile(r"(^|_)((with_)?(object_)?\d+g|empty|no_force|ref|degrade)(?=_|$)")
_FEWEST_FRAMES = 10


@dataclass(frozen=True, eq=False)
class Case:
    """One recording.

    Attributes:
        name: Its path, below the folder that all the recordings share.
        split: train, validation or test, if it is in or under such a folder; otherwise empty.
        task: The motion, such as `pick_and_place`, whatever the payload.
        payload: Its labelled weight, to the nearest 10 g.
        group: The task with its payload. The published protocol weighs each of these equally.
        degraded: Whether its path marks a restricted third joint, as NAD's do.
    """

    name: str
    recording: Trajectory
    fingerprint: str
    split: str
    task: str
    payload: int
    group: str
    degraded: bool


def load_cases(
    data: Sequence[Path], robot: str | None = None, *, positions_only: bool = False
) -> list[Case]:
    """Load recordings of one arm type, each once, however many copies there are."""
    found: dict[tuple[str, bytes], tuple[Path, str, Trajectory]] = {}
    top, splits = find_splits(data)
    for path, split, recording in _recordings(top, splits, robot):
        if len(recording) < _FEWEST_FRAMES:
            raise InputError(f"{path} has only {len(recording)} usable rows. Leave it out.")
        # Copies must go, or a file held out would still be fitted on.
        key = fingerprint(recording), (recording.force_or_zero().round(2) + 0.0).tobytes()
        first, _, other = next(iter(found.values()), (path, split, recording))
        if recording.arm.name != other.arm.name:
            raise InputError(
                f"{path} is of the {recording.arm.name} and {first} of the {other.arm.name}. "
                "Evaluate one arm type at a time."
            )
        if key in found:
            logger.warning("Leaving out %s: it is a copy of %s.", path, found[key][0])
        found.setdefault(key, (path, split, recording))
    if not found:
        raise InputError("There is nothing to evaluate. Name NAD files, bags or folders of them.")
    parents = [path.parent for path, *_ in found.values()]
    shared = Path(os.path.commonpath(parents))
    folders = [_task_folder(parent, shared) for parent in parents]
    root = Path(os.path.commonpath([shared, *(folder.parent for folder in folders)]))
    return [
        _case(path, root, folder, split, recording, positions_only)
        for (path, split, recording), folder in zip(found.values(), folders, strict=True)
    ]


def _recordings(
    top: Path, splits: dict[Path, str], robot: str | None
) -> Iterator[tuple[Path, str, Trajectory]]:
    for path, split in splits.items():
        if not is_packed(path):
            yield path, split, load_recording(path, robot)
            continue
        with tempfile.TemporaryDirectory() as folder:
            for part in unpack(path, Path(folder)):
                name = path.parent / part.relative_to(folder)
                recording = replace(load_recording(part, robot), source=str(name))
                yield name, split_of([name], top), recording


def _task_folder(folder: Path, shared: Path) -> Path:
    """Return a recording's folder without the parts that name a split."""
    top = shared.parent if folder == shared else shared
    return top.joinpath(*(p for p in folder.relative_to(top).parts if p.lower() not in SPLITS))


def _case(
    path: Path, root: Path, folder: Path, split: str, recording: Trajectory, positions_only: bool
) -> Case:
    digest = fingerprint(recording)
    recording = recording[published_rows(Layout(recording.arm), len(recording))]
    weights = -recording.force_or_zero()[weight_frames(recording), 2]
    payload = 10 * round(100 * float(np.median(weights)) / GRAVITY) if len(weights) else 0
    motions = [_LOAD_IN_NAME.sub("", part) for part in folder.parts]
    group = str(folder.relative_to(root))
    return Case(
        name=str(path.relative_to(root)),
        recording=recording.positions_only() if positions_only else recording,
        fingerprint=digest,
        split=split,
        task=next(motion for motion in reversed(motions) if motion),
        payload=payload,
        group=f"{group}, {payload} g" if payload and f"{payload}g" not in group else group,
        degraded="degrade" in str(path.relative_to(root)).lower(),
    )
