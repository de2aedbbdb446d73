"""What other people's datasets hold that could read as a force. All of it is simulated."""

import json
from dataclasses import replace

import numpy as np
import pytest
from demonstrations import ARM, DEGREES, NAMES, columns_of, episode, swing
from packing import pack_dataset, pack_recordings

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.hardware.calibration import TICK
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import read_label_record
from neural_actuator_ros.recordings.lerobot.setups import find_setups
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.simulator import Simulator

USUAL = load_profile(ARM)
WEAK = replace(USUAL, servos=replace(USUAL.servos, stall_torque=USUAL.servos.stall_torque / 2))


def teleoperated(leader, frames, profile=USUAL, start=None, cut=np.inf, jaw_travel=1463):
    """Return the states and the actions that LeRobot would record."""
    simulator, rows = Simulator(ARM, profile), []
    simulator.goal = leader(0) if start is None else start
    simulator.advance(2.0)
    for frame in range(frames):
        state, action = (
            np.array([simulator.frame().position, leader(frame)]) - DEGREES.offset
        ) / DEGREES.scale
        simulator.goal = DEGREES.goal(np.clip(action, state - cut, state + cut))
        state[5] = np.rint(state[5] * DEGREES.scale[5] / TICK) * 100 / jaw_travel
        action[5] *= 1463 / jaw_travel
        rows.append((state, action))
        simulator.advance(1 / 30)
    return np.swapaxes(rows, 0, 1)


def labelled(folder, episodes, *flags, version="v3.0"):
    """Return each frame's force [N], whether it is in contact, and the copy's profile."""
    pack_dataset(folder / "in", episodes, NAMES, version)
    command = ["label", str(folder / "in"), "--out", str(folder / "out"), "--units", "degrees"]
    assert main([*command, *flags]) == 0
    columns = columns_of(folder / "out")
    force = np.linalg.norm(columns["observation.force"], axis=1)
    profile = load_profile(ARM, folder / "out/meta/force_profile_arm.yaml")
    return force, columns["contact_phase"] == 2, profile


def with_jaw(frame):
    return swing(frame) + np.r_[np.zeros(5), 0.3 * np.sin(frame / 17)]


def test_weak_servos_get_their_own_fit(tmp_path):
    _, contact, profile = labelled(tmp_path, [teleoperated(swing, 750, WEAK)])
    assert profile.identified
    assert not contact.any()


def test_work_just_above_the_table_is_fitted(tmp_path):
    def low(frame):
        wave = np.sin(frame / 30 * np.array([1.5, 2.0, 2.0, 2.6, 1.0, 0.0]))
        return np.array([0, 0.26, 0.2, 0.8, 0, 0.6]) + wave * [0.6, 0.2, -0.26, 0.1, 0.5, 0]

    heights = [RigidBody(ARM).at(low(frame)).tool_position[2] for frame in range(0, 200, 10)]
    assert min(heights) > 0
    assert max(heights) < 0.04
    _, contact, profile = labelled(tmp_path, [teleoperated(low, 750)])
    assert profile.identified
    assert not contact.any()


def test_an_arm_parked_short_of_its_goal_is_free(tmp_path):
    rest = np.radians([0, -97, 90, 70, 0, 20])
    state, action = teleoperated(
        lambda frame: rest + (ARM.home - rest) * max(0, 1 - frame / 60), 240
    )
    action[60:, 1:3] = state[-1, 1:3] + [-1.6, 1.6]
    force, contact, _ = labelled(tmp_path, [(state, action)])
    assert force.max() < 0.5
    assert not contact.any()


def test_a_follower_that_starts_far_from_its_leader_feels_nothing(tmp_path):
    far = ARM.home + np.radians([30, -30, -30, 30, 0, 0])
    force, contact, _ = labelled(tmp_path, [teleoperated(swing, 90, start=far)])
    assert np.nanmax(force) < 0.5
    assert not contact.any()


def test_a_snag_is_contact_within_the_arms_strength(tmp_path):
    state, action = teleoperated(lambda _: ARM.home, 150)
    action[:, 2] += np.clip(np.arange(150) - 50, 0, 40)
    force, contact, _ = labelled(tmp_path, [(state, action)])
    assert contact[90:].all()
    assert not contact[:50].any()
    assert force.max() < 40  # The elbow's stall torque over its lever.


def test_both_commands_name_a_dead_wrist(tmp_path, caplog, capsys):
    state, action = teleoperated(swing, 750)
    state[:, 4] = 0.0
    _, contact, profile = labelled(tmp_path, [(state, action)])
    assert "wrist_roll does not follow" in caplog.text
    assert profile.left_out == ("wrist_roll",)
    assert not contact.any()
    main(["identify", str(tmp_path / "out"), "--out", str(tmp_path / "arm.yaml")])
    assert "wrist_roll does not follow" in capsys.readouterr().out


