"""Reading the YAML documents that users may edit: arm types, profiles and model settings."""

from pathlib import Path
from typing import Any

import yaml

from neural_actuator_ros.errors import InputError

_MAX_BYTES = 1_000_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_document(path: Path, kind: str, newest_version: int) -> dict[str, Any]:
    """Return a YAML mapping whose `format_version` this release understands."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over 1 MB, so it is no {kind}. Check the path.")
        # Given bytes, the parser recognises UTF-8 and UTF-16 by their byte order marks.
        document = yaml.load(path.read_bytes(), Loader=_LOADER)
    except OSError as error:
        raise InputError(
            f"Cannot read the {kind} {path}: {error.strerror}. Check the path."
        ) from error
    except yaml.YAMLError as error:
        problem = " ".join(str(error).split())
        raise InputError(f"{path} is not valid YAML ({problem}). Mend that place.") from error
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is no {kind}: it has no whole `format_version`. Check the path.")
    if version > newest_version:
        raise InputError(
            f"{path} has {kind} format version {version}, and this release reads up to "
            f"{newest_version}. Update neural_actuator_ros."
        )
    return dict(document)
