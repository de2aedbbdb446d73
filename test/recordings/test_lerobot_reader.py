import json
import math

import numpy as np
import pytest
from packing import pack_dataset

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.arms import find_arms
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.load import find_recordings, iter_recording, load_recording

ARM = load_arm_type("so101")
NAMES = [f"{name}.pos" for name in ARM.joint_names]
LOW, HIGH = np.array([[943, 859, 867, 777, 0, 2024], [3120, 3247, 3095, 3141, 4095, 3553]])
TICK = math.tau / 4096


def ticks(rows=80, seed=0):
    return np.random.default_rng(seed).integers(LOW + 250, HIGH - 800, (rows, 6))


def as_lerobot(ticks, convention):
    """What LeRobot's motor bus reports, by its own formulas."""
    share = (ticks - LOW) / (HIGH - LOW)
    values = {
        "degrees": (ticks - (LOW + HIGH) / 2) * 360 / 4095,
        "range": share * 200 - 100,
        "legacy": (ticks - (LOW + HIGH) // 2) * [1, -1, 1, 1, 1, 1] * 180 / 2048
        + [0, 90, 90, 0, 0, 0],
    }[convention]
    values[:, 5] = 100 * share[:, 5]
    return values


def angles(ticks):
    return ((ticks - (LOW + HIGH) / 2) * TICK)[:, :5]


def pack(folder, values, names=NAMES, version="v3.0", episodes=2, **info):
    pack_dataset(folder / "set", [(values, values)] * episodes, names, version)
    path = folder / "set/meta/info.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | info))
    return folder / "set"


def calibration(folder, wider=0):
    entries = {
        name: {"id": n + 1, "drive_mode": 0, "homing_offset": 0}
        | {"range_min": int(LOW[n]), "range_max": int(HIGH[n]) + wider * (n == 1)}
        for n, name in enumerate(ARM.joint_names)
    }
    (folder / "follower.json").write_text(json.dumps(entries))
    return [str(folder / "follower.json")]


def first_episode(root, **options):
    dataset = Dataset(root)
    (columns,) = find_arms(dataset, sample := dataset.sample(1000), **options)
    return columns.units.convention, columns.trajectory(sample[0], root)


@pytest.mark.parametrize("version", ["v2.0", "v2.1", "v3.0"])
def test_episodes_come_in_order_with_gaps_between(tmp_path, version):
    root = pack(tmp_path, as_lerobot(ticks(700), "degrees"), version=version, episodes=3)
    assert find_recordings([tmp_path]) == [root]
    assert [len(chunk) for chunk in iter_recording(root)] == [700] * 3
    whole = load_recording(root)
    np.testing.assert_allclose(whole.position[700:1400, :5], angles(ticks(700)), atol=1e-6)
    assert np.flatnonzero(np.diff(whole.time) > 0.5).tolist() == [699, 1399]
    assert whole.force is None


def test_the_range_needs_a_calibration_or_a_flag(tmp_path):
    root = pack(tmp_path, as_lerobot(ticks(), "range"))
    with pytest.raises(InputError, match=r"-100\.\.\.100 range.*--calibration"):
        load_recording(root)
    for options in ({"convention": "range"}, {"calibrations": calibration(tmp_path)}):
        convention, episode = first_episode(root, **options)
        assert convention == "range"
        np.testing.assert_allclose(episode.position[:, :5], angles(ticks()), atol=1e-6)
    jaw = ARM.lower[5] + (ticks() - LOW)[:, 5] * TICK
    np.testing.assert_allclose(episode.position[:, 5], jaw, atol=1e-6)
    with pytest.raises(InputError, match=r"shoulder_lift 2428 steps.*recorded with 2388"):
        first_episode(root, calibrations=calibration(tmp_path, wider=40))


@pytest.mark.parametrize("prefix", ["main_", ""])
def test_legacy_values_are_turned_to_the_urdf(tmp_path, prefix):
    names = [prefix + name for name in ARM.joint_names]
    convention, episode = first_episode(pack(tmp_path, as_lerobot(ticks(), "legacy"), names))
    assert convention == "legacy"
    np.testing.assert_allclose(episode.position[:, :5], angles(ticks()), atol=0.51 * TICK)


def test_units_that_do_not_show_are_not_guessed(tmp_path):
    root = pack(tmp_path, np.random.default_rng(0).uniform(-60, 60, (80, 6)))
    with pytest.raises(InputError, match=r"degrees or range units.*--units"):
        first_episode(root, calibrations=calibration(tmp_path))
    with pytest.raises(InputError, match="not legacy units: shoulder_lift cannot reach"):
        first_episode(root, convention="legacy")
    with pytest.raises(InputError, match="--calibration"):
        first_episode(root, convention="range")
    assert first_episode(root, convention="degrees")[0] == "degrees"


def test_goals_stop_at_the_calibrated_range_as_in_the_servo(tmp_path):
    state = as_lerobot(ticks(), "degrees")
    pack_dataset(tmp_path / "set", [(state, state + 300)], NAMES)
    _, episode = first_episode(tmp_path / "set", calibrations=calibration(tmp_path))
    np.testing.assert_allclose(episode.goal[0, :4], (HIGH - LOW)[:4] / 2 * TICK)


def test_two_arms_are_found_by_name(tmp_path):
    values = np.hstack([as_lerobot(ticks(seed=seed), "degrees")[:, ::-1] for seed in (1, 2)])
    root = pack(tmp_path, values, [f"{s}_{n}" for s in ("right", "left") for n in NAMES[::-1]])
    left = next(iter_recording(root / "left"))
    np.testing.assert_allclose(left.position[:, :5], angles(ticks(seed=2)), atol=1e-6)
    with pytest.raises(InputError, match=r"2 arms.*set/left"):
        load_recording(root)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"codebase_version": "v4.0"}, r"format v4\.0"),
        ({"robot_type": "koch_follower"}, "koch_follower.*--robot"),
        ({"features": {}}, "no feature 'observation.state'"),
        ({"names": ["ee.x", *NAMES[1:]]}, "no shoulder_pan"),
        ({"names": [f"motor_{n}" for n in (1, 2, 3, 4, 5, 7)]}, "name them shoulder_pan"),
        ({"scale": math.pi / 180}, "radians"),
        ({"scale": 20}, "none of LeRobot's conventions"),
        ({"scale": math.nan}, "NaN throughout"),
    ],
)
def test_other_datasets_are_refused_by_name(tmp_path, change, message):
    change = dict(change)
    values = as_lerobot(ticks(), "degrees") * change.pop("scale", 1)
    with pytest.raises(InputError, match=message):
        load_recording(pack(tmp_path, values, **change))


