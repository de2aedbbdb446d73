"""What users stored with release 0.1.0 opens whole, and gives the numbers that it gave then."""

import numpy as np
import pytest
import yaml
from pyarrow import parquet
from rosbags.highlevel import AnyReader

from neural_actuator_ros import FirstSampler, LeRobotEstimator
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.estimator import estimate_trajectory

TAKE = "data/nad/so101/pick_and_place/500g/train/001.csv"


@pytest.fixture
def released(shared):
    if not (folder := shared / "released/v1").is_dir():
        pytest.skip(f"no files of the first release in {folder}")
    return folder


def run(*arguments):
    assert main(list(map(str, arguments))) == 0


def test_the_profile_keeps_every_value(released, tmp_path):
    save_profile(load_profile(load_arm_type("so101"), released / "profile.yaml"), tmp_path / "p")
    before, after = (
        yaml.safe_load(p.read_text()) for p in (released / "profile.yaml", tmp_path / "p")
    )
    for name, joint in before.pop("joints").items():  # Later releases add keys.
        assert {key: after["joints"][name][key] for key in joint} == joint
    assert {key: after[key] for key in before} == before


def test_the_bag_gives_every_frame_and_label(released, tmp_path, caplog):
    bag = load_recording(released / "bag")
    assert len(bag) == 253 and not caplog.text
    with AnyReader([released / "bag"]) as reader:
        messages = [(c.topic, reader.deserialize(d, c.msgtype)) for c, _, d in reader.messages()]
    frames = [message for topic, message in messages if topic == "/servo_telemetry"]
    same = ("position", "goal", "velocity", "current", "voltage", "temperature", "torque_enabled")
    for channel, field in {"duty": "load", "faults": "faults", **{n: n for n in same}}.items():
        np.testing.assert_array_equal(getattr(bag, channel), [getattr(f, field) for f in frames])
    labels = [message.wrench.force for topic, message in messages if topic == "/force_label"]
    np.testing.assert_array_equal(bag.force, [[f.x, f.y, f.z] for f in labels])
    np.testing.assert_array_equal(bag.p_gain, [16] * 6)
    run("estimate", released / "bag", "--out", tmp_path / "force.csv")
    force = np.genfromtxt(tmp_path / "force.csv", delimiter=",", names=True)["force_z"]
    assert np.isfinite(force).sum() == 253


def test_the_labelled_dataset_is_read_sampled_and_run_live(caplog, released):
    root = released / "labelled"
    assert len(load_recording(root)) == 2700
    rows = parquet.read_table(root / "data/chunk-000/file-000.parquet").to_pylist()
    phases = np.array([row["contact_phase"] for row in rows])
    assert set(phases[list(FirstSampler(root, weights=(0, 0, 1)))]) == {2}

    estimator, names = (
        LeRobotEstimator(root),
        [f"{n}.pos" for n in load_arm_type("so101").joint_names],
    )
    episode, forces = [row for row in rows if row["episode_index"] == 0], []
    for row in episode:
        state = dict(zip(names, row["observation.state"], strict=True))
        if not forces:
            estimator.set_action(state)
        forces.append(estimator.step(state, row["timestamp"]))
        estimator.set_action(dict(zip(names, row["action"], strict=True)))
    stored = np.array([row["observation.force"] for row in episode])
    assert np.isfinite(forces).all() and np.median(abs(forces - stored)) < 1.0
    assert "Label it again" in caplog.text


@pytest.mark.parametrize(
    ("model", "rows", "force_z"),
    [("neural-actuator", 765, -4.616), ("next", 703, -6.019)],
)
def test_a_model_estimates_as_it_did(shared, released, tmp_path, model, rows, force_z):
    options = ["--model", released / model, "--profile", released / "profile.yaml"]
    run("estimate", shared / TAKE, *options, "--out", tmp_path / "force.csv")
    force = np.genfromtxt(tmp_path / "force.csv", delimiter=",", names=True)["force_z"]
    time = load_recording(shared / TAKE).time
    assert np.isfinite(force).sum() == rows
    assert np.median(force[(time > 5) & (time < 8.5)]) == pytest.approx(force_z, abs=0.01)


def test_a_filter_folder_weighs_as_the_default_filter_does(shared, released):
    take = load_recording(shared / TAKE)
    held = (take.time > 5) & (take.time < 8.5)
    old, new = (
        estimate_trajectory(take, released / "profile.yaml", model).force[held]
        for model in (released / "filter", "default")
    )
    assert np.median(old, axis=0) == pytest.approx(np.median(new, axis=0), abs=0.4)
    assert np.median(old[:, 2]) < -3 and not np.array_equal(old, new)


@pytest.mark.parametrize(("model", "degrees"), [("gean", 0.896), ("neural-actuator", 0.082)])
def test_a_model_simulates_as_it_did(shared, released, tmp_path, model, degrees):
    take, out = tmp_path / "take.csv", tmp_path / "out.csv"
    take.write_text("".join((shared / TAKE).read_text().splitlines(keepends=True)[:201]))
    options = ["--model", released / model, "--profile", released / "profile.yaml"]
    run("simulate", take, *options, "--out", out)
    error = load_recording(out).position - load_recording(take).position
    assert np.degrees(abs(error).mean()) == pytest.approx(degrees, abs=0.01)
