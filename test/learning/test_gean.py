import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.gean.data import free_stretches, make_samples
from neural_actuator_ros.learning.jobs import GeanJob
from neural_actuator_ros.physics.rigid_body import RigidBody, tool_height
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.batch.gean import HISTORY, load_ensemble
from neural_actuator_ros.simulation.batch.gean_arms import GeanArms
from neural_actuator_ros.simulation.batch.servo_arms import ServoArms
from neural_actuator_ros.simulation.predict import predict_with

torch = pytest.importorskip("torch")

ARM = load_arm_type("so101")
PROFILE = load_profile(ARM)
PERIOD = 0.02
LINKS = RigidBody(ARM, armature=PROFILE.servos.armature)


@pytest.fixture(scope="module")
def runs():
    """Thirteen runs of 8 s in which every joint's goal jumps about."""
    jumps = np.random.default_rng(0).uniform(-0.15, 0.15, (40, 13, 6))
    goals = ARM.home + np.repeat(jumps, 10, axis=0)
    arms = ServoArms(ARM, PROFILE, PERIOD)
    arms.reset(goals[:1], goals[:1])
    positions = np.concatenate([goals[:1], arms.follow(goals[:-1])])
    time = PERIOD * np.arange(len(goals))
    return [Trajectory(ARM, time, positions[:, i], goals[:, i]) for i in range(13)]


