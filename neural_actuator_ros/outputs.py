"""Writing files and folders whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from neural_actuator_ros.errors import InputError

_PICTURES = (".png", ".pdf", ".svg", ".jpg")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_output(path: Path, *, overwrite: bool = False) -> None:
    """Refuse an output that exists. Call it before long work, to fail early."""
    # Moving a file into place would replace a device such as /dev/null itself.
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a device or a pipe. Name a file to write.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --force.")


def check_folder_output(path: Path, marker: str, kind: str, *, overwrite: bool) -> None:
    """Refuse what exists, unless forced and it is empty or holds the file `marker` of its kind."""
    check_output(path, overwrite=overwrite)
    if path.exists() and not (
        path.is_dir() and ((path / marker).exists() or not any(path.iterdir()))
    ):
        raise InputError(f"{path} is no {kind}, so it will not be replaced. Choose another name.")


def check_plot(path: Path, *, overwrite: bool) -> None:
    """Refuse an image that could not be written, before the long work."""
    if path.suffix.lower() not in _PICTURES:
        raise InputError(f"Cannot draw into {path}. End its name with {', '.join(_PICTURES)}.")
    check_output(path, overwrite=overwrite)


def check_distinct(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that would replace an input or another output, even with `--force`."""
    taken = [path.resolve() for path in inputs]
    for output in outputs:
        place = output.resolve()
        # In a bag's or a dataset's folder, only tables and pictures can be earlier outputs.
        is_part = place.is_file() and place.suffix.lower() not in (".csv", *_PICTURES)
        if any(p.is_relative_to(place) or (is_part and place.is_relative_to(p)) for p in taken):
            raise InputError(f"{output} would replace a file that is in use. Choose another name.")
        taken.append(place)


@contextmanager
def atomic_output(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path at which to create a file or folder; move it to `path` if all goes well.

    The yielded path has the same name as `path`, for writers that go by the suffix.
    """
    check_output(path, overwrite=overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=f".{path.name}.partial-", dir=path.parent))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    try:
        draft = staging / path.name
        yield draft
        move_into_place(draft, path, overwrite=overwrite)
    except OSError as error:
        if error.errno in _NO_ROOM:
            error.filename = str(path)
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def move_into_place(draft: Path, path: Path, *, overwrite: bool) -> None:
    """Give a finished file or folder its name, once all of it is on the disk."""
    flush_to_disk(draft)
    check_output(path, overwrite=overwrite)
    _move(draft, path)


def unused_name(path: Path, suffix: str) -> Path:
    """Return `PATH.SUFFIX`, or `PATH.SUFFIX-2` and on where that is taken."""
    names = (path.parent / f"{path.name}.{suffix}{f'-{n}' * (n > 1)}" for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def flush_to_disk(draft: Path) -> None:
    """Wait until a file, or a folder's files, would outlive a power cut."""
    for file in draft.rglob("*") if draft.is_dir() else [draft]:
        if file.is_file():
            with file.open("r+b") as stream:  # Windows syncs only what may be written.
                os.fsync(stream.fileno())


def _move(draft: Path, path: Path) -> None:
    if path.exists() and path.is_dir() != draft.is_dir():
        kind = "folder" if path.is_dir() else "file"
        raise InputError(f"{path} is a {kind}, which this output cannot replace. Rename one.")
    if not path.is_dir():
        draft.replace(path)
        return
    # A folder cannot be replaced in one step, so the old one stays until the new one is in place.
    previous = unused_name(path, "previous")
    path.rename(previous)
    try:
        draft.rename(path)
    except OSError:
        previous.rename(path)
        raise
    if previous.is_symlink():
        previous.unlink()
    shutil.rmtree(previous, ignore_errors=True)
