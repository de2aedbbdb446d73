import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("NEURAL_ACTUATOR_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings (`data`) and reference figures (`robots`, `reference`)."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no real recordings in {SHARED}; set NEURAL_ACTUATOR_SHARED to their folder")
    return SHARED
