"""Bags as the public drivers write them, and the mappings that users give."""

import json
from dataclasses import replace

import made_up
import numpy as np
import pytest
from bag_builder import ORIGIN, controller_state, forward, joint_state, trajectory, write_bag
from other_drivers import DRIVERS, TICK, WEIGHT, carrying, published

from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.identification.position_loop import has_i_gain
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.estimator import Estimator


def entries(driver, change=lambda said: said, namespace="/follower/"):
    take, cycles = published(driver)
    found = []
    for time, messages in cycles:
        ns = ORIGIN + round(time * 1e9)
        commands, *states = map(change, messages)
        for said in filter(None, [*states, commands]):
            ns += 1_000_000 * (said is commands)  # The loop reads, and then commands.
            item = {
                "state": joint_state(ns, said.names, said.position, effort=said.effort),
                "controller": controller_state(ns, said.names, said.position),
                "list": forward(said.position),
            }[said.kind]
            found.append((namespace + said.topic, ns, item))
    return take, found


def bag_of(folder, driver, change=lambda said: said, mapping=None):
    take, found = entries(driver, change)
    bag = write_bag(folder / "bag", found)
    if mapping:
        (bag / "mapping.yaml").write_text(f"format_version: 1\n{mapping}")
    return take, bag


def convert(bag, *options):
    out = bag.with_name("out.csv")
    assert main(["bag-to-csv", str(bag), "--out", str(out), "--force", *options]) == 0
    return made_up.read(out)


def weight(recording):
    return -np.nanmedian(Estimator(recording.arm).run(recording).force[150:, 2])


def only_states(said):
    return said if said.topic == "joint_states" else None


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_public_drivers_bag_gives_the_angles_and_the_weight(tmp_path, caplog, driver):
    take, bag = bag_of(tmp_path, driver)
    for found in (load_recording(bag), convert(bag)):
        assert found.arm is take.arm
        np.testing.assert_allclose(found.position, take.position, atol=1e-4)
        np.testing.assert_allclose(found.goal[:, :4], take.goal[:, :4], atol=1e-4)
        assert weight(found) == pytest.approx(WEIGHT, abs=0.6)
    assert f"by the mapping '{driver}'" in caplog.text


def test_free_motion_under_an_i_gain_shows_no_force():
    take = carrying("omx", 5.0, mass=0.0, seconds=20)
    found = replace(take.positions_only(), current=take.current)
    assert np.abs(Estimator(take.arm).run(found).force).max() < 1.0


def test_robotis_effort_must_be_there_and_be_counts(tmp_path):
    take, bag = bag_of(tmp_path, "open_manipulator")
    np.testing.assert_allclose(load_recording(bag).current, take.current, atol=0.002)
    for name, effort, cause in (("a", [], "no `effort`"), ("b", [0.31] * 5, "such as 0.31")):
        (tmp_path / name).mkdir()

        def change(said, effort=effort):
            return said._replace(effort=effort)

        _, bag = bag_of(tmp_path / name, "open_manipulator", change, "driver: open_manipulator")
        with pytest.raises(InputError, match=cause):
            load_recording(bag)


def test_the_so_100_drivers_effort_is_the_duty(tmp_path):
    take, bag = bag_of(tmp_path, "so-100-arm")
    np.testing.assert_allclose(load_recording(bag).duty, take.duty, atol=1e-9)


def test_so101_ros2_keeps_a_goal_within_ten_degrees(tmp_path):
    def far(said):
        return said._replace(position=said.position + 1) if said.kind == "list" else said

    take, bag = bag_of(tmp_path, "so101_ros2", far)
    lead = (load_recording(bag).goal - take.position)[:, :5]
    np.testing.assert_allclose(lead, np.radians(10), atol=1e-5)


def test_a_list_in_another_order_is_noticed(tmp_path):
    def turned(said):
        return said._replace(position=said.position[::-1]) if said.kind == "list" else said

    take, bag = bag_of(tmp_path, "so101-ros-physical-ai", turned)
    swapped = [0, 2, 1, 3, 4, 5]
    with pytest.raises(InputError, match=r"forward_controller/commands.*--command-joints"):
        load_recording(bag)
    found = convert(bag, "--command-joints", *take.arm.joint_names[::-1])
    np.testing.assert_allclose(found.goal, take.goal, atol=1e-9)
    order = [take.arm.joint_names[::-1][i] for i in swapped]
    assert main(["bag-to-csv", str(bag), "--out", str(bag / "a.csv"), "--command-joints", *order])


