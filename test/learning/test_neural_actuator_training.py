"""`train neural-actuator`, on recipes of a few updates."""

import logging
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning import loop
from neural_actuator_ros.learning.neural_actuator.recipe import load_recipe
from neural_actuator_ros.learning.simulator.fleet import play
from neural_actuator_ros.learning.simulator.scripts import random_script
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.resources import resource
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.simulator import Simulator

STAGE = {"updates": 6, "learning_rate": 1e-3, "warmup": 0, "rollouts": 4, "frames": 3, "windows": 8}


def simulated(robot, arms):
    layout, random = Layout(load_arm_type(robot)), np.random.default_rng(0)
    script = random_script(layout, arms, 5.0, False, random)
    return play(script, layout, load_profile(layout.arm), random)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("nad")
    names = ("train/001.csv", "train/002.csv", "validation/001.csv")
    for name, recording in zip(names, simulated("so101", 3), strict=True):
        write_nad(recording[300:360], root / "task" / name)
    (root / "task" / "test" / "lift").mkdir(parents=True)
    for name in ("001.csv", "lift/001.csv"):
        (root / "task" / "test" / name).write_text("Reading this would fail.")
    return root


def command(folder, *arguments, out="model", stages=({},), **settings):
    recipe = {"format_version": 1, "stages": [STAGE | stage for stage in stages], **settings}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    options = ["--recipe", folder / "recipe.yaml", "--out", folder / out]
    return ["train", "neural-actuator", *map(str, [*arguments, *options])]


def weights(path):
    return np.concatenate([w.ravel() for _, w in sorted(read_model_folder(path).weights().items())])


def test_fleet_agrees_with_the_mujoco_arm():
    recording = simulated("so101", 2)[0][:250]
    arm, replayed = Simulator(recording.arm, position=recording.position[0]), []
    for goal, force in zip(recording.goal, recording.force, strict=True):
        replayed.append(arm.position)
        arm.goal, arm.force_in_base = goal, force
        arm.advance(recording.period)
    error, lag = (np.abs(q - recording.position)[:, :5].mean() for q in (replayed, recording.goal))
    assert error < 0.25 * lag


def test_pose_loss_alone_teaches_the_torque_head(tree, tmp_path):
    file = tree / "task" / "train" / "001.csv"
    stage = {"updates": 60, "learning_rate": 3e-3, "rollouts": 16, "windows": 0, "frames": 4}
    stage |= {"tokens": 2, "noise": 0.05, "drift": True, "pose_beta": 0.01, "velocity_weight": 1}
    stage |= {"force_weight": 0, "gate_weight": 0}
    assert main(command(tmp_path, file, stages=[stage], beta2=0.95)) == 0
    assert main(command(tmp_path, file, out="limp", stages=[stage | {"updates": 1}])) == 0
    trained, limp = (
        roll_out(read_model_folder(tmp_path / m), load_recording(file)) for m in ("model", "limp")
    )
    error, limp_error = (np.abs(r.pose - r.recorded_pose).mean() for r in (trained, limp))
    assert error < 0.5 * limp_error
    assert np.isnan(trained.force).all()
    with pytest.raises(InputError, match="gives no force"):
        estimate_trajectory(load_recording(file), model=tmp_path / "model")


def test_weights_are_chosen_on_validation_data(tree, tmp_path, caplog):
    # The second stage's rate ruins the network, so the last weights are not the best.
    stages = [{"updates": 2}, {"updates": 2, "learning_rate": 3.0}]
    with caplog.at_level(logging.INFO):
        assert main(command(tmp_path, tree, stages=stages, validate_every=2)) == 0
    assert "Training on 2 recordings, validating on 1" in caplog.text
    assert "weights of update 2." in caplog.text
    assert "ETA" in caplog.text
    card = (tmp_path / "model" / "README.md").read_text()
    assert f"train neural-actuator {tree} --out" in card
    assert "test/001" not in card


def test_resuming_gives_the_same_weights(tree, tmp_path, monkeypatch, capsys):
    data = tree / "task" / "train"
    assert main(command(tmp_path, data, out="whole")) == 0
    update, calls = loop.Loop._update, []

    def interrupted_once(self):
        calls.append(self._done)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return update(self)

    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL", -1.0)
    monkeypatch.setattr(loop.Loop, "_update", interrupted_once)
    arguments = command(tmp_path, data)
    assert main(arguments) == 130
    assert not (tmp_path / "model").exists()
    assert main([*arguments, "--seed", "1"]) == 1
    assert "other data or settings" in capsys.readouterr().err
    assert main(arguments) == 0
    assert calls == [0, 1, 2, 3, 3, 4, 5]
    np.testing.assert_array_equal(weights(tmp_path / "model"), weights(tmp_path / "whole"))
    assert not (tmp_path / "model.checkpoint").exists()


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
    subprocess.run(
        [*launcher, *loopback.split(), *arguments],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        check=True,
        timeout=600,
    )


def test_no_thread_of_the_group_is_left_to_abort_the_exit(tmp_path):
    script = tmp_path / "train.py"
    script.write_text("""
from pathlib import Path
import torch
from neural_actuator_ros.learning.processes import join_processes

def threads():
    return "".join(name.read_text() for name in Path("/proc/self/task").glob("*/comm"))

with join_processes() as processes:
    torch.optim.AdamW([torch.nn.Parameter(torch.ones(1))])
    processes.from_first(0)
    during = threads()
Path(__file__).with_name(str(processes.rank)).write_text(during + "|" + threads())
""")
    torchrun(script)
    for rank in "01":
        during, after = (tmp_path / rank).read_text().split("|")
        assert "gloo" in during
        assert "gloo" not in after


