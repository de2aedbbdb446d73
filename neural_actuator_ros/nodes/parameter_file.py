"""Reads a ROS parameter file, for the launch files, which must agree with the nodes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from neural_actuator_ros.errors import InputError

_WILDCARDS = {"**": r"(/\w+)*", "*": r"/\w+"}


def read_parameters(path: Path, node: str) -> dict[str, str]:
    """Return, as text, the single values that a file gives the node of this full name."""
    try:
        text = path.read_bytes()
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise yaml.YAMLError("ROS reads no aliases")
        document = yaml.load(text, Loader=yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is no ROS parameter file ({error}). Mend it.") from error
    return {
        name: value
        for pattern, parameters in _sections(document, "")
        if re.fullmatch(pattern, node)
        for name, value in parameters.items()
        if isinstance(value, str)
    }


def _sections(tree: Any, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters" and isinstance(branch, dict):
            yield pattern, branch
        else:
            parts = (_WILDCARDS.get(part, f"/{re.escape(part)}") for part in key.split("/") if part)
            yield from _sections(branch, pattern + "".join(parts))
