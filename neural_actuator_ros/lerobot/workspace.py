"""The folder beside the output in which unfinished labelling waits to be resumed."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neural_actuator_ros.errors import InputError

logger = logging.getLogger(__name__)


def job_key(settings: Any, files: Iterable[Path]) -> str:
    """Digest what the result depends on: settings, and the files' names, sizes and times."""
    digest = hashlib.sha256(json.dumps(settings).encode())
    for path in files:
        status = path.stat() if path.exists() else path.lstat()
        digest.update(repr((str(path.absolute()), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


@contextmanager
def workspace(out: Path, key: str) -> Iterator[Path]:
    """Yield a folder with what an earlier run of the same job left. It stays if this one fails."""
    top = out.with_name(f".{out.name}.labelling")
    top.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(top / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another `label` is writing {out}. Wait for it to end.") from None
    with lock:
        folder = top / key
        for other in top.iterdir():
            if other.is_dir() and other != folder:
                logger.info("The dataset or the options have changed, so labelling starts again.")
                shutil.rmtree(other)
        if folder.exists():
            logger.info("Resuming from %s.", top)
            for unfinished in list(folder.rglob(".*.partial-*")):
                shutil.rmtree(unfinished, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        yield folder
        shutil.rmtree(folder)
    shutil.rmtree(top, ignore_errors=True)  # Windows removes no lock that is held.
