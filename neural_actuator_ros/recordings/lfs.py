"""A repository cloned without Git LFS has a few lines of text in place of each large file."""

from pathlib import Path

from neural_actuator_ros.errors import InputError

_START = b"version https://git-lfs"


def pointer_problem(path: Path) -> str:
    """Say so if the file is such a stand-in."""
    try:
        if not path.is_file():  # Reading a pipe would wait, and take bytes from it.
            return ""
        with path.open("rb") as stream:
            start = stream.read(len(_START))
    except OSError:  # Whoever reads it next names the cause.
        return ""
    if start != _START:
        return ""
    return f"{path} is only a Git LFS pointer to the real file. Run `git lfs pull` in its clone."


def refuse_pointer(path: Path) -> None:
    if problem := pointer_problem(path):
        raise InputError(problem)
