import numpy as np
import pytest
from test_estimator_node import ARM, arm_info, send, start

from neural_actuator_ros.cli.main import main
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator


def test_next_publishes_the_offline_torques(graph, tmp_path):
    pytest.importorskip("torch")
    free, model = (
        record(make_scenario("free", ARM), Simulator(ARM), duration=6.0),
        tmp_path / "next",
    )
    write_nad(free, file := tmp_path / "free.csv")
    assert main(["train", "next", str(file), "--out", str(model), "--updates", "1"]) == 0
    start(graph, arm_info(), model=str(model))
    message = send(graph, list(free[:100].frames()))
    offline = estimate_trajectory(free[:100], model=model)
    assert np.abs(offline.external_torque[-1]).max() > 0.01
    np.testing.assert_allclose(message.external_torque, offline.external_torque[-1], atol=1e-5)
