import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from demonstrations import FRAMES, LOADED_FROM, NAMES, columns_of, episode
from packing import in_units, pack_dataset, pack_recordings

from neural_actuator_ros.cli.main import main
from neural_actuator_ros.lerobot import parts
from neural_actuator_ros.sensing.estimator import estimate_episodes, estimate_trajectory

QUICK = ("--units", "degrees", "--profile", "default")


def label(root, out, *flags):
    return main(["label", str(root), "--out", str(out), *flags])


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def dataset(tmp_path):
    pack_recordings(tmp_path / "in", [episode(0.3), episode(0.0)[:60]])
    return tmp_path / "in"


@pytest.mark.parametrize("model", ["default", "momentum-observer"])
def test_side_by_side_equals_the_estimator(model):
    flawed = episode(0.3)[20:]
    position, stamps = flawed.position.copy(), flawed.time.copy()
    position[10], stamps[20], stamps[50:] = np.nan, stamps[19], stamps[50:] + 2
    episodes = [episode(0.3), replace(flawed, position=position, time=stamps), episode(0.0)[:1]]
    batch = estimate_episodes(episodes, model=model)
    for one, together in zip(episodes, batch, strict=True):
        alone = estimate_trajectory(one, model=model)
        np.testing.assert_allclose(together.force, alone.force, atol=1e-7)
        np.testing.assert_array_equal(together.in_contact, alone.in_contact)


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_the_copy_has_the_labels_and_the_input_stays(tmp_path, version, caplog):
    root, out = tmp_path / "in", tmp_path / "out"
    pack_recordings(root, [episode(0.3), episode(0.0)[:60]], version)
    (root / "videos").mkdir()
    (root / "videos/a.mp4").write_bytes(b"film")
    before = contents(root)
    assert label(root, out, "--units", "degrees") == 0
    assert "using the default profile, because there are under 20 s" in caplog.text
    assert contents(root) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
    assert (out / "videos/a.mp4").read_bytes() == b"film"

    columns = columns_of(out)
    for name, values in columns_of(root).items():
        np.testing.assert_array_equal(columns[name], values)
    force, phase = columns["observation.force"], columns["contact_phase"]
    assert force[70:FRAMES, 2].mean() == pytest.approx(-2.94, abs=0.5)
    onset = np.argmax(phase == 2)
    assert LOADED_FROM <= onset < LOADED_FROM + 15
    assert phase.tolist() == [0] * (onset - 30) + [1] * 30 + [2] * (FRAMES - onset) + [0] * 60
    np.testing.assert_array_equal(columns["sampling_weight"], np.where(phase == 1, 5, 1))

    if version == "v2.1":
        line = (out / "meta/episodes_stats.jsonl").read_text().splitlines()[0]
        mean = json.loads(line)["stats"]["observation.force"]["mean"]
    else:
        table = pq.read_table(out / "meta/episodes/chunk-000/file-000.parquet")
        mean = table["stats/observation.force/mean"][0].as_py()
        overall = json.loads((out / "meta/stats.json").read_text())["observation.force"]
        for name in ("min", "max", "mean", "std"):
            np.testing.assert_allclose(overall[name][2], getattr(force[:, 2], name)(), atol=1e-6)
        assert overall["count"] == [len(force)]
    np.testing.assert_allclose(mean, force[:FRAMES].mean(axis=0), atol=1e-6)


def test_two_arms_share_a_phase_and_a_bad_frame_has_none(tmp_path, capsys):
    state, action = np.concatenate([in_units(episode(0.0)), in_units(episode(0.3))], axis=2)
    state[5, 0] = np.nan
    names = [f"{side}_{name}" for side in ("left", "right") for name in NAMES]
    pack_dataset(tmp_path / "in", [(state, action)], names)
    assert label(tmp_path / "in", tmp_path / "out", *QUICK) == 1
    assert "once for each arm, in the order left_*, right_*" in capsys.readouterr().err
    assert label(tmp_path / "in", tmp_path / "out", *QUICK, "--profile", "default") == 0
    columns = columns_of(tmp_path / "out")
    np.testing.assert_allclose(columns["observation.force"][-1, [2, 5]], [0, -2.94], atol=0.6)
    assert columns["contact_phase"][[5, -1]].tolist() == [-1, 2]
    assert np.isnan(columns["observation.force"][5, :3]).all()
    assert columns["sampling_weight"][5] == 0


def test_nothing_is_overwritten_by_accident(dataset, tmp_path, capsys):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").touch()
    before = contents(tmp_path)
    for out in (dataset, dataset / "inner", tmp_path, tmp_path / "mine"):
        assert label(dataset, out, *QUICK, "--force") == 1
    for flags in (("--weights", "0", "0", "0"), ("--workers", "0"), ("--model", "none")):
        assert label(dataset, tmp_path / "out", *QUICK, *flags) == 1
    assert contents(tmp_path) == before
    assert label(dataset, tmp_path / "out", *QUICK) == 0
    assert label(dataset, tmp_path / "out", *QUICK) == 1
    assert "--force" in capsys.readouterr().err


def test_a_copy_can_be_labelled_again_and_read_by_other_commands(dataset, tmp_path):
    assert label(dataset, tmp_path / "out", *QUICK) == 0
    assert label(tmp_path / "out", tmp_path / "again", *QUICK, "--weights", "1", "3", "3") == 0
    columns = columns_of(tmp_path / "again")
    assert set(columns["sampling_weight"]) == {1, 3}
    assert main(["estimate", str(tmp_path / "out"), "--out", str(tmp_path / "force.csv")]) == 0
    table = np.loadtxt(tmp_path / "force.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, 1:4], columns["observation.force"], atol=0.05)


def test_other_options_do_not_resume(dataset, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("neural_actuator_ros.lerobot.label.copy_with_features", interrupt)
        assert label(dataset, tmp_path / "out", *QUICK) == 130
    assert label(dataset, tmp_path / "out", *QUICK, "--weights", "1", "3", "3") == 0
    assert columns_of(tmp_path / "out")["sampling_weight"].max() == 3


KILLED_AFTER_ONE_PART = """
import os, signal
from neural_actuator_ros.cli.main import main
from neural_actuator_ros import progress
from neural_actuator_ros.lerobot import parts
parts._FEWEST_FRAMES = 200
progress.Progress.report = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


def test_a_killed_run_resumes(tmp_path, monkeypatch):
    root, out = tmp_path / "in", tmp_path / "out"
    pack_recordings(root, [episode(0.3)] * 9)
    command = [sys.executable, "-c", KILLED_AFTER_ONE_PART, "label", root, "--out", out, *QUICK]
    # The pipes close only once the workers are gone too.
    killed = subprocess.run([*command, "--workers", "2"], capture_output=True, timeout=600)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    monkeypatch.setattr(parts, "_FEWEST_FRAMES", 200)
    assert not out.exists()
    done = {int(path.stem) for path in tmp_path.glob(".out.labelling/*/*.npz")}
    redone, real = set(), parts.Labeller.label
    monkeypatch.setattr(
        parts.Labeller, "label", lambda self, n, part: redone.add(n) or real(self, n, part)
    )
    assert label(root, out, *QUICK, "--workers", "1") == 0
    assert done and redone == set(range(5)) - done
    force = columns_of(out)["observation.force"].reshape(9, FRAMES, 3)
    np.testing.assert_allclose(force, force[[0] * 9], atol=1e-4)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
