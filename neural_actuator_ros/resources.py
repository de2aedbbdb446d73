"""Where the shipped URDFs, arm types, profiles and models are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def resource(*parts: str) -> Path:
    """Return the path of a shipped file, given as in the repository: `resource("urdf", name)`."""
    installed = _PACKAGE / "share"
    return (installed if installed.is_dir() else _PACKAGE.parent).joinpath(*parts)
