"""The packages that only training needs."""

from importlib.util import find_spec

from neural_actuator_ros.errors import InputError


def require_train_extra() -> None:
    """Call it before importing a module that imports torch."""
    if missing := [name for name in ("torch", "numba", "onnx") if find_spec(name) is None]:
        raise InputError(
            f"This command needs {' and '.join(missing)}. "
            "Install the extra with `pip install 'neural_actuator_ros[train]'`."
        )
