"""The network, its model folder, and the three ways to run it: torch, rollout and live."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.neural_actuator.episodes import (
    PAST,
    Episode,
    Episodes,
    measure_normalization,
)
from neural_actuator_ros.learning.neural_actuator.export import load_network, save_model
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator
from neural_actuator_ros.learning.neural_actuator.objective import Objective
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.table import TableReader
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Encoder, TrainedNetwork
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator


class Untrained:
    """A network with random weights, saved, and a second of simulated telemetry for it."""

    def __init__(self, robot, path, **options):
        self.arm, self.options = load_arm_type(robot), options
        self.layout = layout = Layout(self.arm)
        scenario = make_scenario("demo", self.arm)
        self.recording = record(scenario, Simulator(self.arm), duration=1.0)
        table = TableReader(layout).read(self.recording, load_profile(self.arm).servos)
        episodes = [Episode(table, self.recording.force)]
        normalization = measure_normalization(episodes, layout)
        self.encoder = Encoder(layout, normalization)
        self.episodes = Episodes(episodes, layout, self.encoder)
        self.objective = Objective(layout, self.encoder, "cpu", **options)
        torch.manual_seed(0)
        self.network = NeuralActuator(len(layout.names), len(self.arm.joints), SIZES["small"])
        torch.nn.init.normal_(self.network.torque_output.weight, std=0.01)
        save_model(path, self.network, layout, normalization, card="", **options)
        self.folder = read_model_folder(path, self.arm)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    designs = {"so101": (False, False), "omx": (True, True), "franka": (True, False)}
    return {
        robot: Untrained(robot, tmp_path_factory.mktemp(robot) / "m", residual=r, coupled=c)
        for robot, (r, c) in designs.items()
    }


@pytest.mark.parametrize(
    ("robot", "features", "parameters"),
    [("omx", 36, 1_441_838), ("so101", 42, 1_443_280), ("franka", 52, 1_445_490)],
)
def test_paper_size_has_the_published_parameter_count(robot, features, parameters):
    arm = load_arm_type(robot)
    assert len(Layout(arm).names) == features
    network = NeuralActuator(features, len(arm.joints), SIZES["paper"])
    assert sum(weights.numel() for weights in network.parameters()) == parameters


@pytest.mark.parametrize(
    ("file", "slots", "simulated"),
    [
        (
            "so101/pick_and_place/300g/train/001.csv",
            {0: "goal_pos1", 11: "pos6", 12: "load1", 23: "vel6", 24: "volts1", 35: "temp6"},
            [*range(6, 12), *range(18, 24), *range(36, 42)],
        ),
        (
            "force_sensor/force_y_plus/train/001.csv",
            {4: "goal_pos5", 9: "aperture", 10: "current1", 25: "temp1", 30: "goal_aperture"},
            [*range(5, 10), *range(15, 20), *range(31, 36)],
        ),
    ],
)
def test_features_are_nads_columns_in_the_published_slots(shared, file, slots, simulated):
    recording = load_recording(shared / "data" / "nad" / file)
    layout, columns = Layout(recording.arm), recording.columns
    reader = TableReader(layout)
    table = reader.read(recording, load_profile(recording.arm).servos)
    features = table @ layout.to_features
    for slot, name in slots.items():
        np.testing.assert_allclose(
            features[:, slot], columns[name], atol=0.02 * ("ap" in name) + 1e-9
        )
    np.testing.assert_allclose(
        features[:, simulated[-len(recording.arm.joints)]], columns["goal_pos1"] - columns["pos1"]
    )
    assert list(np.flatnonzero(layout.split_features()[1].any(axis=0))) == simulated
    np.testing.assert_allclose(
        reader.shaft_angles(layout.pose(table)), recording.position, atol=1e-6
    )


def test_fewer_tokens_stand_for_the_window_when_its_past_frames_are_equal():
    network = NeuralActuator(5, 3, SIZES["small"])
    torch.nn.init.zeros_(network.positions)
    past, now = torch.randn(2, 4, 1, 5)
    whole = network(torch.cat([past] * 8 + [now], 1))
    torch.testing.assert_close(network(torch.cat([past, past, now], 1), [1, 6, 8]), whole)


@pytest.mark.parametrize("robot", ["so101", "omx", "franka"])
def test_rollout_on_onnxruntime_and_mujoco_equals_the_training_rollout(models, robot):
    model, first = models[robot], np.zeros(1, dtype=int)
    rollout = roll_out(model.folder, model.recording)
    batch = model.episodes.cut(first, first, len(model.recording) - 1, "cpu")
    start = batch.state[:, PAST].reshape(1, 2, -1) * torch.tensor([[1.0], [0.0]])
    with torch.no_grad():
        network = load_network(model.folder, model.layout)
        states, heads = model.objective.unroll(network, batch, start, None)
    pose = states[0, :, 0].numpy() * model.layout.joints.position_scale
    assert np.ptp(pose, axis=0).max() > 0.05
    np.testing.assert_allclose(rollout.pose[1:], pose, atol=1e-3)
    np.testing.assert_allclose(rollout.force[:-1], heads.force[0], atol=1e-3)
    np.testing.assert_allclose(rollout.position[0], model.recording.position[0], atol=1e-9)
    assert np.isnan(rollout.condition).all()


def test_rollout_reads_no_later_pose_speed_or_label(models):
    model = models["so101"]
    position = model.recording.position.copy()
    position[1:] += 0.3
    changed = replace(model.recording, position=position, velocity=position, force=position[:, :3])
    first, second = (roll_out(model.folder, r) for r in (model.recording, changed))
    np.testing.assert_array_equal(first.pose, second.pose)
    np.testing.assert_array_equal(first.force, second.force)


@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_estimator_gives_the_numbers_of_torch(models, robot):
    model = models[robot]
    estimates = estimate_trajectory(model.recording, model=model.folder.path)
    rows = np.arange(len(model.recording))
    with torch.no_grad():
        batch = model.episodes.cut(0 * rows, rows, 1, "cpu")
        start = batch.state[:, PAST].reshape(len(rows), 2, -1)
        _, heads = model.objective.unroll(model.network, batch, start, None)
    assert not batch.exists[0, :PAST].any()
    np.testing.assert_allclose(estimates.force, heads.force[:, 0], atol=1e-5)
    gate = heads.gate_logit[:, 0].sigmoid()
    np.testing.assert_allclose(estimates.contact_probability, gate, atol=1e-5)
    assert np.isnan(estimates.sigma).all()


def test_estimate_command_needs_no_training_package(models, tmp_path):
    model = models["so101"]
    write_nad(model.recording, tmp_path / "in.csv")
    script = (
        "import sys; from neural_actuator_ros.cli.main import main; assert main() == 0;"
        "assert not {'torch', 'onnx'} & set(sys.modules)"
    )
    command = ["estimate", "in.csv", "--out", "out.csv", "--model", model.folder.path]
    subprocess.run([sys.executable, "-c", script, *command], cwd=tmp_path, check=True)
    written = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    expected = estimate_trajectory(model.recording, model=model.folder.path).force
    np.testing.assert_allclose(written["force_z"], expected[:, 2], atol=1e-3)


# The current also depends on the speed, which positions give only roughly.
@pytest.mark.parametrize(("robot", "tolerance"), [("so101", 0.25), ("omx", 0.5)])
def test_effort_is_rebuilt_from_positions(models, robot, tolerance):
    model = models[robot]
    reader, servos = TableReader(model.layout), load_profile(model.arm).servos
    whole, rebuilt = (
        reader.read(r, servos) for r in (model.recording, model.recording.positions_only())
    )
    effort = model.layout.to_residual.any(axis=1)
    assert np.abs(whole - rebuilt)[:, effort].mean() < tolerance * np.abs(whole[:, effort]).mean()
    assert np.isfinite(
        estimate_trajectory(model.recording.positions_only(), model=model.folder.path).force
    ).all()


def test_franka_runs_live_and_a_missing_channel_is_named(models):
    franka, so101 = models["franka"], models["so101"]
    assert np.isfinite(estimate_trajectory(franka.recording, model=franka.folder.path).force).all()
    with pytest.raises(InputError, match="joint torques"):
        roll_out(franka.folder, franka.recording.positions_only())
    with pytest.raises(InputError, match="needs goal_pos1"):
        roll_out(so101.folder, replace(so101.recording, goal=None))


def test_other_rates_are_resampled(models):
    model = models["so101"]
    full, slow = model.recording, model.recording[::2]
    live = [estimate_trajectory(r, model=model.folder.path).force for r in (full, slow)]
    as_frames = replace(slow, time=full.time[: len(slow)])
    naive = estimate_trajectory(as_frames, model=model.folder.path).force
    error, naive_error = (np.abs(force - live[0][::2]).mean() for force in (live[1], naive))
    assert error < 0.5 * naive_error
    np.testing.assert_allclose(
        roll_out(model.folder, slow).pose, roll_out(model.folder, full).pose[::2], atol=0.03
    )


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "model.yaml",
            lambda b: b.replace(b"format_version: 1", b"format_version: 9", 1),
            "version 9",
        ),
        ("model.yaml", lambda b: b.replace(b"robot: so101", b"robot: omx"), "trained for the omx"),
        ("model.yaml", lambda b: b.replace(b"substeps", b"steps"), "model.yaml"),
        ("network.onnx", lambda b: b[:1000], "network.onnx"),
        ("normalization.safetensors", lambda b: b[:20], "normalization.safetensors"),
    ],
)
def test_a_bad_model_folder_is_refused_by_name(models, tmp_path, name, change, message):
    model = models["so101"]
    path = shutil.copytree(model.folder.path, tmp_path / "copy") / name
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        TrainedNetwork(read_model_folder(path.parent, model.arm), model.arm)
