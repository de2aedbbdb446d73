"""LeRobot's own commands drive emulated arms through the plugin, in LeRobot's environment."""

import io
import json
import math
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arm_rig import Bench

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.lerobot.state import NAMES, state_names

if not all(any(distributions(name=name)) for name in ("lerobot", "lerobot_robot_so101_force")):
    pytest.skip("needs LeRobot and the plugin; docs/plugin.md says how", allow_module_level=True)

OURS = [sys.executable, "-m", "neural_actuator_ros"]
CAMERAS = "--robot.cameras={right_front: {type: grey, width: 64, height: 64, fps: 30}}"
PICTURE = "observation.images.right_front"


@pytest.fixture(autouse=True)
def lerobot_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_LEROBOT_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("camera")), prepend=os.pathsep)


@pytest.fixture
def emulate(tmp_path):
    """Start an arm, with its calibration where LeRobot's own types keep it. Return its port."""
    processes = []

    def start(name, calibration, *flags):
        role = "teleoperators/so_leader" if "--leader" in flags else "robots/so_follower"
        (folder := tmp_path / "calibration" / role).mkdir(parents=True, exist_ok=True)
        shutil.copy(calibration, folder / f"{name}.json")
        command = [*OURS, "emulate", "--link", name, "--calibration", calibration, *flags]
        processes.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert b"Emulating" in processes[-1].stdout.readline()
        return tmp_path / name

    yield start
    for process in processes:
        process.terminate()
        process.communicate()


def stock(command, *flags):
    module = f"lerobot.scripts.lerobot_{command}"
    done = subprocess.run([sys.executable, "-m", module, *flags], input="", text=True, timeout=600,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)  # fmt: skip
    Path(f"{command}.log").write_text(done.stdout)
    assert done.returncode == 0, done.stdout[-3000:]


def into(folder, seconds):
    return [
        *(f"--dataset.repo_id=local/{folder}", f"--dataset.root={folder}", "--play_sounds=false"),
        *("--dataset.single_task=hold", "--dataset.num_episodes=1", "--dataset.video=false"),
        *(f"--dataset.episode_time_s={seconds}", "--dataset.push_to_hub=false"),
    ]


def states(folder):
    names = json.loads(Path(folder, "meta/info.json").read_text())["features"]["observation.state"]
    rows = pq.read_table(Path(folder, "data"), columns=["observation.state"]).column(0).to_pylist()
    assert np.isfinite(rows).all()
    return dict(zip(names["names"], np.transpose(rows), strict=True))


def train_and_roll_out(folder, robot):
    """Return the states that a small ACT, trained for two steps, was given."""
    small = {"dim_model": 32, "dim_feedforward": 32, "n_heads": 2, "n_encoder_layers": 1,
             "use_vae": "false", "chunk_size": 1, "n_action_steps": 1, "device": "cpu",
             "pretrained_backbone_weights": "null", "push_to_hub": "false"}  # fmt: skip
    stock(
        "train", "--dataset.repo_id=local/data", f"--dataset.root={folder}", "--policy.type=act",
        "--dataset.episodes=[0]", "--steps=2", "--batch_size=2", "--num_workers=0",
        "--output_dir=policy", "--trackio.enable=false",
        *(f"--policy.{key}={value}" for key, value in small.items()),
    )  # fmt: skip
    policy = "--policy.path=policy/checkpoints/last/pretrained_model"
    stock("rollout", "--strategy.type=episodic", policy, *robot, *into("rollout_run", 4))
    return states("rollout_run")


def test_a_payload_is_recorded_and_reaches_the_policy(emulate, calibration):
    follower = emulate("follower", calibration, "--payload", "0.3")
    leader = emulate("leader", calibration, "--leader")
    robot = ["--robot.type=so101_force", f"--robot.port={follower}", "--robot.id=follower", CAMERAS]
    teleop = ["--teleop.type=so101_leader", f"--teleop.port={leader}", "--teleop.id=leader"]
    stock("teleoperate", *robot, *teleop, "--teleop_time_s=2")
    stock("record", *robot, *teleop, *into("recorded", 10))
    recorded = states("recorded")
    assert tuple(recorded)[6:] == NAMES
    assert np.ptp(recorded["shoulder_pan.pos"]) > 5
    assert np.median(recorded["force_z.vel"]) == pytest.approx(-2.94, abs=0.8)
    rolled = train_and_roll_out("recorded", robot)
    assert list(rolled) == list(recorded)
    assert np.median(rolled["force_z.vel"]) < -1.5
    assert "Cannot find the dataset" not in Path("rollout.log").read_text()


