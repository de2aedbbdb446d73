import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import save_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.simulation.scenarios import make_scenario
from neural_actuator_ros.simulation.simulator import Simulator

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


@pytest.fixture(scope="session")
def forearm_touch(tmp_path_factory):
    """A simulated SO-101 that moves, at last with 5 N on its forearm; and its profile's file."""
    arm = load_arm_type("so101")
    simulator, scenario, frames = Simulator(arm), make_scenario("free", arm), []
    for time in np.arange(0.0, 12.0, arm.period):
        scenario.apply(simulator, time)
        if time > 4.0:
            simulator.touch = ("lower_arm_link", [-0.1, 0.0, 0.0], [0.0, 2.0, -5.0])
        frames.append(simulator.frame())
        simulator.advance(arm.period)
    path = tmp_path_factory.mktemp("touched") / "arm.yaml"
    save_profile(replace(simulator.profile, identified=True), path)
    return Trajectory.from_frames(arm, frames), path