def test_a_goal_that_is_only_an_outer_loops_reference_is_no_force(tmp_path):
    arm = load_arm_type("omx")
    simulator, frames = Simulator(arm), []
    for time in np.arange(0, 6, arm.period):
        simulator.goal = arm.home + 0.3 * np.sin(time * np.array([1.5, 2.0, -2.3, 2.6, 0.0]))
        frames.append(simulator.frame())
        simulator.advance(arm.period)
    take = Trajectory.from_frames(arm, frames)
    softer = take.position + 8 * (take.goal - take.position)
    write_nad(
        Trajectory(arm, take.time, take.position, softer, current=take.current), tmp_path / "a.csv"
    )
    assert main(["estimate", str(tmp_path / "a.csv"), "--out", str(tmp_path / "force.csv")]) == 0
    force = np.loadtxt(tmp_path / "force.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    assert np.linalg.norm(force, axis=1)[10:].max() < 0.5


@pytest.mark.parametrize("cut", [5, 10, np.inf])
def test_goals_that_max_relative_target_cut_are_no_force(tmp_path, cut):
    def jerky(frame):
        return swing(frame) + np.array([0.5, 0, -0.3, 0.3, 0.5, 0]) * np.tanh(
            5 * np.sin(frame / 12)
        )

    save_profile(replace(USUAL, identified=True), tmp_path / "own.yaml")
    flags = "--profile", str(tmp_path / "own.yaml")
    shown = [teleoperated(jerky, 300, cut=cut)]
    force, contact, _ = labelled(tmp_path, shown, *flags)
    assert read_label_record(Dataset(tmp_path / "out")).arms[0].max_relative_target == cut
    assert force.mean() < 0.2
    assert contact.mean() < 0.02
    if cut == 5:
        flags += "--max-relative-target", "inf"
        assert labelled(tmp_path / "uncut", shown, *flags)[0].mean() > 0.4


def test_each_arm_of_a_merged_dataset_gets_its_own_profile(tmp_path, caplog):
    usual = teleoperated(with_jaw, 750, jaw_travel=1400)
    weak = teleoperated(with_jaw, 750, WEAK, jaw_travel=1510)
    _, contact, first = labelled(tmp_path, [usual, weak, usual[:, :4], usual[:, :200]])
    assert not contact.any()
    second = load_profile(ARM, tmp_path / "out/meta/force_profile_arm_2.yaml")
    assert second.servos.stall_torque[1] < 0.7 * first.servos.stall_torque[1]
    setups = read_label_record(Dataset(tmp_path / "out")).setups
    assert [set(setup.episodes) for setup in setups] == [set(), {1}]
    jaw = load_recording(tmp_path / "out").position[750:1500, 5]
    assert np.ptp(jaw) == pytest.approx(np.ptp(weak[0, :, 5]) * 15.1 * TICK)
    assert "2 arms or calibrations" in caplog.text


def test_real_arms_show_their_jaws_and_no_cut(shared):
    ((setup, _),) = find_setups(Dataset(shared / "data/lerobot/two-arms/dataset"))
    travels = [100 * columns.units.scale[5] / TICK for columns in setup.arms]
    assert travels == pytest.approx([100 / 0.065529, 100 / 0.066311], abs=0.1)  # their least steps
    assert [columns.max_relative_target for columns in setup.arms] == [np.inf] * 2


@pytest.mark.parametrize("version", ["v2.0", "v2.1"])
def test_old_formats_give_a_flat_force_a_spread_too(tmp_path, version):
    labelled(tmp_path, [teleoperated(swing, 60)], version=version)
    if version == "v2.0":
        statistics = json.loads((tmp_path / "out/meta/stats.json").read_text())
    else:
        statistics = json.loads((tmp_path / "out/meta/episodes_stats.jsonl").read_text())["stats"]
    assert statistics["observation.force"]["std"] == [1, 1, 1]
    assert "q01" not in statistics["observation.force"]


def test_a_video_that_was_not_pulled_is_warned_of(tmp_path, caplog):
    pack_recordings(tmp_path / "in", [episode(0.0)])
    (tmp_path / "in/a.mp4").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert (
        main(["label", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--units", "degrees"])
        == 0
    )
    assert "a.mp4 is only a Git LFS pointer" in caplog.text


def test_episodes_statistics_read_as_windows_saves_them(tmp_path, capsys):
    pack_recordings(tmp_path / "in", [episode(0.0)], "v2.1")
    command = ["label", str(tmp_path / "in"), "--units", "degrees", "--out"]
    line = '\ufeff{"episode_index": 0.0, "stats": {}}\r\n\r\n'.encode()
    (path := tmp_path / "in/meta/episodes_stats.jsonl").write_bytes(line)
    assert main([*command, str(tmp_path / "out")]) == 0
    copied = json.loads((tmp_path / "out/meta/episodes_stats.jsonl").read_text())
    assert copied["stats"]["contact_phase"]["count"] == [100]
    path.write_bytes(line + b"{")
    assert main([*command, str(tmp_path / "cut")]) == 1
    assert "Line 3 of" in capsys.readouterr().err
