"""Sorting recordings into training and validation data, by NAD's folder names."""

import logging
from collections.abc import Sequence
from pathlib import Path

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.load import find_recordings

_log = logging.getLogger(__name__)

_LISTED = 20


def split_recordings(
    data: Sequence[Path], validation: Sequence[Path] = ()
) -> tuple[list[Path], list[Path]]:
    """Return the training files and the validation files. Those in a `test` folder are in neither.

    Validation files are those under `validation`, and those of `data` in a folder of that name.
    """
    found, named = find_recordings(data), find_recordings(validation)
    held = {path.resolve(): path for path in named}
    held |= {path.resolve(): path for path in found if _folder(path) == "validation"}
    if tests := sum(_folder(path) == "test" for path in (*found, *named)):
        _log.info("Leaving out the %d recordings in `test` folders.", tests)
    training = [path for path in found if path.resolve() not in held and _folder(path) != "test"]
    if data and not training:
        raise InputError(
            "Every recording is validation or test data, so none is left to train on. "
            "Add some that are not in a `validation` or `test` folder."
        )
    return training, [path for path in held.values() if _folder(path) != "test"]


def listed(paths: Sequence[Path]) -> str:
    """Name recordings for a model card, in Markdown."""
    names = [f"`{Path(*path.parts[-4:])}`" for path in paths[:_LISTED]]
    more = f" and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
    return ", ".join(names) + more or "none"


def _folder(path: Path) -> str:
    return path.absolute().parent.name.lower()
