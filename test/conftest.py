import os
import tempfile
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("NEURAL_ACTUATOR_SHARED", Path(__file__).parents[2] / "shared"))

# For what runs outside a test, such as a fixture of a whole module.
_SPARE_CONFIG = tempfile.TemporaryDirectory()
os.environ["NEURAL_ACTUATOR_CONFIG"] = _SPARE_CONFIG.name


@pytest.fixture(autouse=True)
def config_folder(monkeypatch):
    """Stands in for the user's configuration folder, also in the processes that a test starts."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("NEURAL_ACTUATOR_CONFIG", folder)
        yield Path(folder)


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings (`data`) and reference figures (`robots`, `reference`)."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no real recordings in {SHARED}; set NEURAL_ACTUATOR_SHARED to their folder")
    return SHARED
