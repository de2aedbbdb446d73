"""How functions are compiled and cached, and how their state is laid out."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from platformdirs import user_cache_path

MAX_JOINTS = 9
"""Records have room for this many, so that one compilation serves every arm."""

Record: TypeAlias = Any
"""One element of a structured array, or several. Compiled code changes its fields in place."""

_F = TypeVar("_F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "arcp"}}
_PACKAGE = Path(__file__).parents[1]


def record(**fields: Any) -> np.dtype:
    """Return a record type. Each field is a type, or a tuple of a type and a shape."""
    return np.dtype(list(fields.items()), align=True)


def blank(kind: np.dtype, *shape: int) -> Record:
    """Return zeroed records whose fields are attributes; a single one without a shape."""
    records = np.zeros(shape or 1, kind).view(np.recarray)
    return records if shape else records[0]


def jitable(function: _F) -> _F:
    """Mark a function as a part of compiled ones. Called from Python, it runs as it is written."""
    return cast(_F, register_jitable(**_OPTIONS)(function))


def compiled(function: _F) -> _F:
    """Compile a function at its first call, and keep the result in the user's cache folder."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _cache_folder(function.__module__)
    try:
        return cast(_F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder can be written.
        return cast(_F, numba.njit(nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def _cache_folder(module: str) -> str:
    # Numba notices a change only in a function's own file, not in those of the ones it calls.
    rooms = _digest("physics") + _digest(module.split(".")[1])
    base = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("neural_actuator_ros")
    return str(Path(base, hashlib.sha256(rooms).hexdigest()[:16]))


@cache
def _digest(room: str) -> bytes:
    sources = (path.read_bytes() for path in sorted((_PACKAGE / room).rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"compiling" in text)).digest()


class _Notice(event.Listener):
    """Explains the wait, once."""

    _given = False

    def on_start(self, happening: Any) -> None:
        ours = happening.data["dispatcher"].py_func.__module__.startswith(_PACKAGE.name)
        if ours and not self._given:
            self._given = True
            text = "Compiling for this computer. That takes up to half a minute, and only once."
            logging.getLogger(__name__).warning(text)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Notice())
