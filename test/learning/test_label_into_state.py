import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from demonstrations import ARM, FRAMES, NAMES, columns_of, episode, named
from packing import in_units, pack_dataset, pack_recordings

from neural_actuator_ros import LeRobotEstimator
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.lerobot.state import ForceState, state_names

STATE = "observation.state"
VARYING = [*range(6), 8]  # the positions, and the force along z


def label(root, out, *flags):
    quick = ("--units", "degrees", "--profile", "default")
    return main(["label", str(root), "--out", str(out), *quick, *flags])


def features(root):
    return json.loads((root / "meta/info.json").read_text())["features"]


def episode_statistics(root):
    if (path := root / "meta/episodes_stats.jsonl").exists():
        lines = [json.loads(line)["stats"] for line in path.read_text().splitlines()]
        return [{f"stats/{k}/{n}": v for k in s for n, v in s[k].items()} for s in lines]
    return pq.read_table(root / "meta/episodes/chunk-000/file-000.parquet").to_pylist()


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_force_moves_into_the_state_and_is_there_once(tmp_path, version):
    root, plain, out, again = (tmp_path / name for name in ("in", "plain", "out", "again"))
    pack_recordings(root, [episode(0.3), episode(0.0)[:60]], version)
    assert label(root, plain) == label(plain, out, "--into-state") == label(out, again) == 0
    state = columns_of(out)[STATE]
    np.testing.assert_array_equal(state[:, :6], columns_of(root)[STATE])
    np.testing.assert_array_equal(state[:, 6:9], columns_of(plain)["observation.force"])
    np.testing.assert_array_equal(columns_of(again)[STATE], state)
    names = NAMES + state_names()
    for copy in (out, again):
        assert features(copy)[STATE] == {"dtype": "float32", "shape": [10], "names": names}
        assert set(features(copy)) == set(columns_of(copy))
        first = episode_statistics(copy)[0]
        np.testing.assert_allclose(first[f"stats/{STATE}/mean"], state[:FRAMES].mean(axis=0))
        assert "observation.force" not in str([features(copy), first])
    if version == "v3.0":
        overall = json.loads((out / "meta/stats.json").read_text())
        assert "observation.force" not in overall
        np.testing.assert_allclose(
            np.take(overall[STATE]["std"], VARYING), state.std(axis=0)[VARYING], atol=1e-5
        )
        assert state[:, 9].max() < 0.05
        grip = [overall[STATE][name][9] for name in ("mean", "std", "q01", "q99")]
        assert grip == pytest.approx([0, 1, 0, 1], abs=0.05)
        for name, envelope in {"q01": np.min, "q50": np.min, "q90": np.max}.items():
            each = [np.percentile(part, int(name[1:]), 0) for part in np.split(state, [FRAMES])]
            np.testing.assert_allclose(
                np.take(overall[STATE][name], VARYING), envelope(each, axis=0)[VARYING]
            )


def test_the_state_is_what_a_control_loop_gets(tmp_path):
    pack_recordings(tmp_path / "in", [shown := episode(0.3)])
    assert label(tmp_path / "in", tmp_path / "out", "--into-state") == 0
    sensor, values, live = LeRobotEstimator(tmp_path / "out"), ForceState(ARM), []
    sensor.set_action(named(shown.goal[0]))
    for frame in shown.frames():
        sensor.step(named(frame.position), frame.time)
        live.append(values.step(sensor.estimates[0], frame.position))
        sensor.set_action(named(frame.goal))
    np.testing.assert_allclose(live, columns_of(tmp_path / "out")[STATE][:, 6:], atol=1e-3)
    assert live[-1][2] == pytest.approx(-2.94, abs=0.6)
    flags = ("--into-state", "--model", "momentum-observer")
    assert label(tmp_path / "in", tmp_path / "other", *flags) == 1


def test_two_arms_with_bad_frames_leave_no_nan(tmp_path, capsys):
    state, action = np.concatenate([in_units(episode(0.0)), in_units(episode(0.3))], axis=2)
    state[0, 1] = state[90, 7] = np.nan
    names = [f"{side}_{name}" for side in ("left", "right") for name in NAMES]
    pack_dataset(tmp_path / "in", [(state, action)], names)
    assert label(tmp_path / "in", tmp_path / "out", "--into-state", "--profile", "default") == 0
    assert features(tmp_path / "out")[STATE]["names"] == names + state_names(["left_", "right_"])
    columns = columns_of(tmp_path / "out")
    wider = columns[STATE]
    assert np.isfinite(wider).all()
    assert (wider[0, 1], wider[90, 7]) == (wider[1, 1], wider[89, 7])
    np.testing.assert_array_equal(wider[90, 16:], wider[89, 16:])
    np.testing.assert_allclose(wider[-1, [14, 18]], [0, -2.94], atol=0.6)
    assert columns["sampling_weight"][[0, 90]].tolist() == [0, 0]

    lost = state.copy()
    lost[:, 2] = np.nan
    pack_dataset(tmp_path / "lost", [(state, action), (state, action), (lost, action)], names)
    assert label(tmp_path / "lost", tmp_path / "no", "--into-state", "--profile", "default") == 1
    assert "left_elbow_flex.pos is NaN throughout episode 2" in capsys.readouterr().err


def test_a_recording_of_the_plugin_is_read_and_labelled(tmp_path):
    pack_recordings(tmp_path / "in", [episode(0.3)])
    root = tmp_path / "recorded"
    assert label(tmp_path / "in", root, "--into-state") == 0
    state = columns_of(root)[STATE]

    def force_of_estimate(name):
        assert main(["estimate", str(root), "--out", str(tmp_path / name)]) == 0
        return np.loadtxt(tmp_path / name, delimiter=",", skiprows=1, usecols=(1, 2, 3))

    np.testing.assert_allclose(force_of_estimate("copy.csv"), state[:, 6:9], atol=0.05)
    # The plugin writes the same state, and nothing else of ours.
    info = json.loads((root / "meta/info.json").read_text())
    del info["features"]["contact_phase"], info["features"]["sampling_weight"]
    (root / "meta/info.json").write_text(json.dumps(info))
    (root / "meta/force_labels.json").unlink()
    (path,) = root.glob("data/*/*.parquet")
    pq.write_table(pq.read_table(path).select(list(info["features"])), path)
    np.testing.assert_allclose(force_of_estimate("plugin.csv"), state[:, 6:9], atol=0.05)
    for name, flags in (("phases", ()), ("anew", ("--into-state",))):
        assert label(root, tmp_path / name, *flags) == 0
        np.testing.assert_array_equal(columns_of(tmp_path / name)[STATE], state)