def test_a_leader_and_trajectories_are_named_and_can_be_chosen(tmp_path, caplog):
    take, found = entries("so101-ros-physical-ai", only_states)
    names, topic = take.arm.joint_names, "/follower/arm_controller/joint_trajectory"
    for (_, ns, _), goal in zip(list(found), take.goal, strict=True):
        found += [("/leader/joint_states", ns, joint_state(ns, names, goal))]
        found += [(topic, ns, trajectory(ns, names, [goal]))]
    found += [(topic, ns, trajectory(ns, names, [goal + 1, goal + 2]))]
    bag = write_bag(tmp_path / "bag", found)
    assert load_recording(bag).goal is None
    assert f"Not read: {topic}, /leader/joint_states" in caplog.text
    assert "--command-topics" in caplog.text
    for chosen in ("/leader/joint_states", "arm_controller/joint_trajectory"):
        np.testing.assert_allclose(convert(bag, "--command-topics", chosen).goal, take.goal)
    assert f"trajectories on {topic} left out" in caplog.text
    (bag / "mapping.yaml").write_text("format_version: 1\ncommand_topics: [goals]")
    with pytest.raises(InputError, match=r"no goals on /follower/goals.*/leader/joint_states"):
        load_recording(bag)


def renamed(names, sign=1.0, offset=0.0):
    def change(said):
        ours = published("so101_ros2")[0].arm.joint_names
        given = [names[ours.index(name)] for name in said.names or ours]
        topic = "joint_commands" if said.kind == "list" else said.topic
        position = sign * said.position + offset
        return said._replace(topic=topic, kind="state", names=given, position=position)

    return change


def test_the_common_so_arm_names_are_known_and_their_zeros_doubted(tmp_path, caplog):
    names = ["Rotation", "Pitch", "Elbow", "Wrist_Pitch", "Wrist_Roll", "Jaw"]
    take, bag = bag_of(tmp_path, "so101-ros-physical-ai", renamed(names))
    np.testing.assert_allclose(convert(bag, "--robot", "so101").goal, take.goal)
    assert "differ in their zeros" in caplog.text and "far outside" not in caplog.text
    assert load_recording(bag, "so100").arm.name == "so100"


def test_other_names_zeros_and_directions_are_mapped(tmp_path, caplog):
    take, bag = bag_of(tmp_path, "so101-ros-physical-ai", renamed("abcdef", -1.0, 2.5))
    with pytest.raises(InputError, match=r"has the joints .*\bb, .*--mapping"):
        load_recording(bag, "so101")
    file = tmp_path / "mine.yaml"

    def mapped(**line):
        pairs = zip(take.arm.joint_names, "abcdef", strict=True)
        joints = {ours: {"name": name, **line} for ours, name in pairs}
        file.write_text(json.dumps({"format_version": 1, "joints": joints}))
        return convert(bag, "--mapping", str(file))

    np.testing.assert_allclose(mapped(scale=-1, offset=2.5).goal, take.goal, atol=1e-9)
    assert "far outside" not in caplog.text
    mapped()
    assert "frames with b far outside its range" in caplog.text


def test_a_calibration_moves_the_zeros_from_tick_2048_to_ours(tmp_path):
    mapping = "driver: so101-ros-physical-ai\ncalibration: ../arm.json"
    take, bag = bag_of(tmp_path, "so101-ros-physical-ai", mapping=mapping)
    ranges = [(848, 3248), (848, 3248), (848, 3048), (948, 3248), (0, 4095), (2048, 3500)]
    joints = {
        name: {"id": k + 1, "drive_mode": 0, "homing_offset": 9, "range_min": a, "range_max": b}
        for k, (name, (a, b)) in enumerate(zip(take.arm.joint_names, ranges, strict=True))
    }
    (tmp_path / "arm.json").write_text(json.dumps(joints))
    shift = [0, 0, 100 * TICK, -50 * TICK, TICK / 2, np.radians(-10)]
    np.testing.assert_allclose(load_recording(bag).position, take.position + shift, atol=1e-6)


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("driver: mine", "No mapping is called 'mine'.*so101_ros2"),
        ("joint: {}", "unknown key `joint`"),
        ("joints: {gripper: {scale: 0}}", "`scale` is 0"),
        ("joints: {gripper: {offset: .nan}}", "offset"),
        ("joints: {Jaw: {name: gripper}}", "Jaw, which so101 lacks"),
        ("joints: {gripper: {name: wrist_roll}}", "two joints"),
        ("states: [angles]", "To read /follower/joint_states"),
    ],
)
def test_a_wrong_mapping_is_explained(tmp_path, mapping, cause):
    _, bag = bag_of(tmp_path, "so101-ros-physical-ai", mapping=mapping)
    with pytest.raises(InputError, match=cause):
        load_recording(bag)


def test_identify_refuses_an_i_gain_with_the_remedy_and_writes_nothing(tmp_path, capsys):
    _, bag = bag_of(tmp_path, "open_manipulator")
    convert(bag)
    for recording in (bag, tmp_path / "out.csv"):
        assert main(["identify", str(recording), "--out", str(tmp_path / "arm.yaml")]) == 1
        assert "identify --port" in capsys.readouterr().err
    assert not (tmp_path / "arm.yaml").exists()


@pytest.mark.parametrize("i_gain", [0.0, 0.24])  # ROBOTIS's I of 100 over its P of 800, in 1/s
def test_an_i_gain_shows_in_the_duty_or_the_current(i_gain):
    take = carrying("omx", i_gain)
    assert has_i_gain(take) == has_i_gain(replace(take, duty=None)) == bool(i_gain)
