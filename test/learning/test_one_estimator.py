"""Equal telemetry gives equal numbers through every interface, also when a joint is faulty."""

from dataclasses import replace

import numpy as np
from demonstrations import ARM, columns_of, named
from packing import pack_recordings

from neural_actuator_ros import Estimator, LeRobotEstimator
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.health.report import report_health
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator


def test_every_interface_gives_the_same_force_with_a_stiff_elbow(tmp_path):
    profile, file = replace(load_profile(ARM), identified=True), tmp_path / "arm.yaml"
    save_profile(profile, file)
    simulator = Simulator(ARM, profile)
    simulator.faults.friction[2] = 0.5
    take = record(make_scenario("pushes", ARM, 3), simulator, duration=25, period=1 / 30)
    pack_recordings(tmp_path / "in", [take.positions_only()])
    labelled, table = tmp_path / "out", tmp_path / "force.csv"
    own = ["--profile", str(file)]
    assert main(["label", str(tmp_path / "in"), "--out", str(labelled), *own]) == 0
    assert main(["estimate", str(labelled), "--out", str(table), *own]) == 0

    recording, estimator = load_recording(labelled), Estimator(ARM, file)
    stepped = [estimator.step(frame) for frame in recording.frames()]
    force = np.array([estimate.force for estimate in stepped])
    assert stepped[-1].condition[2] < 0.5 and np.linalg.norm(force, axis=1).max() > 2
    np.testing.assert_array_equal(Estimator(ARM, file).run(recording).force, force)
    np.testing.assert_allclose(columns_of(labelled)["observation.force"], force, atol=1e-5)
    estimated = np.loadtxt(table, delimiter=",", skiprows=1)
    np.testing.assert_allclose(estimated[:, 1:4], force, atol=1e-5)
    np.testing.assert_allclose(
        report_health([recording], file).condition[-1], stepped[-1].condition, atol=0.05
    )

    live, felt = LeRobotEstimator(labelled), []
    live.set_action(named(recording.goal[0]))
    for frame in recording.frames():
        felt.append(live.step(named(frame.position), frame.time))
        live.set_action(named(frame.goal))
    np.testing.assert_allclose(felt, force, atol=1e-4)
