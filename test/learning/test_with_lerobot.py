"""LeRobot itself writes a dataset and loads the labelled copy. Run it in LeRobot's environment.

LeRobot 0.3 has format v2.1, and later releases v3.0. The examples need 0.6.
"""

import importlib.util
import json
import os
import sys
from functools import partial
from importlib.metadata import version

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from demonstrations import FRAMES, NAMES, Robot, episode, example
from packing import in_units

from neural_actuator_ros import FirstSampler
from neural_actuator_ros.lerobot import train_first
from neural_actuator_ros.lerobot.label import Options, label_dataset

if not importlib.util.find_spec("lerobot"):
    pytest.skip("lerobot is not installed; docs/lerobot.md says how", allow_module_level=True)

os.environ["HF_HUB_OFFLINE"] = "1"
RELEASE = tuple(map(int, version("lerobot").split(".")[:2]))
CAMERA = "observation.images.top"


def record(folder, camera=None, into_state=False):
    """Return the labelled copy of two episodes, of which the first lifts 300 g."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    joints = {"dtype": "float32", "shape": (6,), "names": NAMES}
    features = {"observation.state": joints, "action": joints}
    if camera:
        names = ["height", "width", "channels"]
        features[CAMERA] = {"dtype": camera, "shape": (64, 64, 3), "names": names}
    dataset = LeRobotDataset.create(
        "local/in", 30, features, root=folder / "in", robot_type="so101_follower"
    )
    for recording in (episode(0.3), episode(0.0)[:10]):
        for state, action in np.array(in_units(recording), np.float32).swapaxes(0, 1):
            frame = {"observation.state": state, "action": action}
            frame |= {CAMERA: np.full((64, 64, 3), 128, np.uint8)} if camera else {}
            if RELEASE < (0, 4):
                dataset.add_frame(frame, task="lift")
            else:
                dataset.add_frame(frame | {"task": "lift"})
        dataset.save_episode()
    if RELEASE >= (0, 4):
        dataset.finalize()
    options = Options("degrees", profile=["default"], into_state=into_state)
    label_dataset(folder / "in", folder / "out", options)
    return folder / "out"


@pytest.mark.parametrize("camera", ["image", "video"])
def test_lerobot_loads_the_copy(tmp_path, camera):
    import torchvision
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    if camera == "video" and RELEASE < (0, 4) and not hasattr(torchvision.io, "VideoReader"):
        pytest.skip("this LeRobot cannot decode any video with so new a torchvision")
    load = partial(LeRobotDataset, "local/out", record(tmp_path, camera), video_backend="pyav")
    dataset = load(delta_timestamps={"observation.force": [-1 / 30, 0.0]})
    assert len(dataset) == FRAMES + 10
    frame = dataset[FRAMES - 1]
    assert frame["observation.force"].shape == (2, 3)
    assert frame["observation.force"][1, 2].item() == pytest.approx(-2.94, abs=0.6)
    assert (frame["contact_phase"].item(), frame["sampling_weight"].item()) == (2, 1.0)
    assert frame[CAMERA].mean().item() == pytest.approx(0.5, abs=0.02)
    assert frame["task"] == "lift"
    assert dataset.meta.stats["observation.force"]["min"][2] < -2
    drawn = FirstSampler(dataset, (0, 1, 0), num_samples=5)
    assert [dataset[index]["contact_phase"].item() for index in drawn] == [1] * 5
    assert set(FirstSampler(load(episodes=[1]), num_samples=200)) == set(range(10))


def test_no_frame_is_drawn_whose_history_holds_a_nan(tmp_path):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    path = min(record(tmp_path).with_name("in").glob("data/*/*.parquet"))
    table = pq.read_table(path)
    states, place = (
        table["observation.state"].to_pylist(),
        table.column_names.index("observation.state"),
    )
    states[20][0] = np.nan
    pq.write_table(
        table.set_column(place, table.field(place), pa.array(states, table.field(place).type)), path
    )
    label_dataset(tmp_path / "in", tmp_path / "gap", Options("degrees", profile=["default"]))
    history = {"observation.force": [-2 / 30, 0.0]}
    dataset = LeRobotDataset("local/gap", tmp_path / "gap", delta_timestamps=history)
    drawn = set(FirstSampler(dataset, num_samples=5000))
    assert set(range(len(dataset))) - drawn == {20, 21, 22}


@pytest.mark.skipif(RELEASE < (0, 6), reason="the examples are for LeRobot 0.6")
def test_the_examples_train_a_policy_and_run_it(tmp_path, monkeypatch):
    labelled = record(tmp_path)
    tiny = {"dim_model": 32, "dim_feedforward": 32, "n_encoder_layers": 1, "use_vae": False}
    tiny |= {"chunk_size": 4, "n_action_steps": 1, "optimizer_lr": 3e-3}
    losses = example("train_with_first").train(labelled, tmp_path / "policy", 30, **tiny)
    assert np.mean(losses[-5:]) < np.mean(losses[:5])

    live, robot = example("live_force"), Robot(0.0)
    policy = live.load_policy(tmp_path / "policy", {
        key: {"dtype": "float32", "shape": (6,), "names": NAMES}
        for key in ("observation.state", "action")
    })  # fmt: skip
    free, loaded = (policy(robot.get_observation(), np.float32([0, 0, z])) for z in (0, -3))
    assert free != loaded

    monkeypatch.setitem(sys.modules, "live_force", live)
    monkeypatch.setattr("lerobot.robots.make_robot_from_config", lambda config: robot)
    monkeypatch.setattr(live, "control_loop", partial(live.control_loop, clock=robot))
    options = ["--robot.type", "so101_follower", "--robot.port", "none", "--seconds", "0.3"]
    live.main(str(labelled), str(tmp_path / "policy"), options)
    assert robot.simulator.time == pytest.approx(0.3)
    assert np.abs(robot.simulator.goal - robot.simulator.arm.home).max() > 0.01


@pytest.mark.skipif(RELEASE < (0, 7), reason="earlier releases average the episodes' quantiles")
def test_the_wider_state_has_the_statistics_that_lerobot_would_give_it(tmp_path):
    from lerobot.datasets.compute_stats import aggregate_feature_stats
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    dataset = LeRobotDataset("local/out", record(tmp_path, into_state=True))
    state = np.array([dataset[index]["observation.state"].numpy() for index in range(len(dataset))])
    assert state.shape == (FRAMES + 10, 10)
    assert state[FRAMES - 1, 8] == pytest.approx(-2.94, abs=0.6)
    episodes = [
        {name: getattr(part, name)(axis=0) for name in ("min", "max", "mean", "std")}
        | {f"q{q:02}": np.percentile(part, q, axis=0) for q in (1, 10, 50, 90, 99)}
        | {"count": np.array([len(part)])}
        for part in np.split(state.astype(float), [FRAMES])
    ]
    for name, values in aggregate_feature_stats(episodes).items():
        ours = dataset.meta.stats["observation.state"][name]
        varying = [0] if name == "count" else [*range(6), 8]
        np.testing.assert_allclose(ours[varying], values[varying], atol=1e-4)


@pytest.mark.skipif(RELEASE < (0, 7), reason="lerobot-train-first is for LeRobot 0.7")
def test_the_trainer_draws_as_first_has_it_and_resumes(tmp_path, monkeypatch):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    record(tmp_path, "image")
    options = Options("degrees", profile=["default"], weights=(0, 1, 0), into_state=True)
    label_dataset(tmp_path / "out", tmp_path / "first", options)
    drawn, read = [], LeRobotDataset.__getitems__

    def watched(dataset, indices):
        frames = read(dataset, indices)
        drawn.extend((frame["index"].item(), frame["contact_phase"].item()) for frame in frames)
        return frames

    def run(*arguments):
        drawn.clear()
        monkeypatch.setattr(sys, "argv", ["lerobot-train-first", *arguments])
        train_first.main()
        return drawn.copy()

    monkeypatch.setattr(LeRobotDataset, "__getitems__", watched)
    policy = "type=act device=cpu push_to_hub=false dim_model=32 dim_feedforward=32 use_vae=false"
    policy += " n_encoder_layers=1 chunk_size=4 n_action_steps=1 pretrained_backbone_weights=null"
    flags = [f"--policy.{flag}" for flag in policy.split()]
    flags += ["--dataset.repo_id=local/first", "--batch_size=4", "--num_workers=0"]
    flags += ["--trackio.enable=false"]
    flags += ["--steps=4", "--save_freq=2", f"--output_dir={tmp_path / 'run'}"]
    with pytest.raises(SystemExit, match="`label`"):
        run(*flags, f"--dataset.root={tmp_path / 'in'}")
    whole = run(*flags, f"--dataset.root={tmp_path / 'first'}")
    assert len(whole) >= 16
    assert {phase for _, phase in whole} == {1}
    saved = min((tmp_path / "run/checkpoints").glob("0*")) / "pretrained_model"
    inputs = json.loads((saved / "config.json").read_text())["input_features"]
    assert set(inputs) == {"observation.state", CAMERA}
    assert inputs["observation.state"]["shape"] == [10]
    assert run(f"--config_path={saved / 'train_config.json'}", "--resume=true")[:8] == whole[8:16]
