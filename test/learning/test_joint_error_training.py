import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.physics.compiling import blank
from neural_actuator_ros.sensing.filter_settings import ErrorSettings, FilterSettings
from neural_actuator_ros.sensing.joint_error import NETWORK, load_network, log_error
from neural_actuator_ros.sensing.mechanics import HISTORY_SIZE
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

pytest.importorskip("torch")
import joint_error_training as joint_error

ARM = load_arm_type("so101")


def test_simulated_friction_lies_in_the_interval_of_its_examples():
    recording = record(make_scenario("pushes", ARM), Simulator(ARM), duration=5)
    friction, least, most = joint_error.examples([recording], load_profile(ARM))[:, -3:].T
    assert np.mean((friction > least - 1) & (friction < most + 1)) > 0.95


def test_the_network_learns_where_the_error_is_large(tmp_path):
    random, rows = np.random.default_rng(0), np.zeros((4000, HISTORY_SIZE + 3))
    rows[::2, 6] = np.arcsinh(1.0)
    rows[:, -3] = random.normal(0, np.where(rows[:, 6] > 0, 4.0, 0.5))
    settings = FilterSettings(), ErrorSettings()
    network = joint_error.train(rows, steps=200)
    joint_error.save(network, tmp_path / "model", ARM, settings, trained_on=[], card="")
    saved = blank(NETWORK)
    load_network(saved, read_model_folder(tmp_path / "model", ARM))
    learned = np.exp([log_error(saved, np.eye(HISTORY_SIZE)[6] * shake) for shake in (1, 0)])
    assert learned == pytest.approx([4.0, 0.5], rel=0.2)
