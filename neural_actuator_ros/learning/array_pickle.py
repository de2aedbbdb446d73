"""Reading a pickle of arrays without running anything that it names.

Even NumPy's own constructors are unsafe with a stranger's arguments, since an array of objects can
be made from raw bytes. So each admitted name stands for a class here that only takes numbers.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.errors import InputError


class _Refused(Exception):
    """Names what the pickle holds besides arrays."""


class _Type:
    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biuf][1248]", code):
            raise _Refused(f"an array of the type {code!r}")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    values: NDArray[Any]

    def __init__(self, *_: object) -> None:
        """A pickle makes an empty array first, and fills it afterwards."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        self.fill(data, kind, shape, "F" if fortran else "C")

    def fill(self, data: bytes, kind: _Type, shape: Any = (), order: Any = "C") -> None:
        self.values = np.frombuffer(bytes(memoryview(data)), kind.dtype).reshape(shape, order=order)


class _Buffer(_Array):
    def __init__(self, *arguments: Any) -> None:
        self.fill(*arguments)


class _Scalar(_Array):
    def __init__(self, kind: _Type, data: bytes) -> None:
        self.fill(data, kind)


class _JaxArray(_Array):
    def __init__(self, _make: object, _arguments: object, state: Any, _traits: object) -> None:
        self.__setstate__(state)


_ADMITTED: dict[str, type] = {
    "numpy.ndarray": _Array,
    "numpy.dtype": _Type,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _Scalar,
    "numpy.core.numeric._frombuffer": _Buffer,
    "jax._src.array._reconstruct_array": _JaxArray,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        full_name = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if full_name not in _ADMITTED:
            raise _Refused(repr(full_name))
        # A function of its own, so that the pickle never holds a class that it could alter.
        return lambda *arguments: _ADMITTED[full_name](*arguments)


def load_arrays(path: Path) -> Any:
    """Return the pickle's dictionaries and plain values, with NumPy arrays for its arrays."""
    try:
        with path.open("rb") as stream:
            return _unwrap(_Unpickler(stream).load())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except _Refused as refused:
        raise InputError(
            f"{path} holds {refused}, and only arrays of numbers are admitted. Nothing in it was "
            "run. Give one of the authors' released checkpoints."
        ) from None
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(
            f"{path} is no whole pickle of arrays ({error!r}). Download it again; a file of a few "
            "lines is only a Git LFS pointer."
        ) from error


def _unwrap(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unwrap(item) for key, item in value.items()}
    return value.values if isinstance(value, _Array) else value
