"""Sorting recordings into training and validation data, by NAD's folder names."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.markdown import code
from neural_actuator_ros.recordings.load import find_splits

_log = logging.getLogger(__name__)

_LISTED = 20


def split_recordings(
    data: Sequence[Path], validation: Sequence[Path] = ()
) -> tuple[list[Path], list[Path]]:
    """Return the training files and the validation files. Those in a `test` folder are in neither.

    Validation files are those under `validation`, and those of `data` in a folder of that name.
    """
    named = find_splits(validation)[1]
    held = {path.resolve() for path in named}
    found = find_splits(data)[1]
    tests = {path.resolve() for path, split in [*found.items(), *named.items()] if split == "test"}
    if tests:
        _log.info("Leaving out the %d recordings in `test` folders.", len(tests))
    held |= {path.resolve() for path, split in found.items() if split == "validation"}
    usable = {path.resolve(): path for path in [*found, *named] if path.resolve() not in tests}
    training = [path for real, path in usable.items() if real not in held]
    if data and not training:
        raise InputError(
            "Every recording is validation or test data, so none is left to train on. "
            "Add some that are not in a `validation` or `test` folder."
        )
    return training, [path for real, path in usable.items() if real in held]


def marked_degraded(paths: Sequence[Path]) -> set[Path]:
    """Return those with `degrade` in their path, below the folder that all of them share."""
    root = os.path.commonpath([path.parent for path in paths] or [Path()])
    return {path for path in paths if "degrade" in str(path.relative_to(root)).lower()}


def listed(paths: Sequence[Path]) -> str:
    """Name recordings for a model card, in Markdown."""
    names = [code(Path(*path.parts[-4:])) for path in paths[:_LISTED]]
    more = f" and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
    return ", ".join(names) + more or "none"