@pytest.fixture(scope="module")
def data(runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for index, run in enumerate(runs[1:]):
        write_nad(run, folder / f"{index}.csv")
    return folder


def train(data, out, *options):
    return main(["train", "gean", str(data), "--out", str(out), "--robot", "so101", *options])


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("model") / "gean"
    assert train(data, out, "--members", "2", "--updates", "250") == 0
    return out


def test_it_predicts_a_run_left_out_far_better_than_the_goals_do(model, runs):
    predicted = predict_with(model, runs[0], PROFILE).position
    lag = np.abs(runs[0].goal - runs[0].position).mean()
    assert np.abs(predicted - runs[0].position).mean() < lag / 5


def test_it_follows_a_recording_at_another_rate_and_across_a_long_gap(model, runs):
    halved = runs[0][::2]
    gapped = replace(halved, time=halved.time + 1e6 * (np.arange(len(halved)) >= 150))
    expected = predict_with(model, runs[0], PROFILE).position[::2]
    predicted = predict_with(model, gapped, PROFILE).position
    np.testing.assert_allclose(predicted[:150], expected[:150], atol=1e-6)
    assert np.abs(predicted[160:] - expected[160:]).mean() < 0.02
    np.testing.assert_array_equal(predict_with(model, halved[:1], PROFILE).position, expected[:1])


def test_simulate_needs_no_torch_and_reads_only_the_first_pose(model, runs, tmp_path):
    run = runs[0][:100]
    frozen = replace(run, position=np.tile(run.position[0], (100, 1)))
    write_nad(frozen, tmp_path / "in.csv")
    code = (
        "import sys; from neural_actuator_ros.cli.main import main; "
        "sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    )
    command = ["simulate", "in.csv", "--out", "out.csv", "--model", model, "--robot", "so101"]
    subprocess.run([sys.executable, "-c", code, *command], cwd=tmp_path, check=True)
    written = load_recording(tmp_path / "out.csv", ARM).position
    np.testing.assert_allclose(written, predict_with(model, run, PROFILE).position, atol=2e-3)


def test_the_labels_are_the_torques_that_replay_the_recording(runs):
    run = runs[0][:60]
    samples = make_samples([run], LINKS, PERIOD)

    class Oracle:
        period, armature, row = PERIOD, PROFILE.servos.armature, -1

        def standard_torques(self, inputs):
            self.row += 1
            np.testing.assert_allclose(inputs[0], samples.inputs[self.row], atol=1e-8)
            return samples.torque[None, None, self.row]

        def torque(self, standard):
            return standard

    arms = GeanArms(ARM, Oracle())
    arms.reset(run.position[: HISTORY + 1, None], run.goal[: HISTORY + 1, None])
    replayed = arms.follow(run.goal[HISTORY:-1, None])[:, 0]
    np.testing.assert_allclose(replayed, run.position[HISTORY + 1 :], atol=1e-8)


def test_the_losses_weigh_the_same_error_differently(runs):
    from neural_actuator_ros.learning.gean.network import Objective

    samples = make_samples(runs[:1], LINKS, PERIOD)
    statistics, rows = samples.statistics(), torch.arange(len(samples))
    torque, position = (
        float(
            Objective(samples, statistics, GeanJob((), None, loss=loss))(
                lambda x: 0 * x[:, :6], rows
            )
        )
        for loss in ("torque", "position")
    )
    # An output of zero stands for the mean torque.
    missed = np.einsum("rij,rj->ri", samples.response, samples.torque - statistics["torque_mean"])
    assert torque == pytest.approx(1.0, rel=1e-3)
    assert position == pytest.approx(np.mean((missed / np.abs(samples.surge).mean(0)) ** 2), 1e-3)


def test_members_disagree_more_away_from_their_data_and_are_drawn_for_each_arm(model):
    arms = GeanArms(ARM, load_ensemble(read_model_folder(model), ARM))
    home = np.tile(ARM.home, (1, 40, 1))
    arms.reset(home, home)
    near = arms.advance(home[0], np.random.default_rng(0))
    assert len(np.unique(arms.position.round(6), axis=0)) == 2
    arms.reset(home - 0.7, home)
    assert (arms.advance(home[0] + 0.5) > 3 * near).all()


def test_labelled_force_and_the_table_are_left_out(runs):
    force = np.zeros((400, 3))
    force[190:210, 2] = -3.0
    stretches = free_stretches(replace(runs[0], force=force), None)
    assert [len(stretch) for stretch in stretches] == [165, 165]

    position = runs[0].position.copy()
    position[190:210, 1] += 0.9
    dipping = replace(runs[0], position=position)
    height = tool_height(runs[0]).min() - 0.005
    assert [len(stretch) for stretch in free_stretches(dipping, height)] == [165, 165]
    assert len(free_stretches(dipping, None)) == 1


def test_uneven_stamps_are_resampled(runs):
    uneven = runs[0][np.arange(400) % 7 != 3]
    assert abs(len(make_samples([uneven], LINKS, PERIOD)) - 396) <= 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--members", "0"], "--members"), (["--table-height", "2"], "above --table-height")],
)
def test_bad_options_are_refused_and_write_nothing(data, tmp_path, capsys, caplog, options, cause):
    assert train(data / "0.csv", tmp_path / "out", *options) != 0
    assert cause in capsys.readouterr().err + caplog.text
    assert not list(tmp_path.iterdir())


def test_a_model_is_replaced_only_by_force_and_a_seed_repeats(data, model, tmp_path):
    out = shutil.copytree(model, tmp_path / "copy")
    options = ("--loss", "torque", "--members", "1", "--updates", "3")
    assert train(data / "0.csv", out, *options) != 0
    assert len(read_model_folder(out).weights()["0.weight"]) == 2
    weights = []
    for _ in range(2):
        assert train(data / "0.csv", out, *options, "--force") == 0
        weights.append(read_model_folder(out).weights()["0.weight"])
    assert len(weights[0]) == 1
    np.testing.assert_array_equal(*weights)


@pytest.mark.parametrize("settings", [{}, {"period": 0, "armature": [0.01] * 6}, {"period": "x"}])
def test_damaged_settings_are_named(model, runs, tmp_path, settings):
    path = shutil.copytree(model, tmp_path / "copy") / "model.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"settings": settings}))
    with pytest.raises(InputError, match=r"Cannot use .*model\.yaml"):
        predict_with(path.parent, runs[0], PROFILE)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
def test_a_gpu_gives_the_weights_of_the_cpu(data, tmp_path):
    for device in ("cpu", "cuda"):
        assert train(data, tmp_path / device, "--updates", "5", "--device", device) == 0
    on_cpu, on_gpu = (read_model_folder(tmp_path / name).weights() for name in ("cpu", "cuda"))
    for name, weights in on_cpu.items():
        assert np.quantile(np.abs(on_gpu[name] - weights), 0.95) < 1e-4
