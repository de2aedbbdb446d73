"""Reading the YAML documents that users may edit: arm types, profiles and model settings."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from neural_actuator_ros.errors import InputError

_MAX_BYTES = 1_000_000
_MAX_DEPTH = 50
_MAX_REPEATED = 100_000
"""How many values and characters a document's aliases may stand for."""
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):
    """Refuses a key that stands twice, of which PyYAML would silently take the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        for key, count in Counter(keys).items():
            if count > 1:
                lines = (str(k.start_mark.line + 1) for k, _ in node.value if k.value == key)
                raise yaml.YAMLError(f"`{key}` is repeated, in lines {' and '.join(lines)}")
        return super().construct_mapping(node, deep)


def load_yaml(data: bytes) -> Any:
    """Parse a user's YAML, or raise `yaml.YAMLError`. The bytes may be UTF-8 or UTF-16."""
    _check_size(data)
    try:
        return yaml.load(data, Loader=_Loader)
    except ValueError as error:  # Such as a date that does not exist.
        raise yaml.YAMLError(str(error)) from error


def _check_size(data: bytes) -> None:
    """Measure the document before building it: ten lines of aliases can stand for gigabytes."""
    size = repeated = 0.0
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    event: Any
    for event in yaml.parse(data, Loader=_SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = math.inf  # An alias within its own anchor never ends.
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        if repeated > _MAX_REPEATED or len(opened) > _MAX_DEPTH:
            what = (
                "its aliases repeat too much" if repeated > _MAX_REPEATED else "it nests too deep"
            )
            raise yaml.YAMLError(f"{what}, in line {event.start_mark.line + 1}")


def read_document(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    """Return a YAML mapping whose `format_version` this release understands."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over 1 MB, so it is no {kind}. Check the path.")
        document = load_yaml(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot read the {kind} {path}: {error.strerror}. Check the path."
        ) from error
    except yaml.YAMLError as error:
        problem = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InputError(f"{path} is not valid YAML ({problem}). Mend that place.") from error
    version = document.get("format_version") if isinstance(document, dict) else None
    if version is None:
        raise InputError(f"{path} is no {kind}: it has no `format_version`. Check the path.")
    if not isinstance(version, int) or version < 1:
        raise InputError(
            f"{path}: `format_version` is {version!r}. Make it a bare number, such as 1."
        )
    if version > newest_version:
        raise InputError(
            f"{path} has {kind} format version {version}, and this release reads up to "
            f"{newest_version}. Update neural_actuator_ros."
        )
    return dict(document)