@pytest.mark.parametrize(
    "names",
    [
        [f"motor_{n}" for n in range(1, 7)],
        [f"Joint{n}.pos" for n in range(6)],
        [f"arm.{n}" for n in range(1, 7)],
        [*(f"joint_{n}" for n in range(1, 6)), "gripper"],
    ],
)
def test_numbered_joints_count_from_the_base(tmp_path, names):
    root = pack(tmp_path, as_lerobot(ticks(), "degrees")[:, ::-1], names[::-1], episodes=1)
    np.testing.assert_allclose(load_recording(root).position[:, :5], angles(ticks()), atol=1e-6)


@pytest.mark.parametrize(
    "names",
    [
        None,
        ["state"],
        [f"motor_{n}" for n in range(12)],
        [f"{side}_motor_{n}" for side in ("left", "right") for n in range(6)],
    ],
)
def test_two_arms_without_their_joints_names_are_left_and_right(tmp_path, names):
    values = np.hstack([as_lerobot(ticks(seed=seed), "degrees") for seed in (1, 2)])
    features = {key: {"shape": [12], "names": names} for key in ("observation.state", "action")}
    right = load_recording(
        pack(tmp_path, values, NAMES * 2, episodes=1, features=features) / "right"
    )
    np.testing.assert_allclose(right.position[:, :5], angles(ticks(seed=2)), atol=1e-6)


@pytest.mark.parametrize(
    "name", ["set/data/chunk-000/file-000.parquet", "set/meta/info.json", "a.csv", "bag/a.mcap"]
)
def test_a_git_lfs_pointer_is_named_as_one(tmp_path, name):
    pack(tmp_path, as_lerobot(ticks(), "degrees"))
    (tmp_path / "bag").mkdir()
    (tmp_path / name).write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    )
    with pytest.raises(InputError, match="git lfs pull"):
        load_recording(tmp_path / name.split("/")[0])


def test_a_cut_off_file_is_named(tmp_path):
    root = pack(tmp_path, as_lerobot(ticks(), "degrees"))
    (path,) = Dataset(root).data_files()
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"file-000\.parquet is no whole parquet file"):
        load_recording(root)