def test_two_processes_under_torchrun_match_one(tree, tmp_path):
    assert main(command(tmp_path, tree, out="one")) == 0
    torchrun("-m", "neural_actuator_ros", *command(tmp_path, tree))
    difference = np.abs(weights(tmp_path / "model") - weights(tmp_path / "one"))
    # Adam turns the rounding of a gradient that should be zero into a whole step.
    assert np.quantile(difference, 0.99) < 1e-5


def test_pretraining_needs_no_recording_and_fine_tuning_starts_from_it(tree, tmp_path, capsys):
    stages = [{"recorded": 0, "random": 1}, {"varied": 1, "learning_rate": 1e-6}]
    recipe = {"stages": stages, "every_stage": {"simulated_arms": 2}}
    assert main(command(tmp_path, "--robot", "so101", "--residual", out="base", **recipe)) == 0
    tuning = command(tmp_path, tree, "--init", tmp_path / "base", **recipe)
    assert main([*tuning, "--coupled"]) == 1
    assert "Leave those out" in capsys.readouterr().err
    assert main(tuning) == 0
    assert 0 < np.abs(weights(tmp_path / "model") - weights(tmp_path / "base")).max() < 1e-4
    settings = read_model_folder(tmp_path / "model").settings
    assert settings["residual"]
    through_profile = load_profile(load_arm_type("so101")).trained_on
    assert set(through_profile) < set(settings["trained_on"])


def test_condition_head_learns_from_degrade_in_the_path(tmp_path):
    (tmp_path := tmp_path / "degrade_study").mkdir()
    healthy = simulated("omx", 1)[0][:80]
    stiff = replace(healthy, current=healthy.current + np.array([0, 0, 0.3, 0, 0]))
    write_nad(healthy, tmp_path / "data" / "lift" / "1.csv")
    write_nad(stiff, tmp_path / "data" / "lift_degrade" / "1.csv")
    stage = {"updates": 40, "learning_rate": 5e-3, "rollouts": 0, "windows": 32, "tokens": 2}
    stage |= {"condition_weight": 100}
    assert main(command(tmp_path, tmp_path / "data", stages=[stage])) == 0
    good, bad = (
        estimate_trajectory(r, model=tmp_path / "model").condition[9:] for r in (healthy, stiff)
    )
    assert good[:, 2].mean() > 0.8 > 0.2 > bad[:, 2].mean()
    assert np.isnan(good[:, [0, 1, 3, 4]]).all()


def test_franka_trains_on_its_72_columns(tmp_path):
    write_nad(simulated("franka", 1)[0][:120], file := tmp_path / "franka.csv")
    assert file.read_text().splitlines()[0].count(",") == 71
    arguments = command(tmp_path, file, "--residual", stages=[{"learning_rate": 1e-5}])
    assert main(arguments) == 0
    rollout = roll_out(read_model_folder(tmp_path / "model"), load_recording(file))
    assert np.abs(rollout.pose - rollout.recorded_pose).mean() < 0.02


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["task/test"], {}, "none is left to train on"),
        ([], {}, "Name the recordings"),
        (["--robot", "so101"], {}, "no stage for this data"),
        (["task", "--robot", "omx"], {}, "--robot"),
        (["task", "--updates", "0"], {}, "at least 1"),
        (["task"], {"stages": [{"rate": 1}]}, "unknown key `stages[0].rate`"),
        (["task"], {"stages": [{"tokens": 1}]}, "`stages[0].tokens` is 1"),
        (["task"], {"stages": [{"force_weight": 0, "condition_weight": 1}]}, "`degrade`"),
        (["task/train"], {"out": "task/validation"}, "already exists"),
        (["task", "--force"], {"out": "task"}, "in use"),
        (["task/train", "--force"], {"out": "task/validation"}, "no model folder"),
    ],
)
def test_bad_requests_are_explained(
    tree, tmp_path, monkeypatch, capsys, arguments, settings, message
):
    shutil.copytree(tree / "task", tmp_path / "task")
    monkeypatch.chdir(tmp_path)
    assert main(command(tmp_path, *arguments, **settings)) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "task" / "train" / "001.csv").exists()


def test_shipped_recipes_load_and_the_published_schedule_holds():
    recipes = {p.stem: load_recipe(p.stem) for p in resource("config", "recipes").glob("*.yaml")}
    (stage,) = recipes["published-so101"].stages
    rates = [stage.rate_at(update) for update in (0, 2000, 11_000, 20_000, 90_000)]
    assert rates == pytest.approx([5e-7, 5e-5, 2.75e-5, 5e-6, 5e-6])
    assert [stage.frames_at(update) for update in (5999, 6000, 12_000)] == [128, 256, 320]


def test_a_recipe_that_names_an_optimizer_still_loads(tmp_path, caplog):
    command(tmp_path, optimizer="soap")
    assert load_recipe(tmp_path / "recipe.yaml").updates == STAGE["updates"]
    assert "always uses AdamW" in caplog.text


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
def test_a_model_trained_on_a_gpu_runs_on_the_cpu(tree, tmp_path):
    arguments = command(tmp_path, tree, "--device", "cuda", validate_every=3)
    assert main(arguments) == 0
    recording = load_recording(tree / "task" / "train" / "001.csv")
    assert np.isfinite(estimate_trajectory(recording, model=tmp_path / "model").force).all()