def test_a_policy_from_an_old_dataset_runs_on_two_arms(emulate, shared):
    source = shared / "data/lerobot/two-arms"
    with_grey_pictures(source / "dataset", Path("old"))
    robot = ["--robot.type=bi_so101_force", "--robot.id=pair", CAMERAS]
    save_profile(replace(load_profile(load_arm_type("so101")), identified=True), Path("own.yaml"))
    label = [*OURS, "label", "old", "--out", "labelled", "--into-state"]
    for side, payload in (("left", "0"), ("right", "0.3")):
        file = source / f"Kid_{side}.json"
        port = emulate(f"pair_{side}", file, "--payload", payload)
        robot.append(f"--robot.{side}_arm_config.port={port}")
        label += ["--calibration", file, "--profile", "own.yaml"]
    subprocess.run(label, check=True)
    rolled = train_and_roll_out("labelled", robot)
    assert Path("rollout.log").read_text().count("as `label` did for labelled") == 2
    assert "labelled/meta/force_profile_right.yaml" in Path("rollout.log").read_text()
    assert list(rolled) == list(states("labelled"))
    assert list(rolled)[12:] == state_names(["left_", "right_"])
    assert np.median(rolled["right_force_z.vel"] - rolled["left_force_z.vel"]) < -1.5


def test_only_our_driver_powers_the_servos(calibration, monkeypatch):
    from lerobot_robot_so101_force import SO101Force, SO101ForceConfig
    from neural_actuator_ros.loop.paced import PacedArm

    bench = Bench(
        Path("tty"), calibration=read_calibration_file(calibration, load_arm_type("so101"))
    )
    torques, connect = [], PacedArm.connect
    monkeypatch.setattr(
        PacedArm, "connect", lambda arm: torques.append(bench.registers("torque")) or connect(arm)
    )
    port, folder = str(Path("tty").absolute()), calibration.parent
    try:
        options = {"max_relative_target": 5.0, "disable_torque_on_disconnect": True}
        with SO101Force(
            SO101ForceConfig(port, id="arm", calibration_dir=folder, **options)
        ) as robot:
            assert robot.get_observation().keys() == robot.observation_features.keys()
            torques.append(bench.registers("torque"))
            monkeypatch.setattr("builtins.input", lambda _: "")  # Keep the calibration file.
            robot.calibrate()
            assert robot.send_action({"gripper.pos": 50.0}).keys() == robot.action_features.keys()
            pan = robot.get_observation()["shoulder_pan.pos"]
            for _ in range(10):
                sent = robot.send_action({"shoulder_pan.pos": math.inf})
                assert sent["shoulder_pan.pos"] == pytest.approx(pan, abs=0.1)
        assert [*torques, bench.registers("torque")] == [[on] * 6 for on in (0, 1, 0, 0)]
    finally:
        bench.close()


@pytest.mark.parametrize(("p_gain", "stays_powered"), [(16, True), (24, False)])
def test_the_next_command_does_not_drop_a_holding_arm(
    calibration, monkeypatch, p_gain, stays_powered
):
    from lerobot_robot_so101_force import SO101Force, SO101ForceConfig
    from neural_actuator_ros.loop.paced import PacedArm

    bench = Bench(
        Path("tty"), calibration=read_calibration_file(calibration, load_arm_type("so101"))
    )
    torques, connect = [], PacedArm.connect
    monkeypatch.setattr(
        PacedArm, "connect", lambda arm: torques.append(bench.registers("torque")) or connect(arm)
    )
    config = SO101ForceConfig(str(Path("tty").absolute()), id="arm", calibration_dir=Path.cwd())
    try:
        for gain in (16, p_gain):
            with SO101Force(replace(config, position_p_coefficient=gain)):
                assert bench.registers("p_gain") == [gain] * 6
        assert torques == [[0] * 6, [stays_powered] * 6]
    finally:
        bench.close()


def with_grey_pictures(source, copy):
    """Copy a dataset whose videos are not at hand, with one grey picture in their place."""
    from PIL import Image

    shutil.copytree(source, copy, copy_function=shutil.copyfile)
    info = json.loads((copy / "meta/info.json").read_text())
    info["features"] = {k: v for k, v in info["features"].items() if v["dtype"] != "video"}
    names = ["height", "width", "channels"]
    info["features"][PICTURE] = {"dtype": "image", "shape": [64, 64, 3], "names": names}
    (copy / "meta/info.json").write_text(json.dumps(info))
    Image.new("RGB", (64, 64), "grey").save(png := io.BytesIO(), "png")
    for path in copy.glob("data/*/*.parquet"):
        table = pq.read_table(path).replace_schema_metadata()
        pictures = pa.repeat({"bytes": png.getvalue(), "path": ""}, len(table))
        pq.write_table(table.append_column(PICTURE, pictures), path)
