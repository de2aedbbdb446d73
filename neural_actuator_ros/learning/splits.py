"""Sorting recordings into training and validation data, by NAD's folder names."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.markdown import code
from neural_actuator_ros.recordings.load import find_recordings

_log = logging.getLogger(__name__)

_LISTED = 20


def split_recordings(
    data: Sequence[Path], validation: Sequence[Path] = ()
) -> tuple[list[Path], list[Path]]:
    """Return the training files and the validation files. Those in a `test` folder are in neither.

    Validation files are those under `validation`, and those of `data` in a folder of that name.
    """
    found = _with_folders([*data, *validation])
    tests = {path for path, folders in found.items() if "test" in folders}
    if tests:
        _log.info("Leaving out the %d recordings in `test` folders.", len(tests))
    held = {path for path, folders in found.items() if "validation" in folders}
    named = {path.resolve() for path in find_recordings(validation)}
    held |= {path for path in found if path.resolve() in named}
    usable = [path for path in found if path not in tests]
    training = [path for path in usable if path not in held]
    if data and not training:
        raise InputError(
            "Every recording is validation or test data, so none is left to train on. "
            "Add some that are not in a `validation` or `test` folder."
        )
    return training, [path for path in usable if path in held]


def marked_degraded(paths: Sequence[Path]) -> set[Path]:
    """Return those with `degrade` in their path, below the folder that all of them share."""
    root = os.path.commonpath([path.parent for path in paths] or [Path()])
    return {path for path in paths if "degrade" in str(path.relative_to(root)).lower()}


def listed(paths: Sequence[Path]) -> str:
    """Name recordings for a model card, in Markdown."""
    names = [code(Path(*path.parts[-4:])) for path in paths[:_LISTED]]
    more = f" and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
    return ", ".join(names) + more or "none"


def _with_folders(given: Sequence[Path]) -> dict[Path, set[str]]:
    """Map each recording's absolute path to its folders' names, from the one given on down."""
    found: dict[Path, set[str]] = {}
    first_names: dict[Path, Path] = {}
    for top in (Path(os.path.abspath(path.expanduser())) for path in given):  # noqa: PTH100
        for path in find_recordings([top]):
            names = {path.parent.name, *path.relative_to(top.parent).parent.parts}
            key = first_names.setdefault(path.resolve(), path)
            found.setdefault(key, set()).update(name.lower() for name in names)
    return found
