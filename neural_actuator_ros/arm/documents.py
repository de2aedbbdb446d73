"""Reading the YAML documents that users may edit: arm types, profiles and model settings."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from neural_actuator_ros.errors import InputError

_MAX_BYTES = 1_000_000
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


def read_document(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    """Return a YAML mapping whose `format_version` this release understands."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over 1 MB, so it is no {kind}. Check the path.")
        # Given bytes, the parser recognises UTF-8 and UTF-16 by their byte order marks.
        document = yaml.load(path.read_bytes(), Loader=_Loader)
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
