"""Labels, joint names, and bags from other drivers."""

from dataclasses import replace

import made_up
import numpy as np
import pytest
import yaml
from bag_builder import (
    ORIGIN,
    arm_info,
    controller_state,
    floats,
    forward,
    joint_state,
    label,
    replay,
    serialize,
    telemetry,
    write_bag,
)
from rosbags.highlevel import AnyReader

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.cli.main import main
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.bags.storage import BagStorage
from neural_actuator_ros.recordings.load import load_recording

ARM = load_arm_type("so101")
NAMES = ARM.joint_names
STEP = 20_000_000
NAN = np.nan


def at(frame):
    return ORIGIN + round(frame * STEP)


def still_frames(count=20):
    frames = [telemetry(at(k), k, NAMES, position=ARM.home, goal=ARM.home) for k in range(count)]
    return [("/servo_telemetry", at(k), frame) for k, frame in enumerate(frames)]


def forces(tmp_path, *labels, extra=()):
    entries = [*extra, *still_frames(), *(("/force_label", ns, item) for ns, item in labels)]
    return load_recording(write_bag(tmp_path / "bag", entries)).force


def test_a_label_holds_for_a_tenth_of_a_second(tmp_path):
    late = at(500)
    force = forces(
        tmp_path,
        (late, label(at(12.5), (1, NAN, 3), "base_link")),
        (late, label(at(2), (NAN, NAN, -4.9), "base_link")),
    )
    expected = np.full((20, 3), NAN)
    expected[2:8], expected[13:18] = (NAN, NAN, -4.9), (1, NAN, 3)
    np.testing.assert_array_equal(force, expected)


def test_labels_meet_their_frames_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(BagStorage.batches, "__defaults__", (7,))
    take = made_up.trajectory(rows=300)
    entries = sorted(replay(take), key=lambda entry: entry[0])
    made_up.assert_same(load_recording(write_bag(tmp_path / "bag", entries)), take)


def test_tool_labels_are_turned_into_base_axes(tmp_path):
    info = arm_info(ARM, base_frame="l/base_link", tool_frame="l/gripper_frame_link")
    force = forces(
        tmp_path,
        (at(0), label(at(0), (0, 0, 2), "l/gripper_frame_link")),
        (at(1), label(at(1), (0, NAN, 2), "l/gripper_frame_link")),
        extra=[("/arm_info", 0, info)],
    )
    body = RigidBody(ARM)
    assert force[0] == pytest.approx(2 * body.at(ARM.home).rotation_tool_to_base[:, 2])
    assert force[0, 0] > 1 and force[0, 2] < -1, "at home the tool points forwards and down"
    assert np.isnan(force[1]).all()


def test_labels_without_stamps_go_by_arrival(tmp_path, caplog):
    force = forces(tmp_path, (at(3.5), label(0, (0, 0, -1), "")))
    assert np.flatnonzero(force[:, 2] == -1).tolist() == [4, 5, 6, 7, 8]
    assert "taken as in the base frame" in caplog.text


@pytest.mark.parametrize(
    ("item", "cause"),
    [(label(at(1), (1, 2, 3), "sensor"), "'sensor'"), (label(5, (1, 2, 3), "base_link"), "clock")],
)
def test_labels_that_cannot_be_placed_are_reported(tmp_path, caplog, item, cause):
    assert np.isnan(forces(tmp_path, (at(1), item))).all()
    assert cause in caplog.text


def test_joints_go_by_name_and_the_gains_come_along(tmp_path):
    info = arm_info(ARM, name=list(NAMES[::-1]), p_gain=floats([6, 5, 4, 3, 2, 1]))
    entries = [("/arm_info", 0, info)]
    for k in range(6):
        order = np.roll(np.arange(6), k)
        names, pose = [NAMES[i] for i in order], ARM.home[order]
        frame = telemetry(at(k + 1), k, names, order != 2, position=pose, goal=pose, load=pose)
        entries.append(("/servo_telemetry", at(k), frame))
    found = load_recording(write_bag(tmp_path / "bag", entries))
    assert (found.position == ARM.home).all() and (found.duty == ARM.home).all()
    assert (found.torque_enabled == (np.arange(6) != 2)).all()
    assert found.p_gain.tolist() == [1, 2, 3, 4, 5, 6]
    assert found.time[0] == 0.02 and found.voltage is None


def states(names=NAMES, position=ARM.home, velocity=(0.5,) * 6, effort=(300,) * 6):
    frames = [joint_state(at(k), names, position, velocity, effort) for k in range(10)]
    return [("/joint_states", at(k) + 1000, frame) for k, frame in enumerate(frames)]


def test_joint_state_commands_hold_each_joint(tmp_path, capsys):
    commands = [
        ("/joint_commands", at(1.6), joint_state(0, NAMES[::-1], [0.6, 0.5, 0.4, 0.3, 0.2, 0.1])),
        ("/joint_commands", at(4.6), joint_state(0, ["elbow_flex"], [-1])),
        ("/joint_states", at(4.6), joint_state(at(0), ["wheel"], [9])),
    ]
    bag = write_bag(tmp_path / "bag", states() + commands)
    assert main(["bag-to-csv", str(bag), "--out", str(tmp_path / "a.csv")]) == 0
    assert "lacks these columns, which are nan: current1" in capsys.readouterr().out
    found = made_up.read(tmp_path / "a.csv")
    assert np.isnan(found.goal[:2]).all() and found.time[1] == 0.02
    assert found.goal[4] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    assert found.goal[5] == pytest.approx([0.1, 0.2, -1, 0.4, 0.5, 0.6])
    assert found.velocity == pytest.approx(0.5) and found.duty is None
    assert len(direct := load_recording(bag)) == 8 and direct.effort is None


def test_a_long_wait_for_the_first_command_is_left_out(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(BagStorage.batches, "__defaults__", (3,))
    command = ("/joint_commands", at(7), joint_state(at(7), NAMES, ARM.home))
    found = load_recording(write_bag(tmp_path / "bag", [*states(), command]))
    assert len(found) == 3 and (found.goal == ARM.home).all()
    assert "before the first goal, left out: 6" in caplog.text


def test_a_trajectory_controller_and_a_gripper_controller(tmp_path):
    topic = "/arm_controller/controller_state"
    commands = [
        (topic, at(k) + 5000, controller_state(at(k), NAMES[:5], [k / 10] * 5)) for k in range(10)
    ]
    # The real message goes on after its reference.
    commands[3] = (topic, at(3), serialize(commands[3][2]) + bytes(200))
    commands.append(("/gripper_controller/commands", at(0), forward([0.7])))
    found = load_recording(write_bag(tmp_path / "bag", states() + commands))
    assert found.goal[:, 2] == pytest.approx(np.arange(10) / 10)
    assert (found.goal[:, 5] == 0.7).all()


def test_forward_commands_need_names(tmp_path, caplog):
    topic, values = "/forward_position_controller/commands", [0.5, 0.4, 0.3, 0.2, 0.1]
    bag = write_bag(tmp_path / "bag", [*states(), (topic, at(0), forward(values))])
    assert load_recording(bag).goal is None and "--command-joints" in caplog.text
    arguments = ["bag-to-csv", str(bag), "--out", str(tmp_path / "a.csv"), "--command-joints"]
    assert main([*arguments, "elbow"]) == 1 and main([*arguments, *NAMES[4::-1]]) == 0
    np.testing.assert_allclose(made_up.read(tmp_path / "a.csv").goal[3], [*values[::-1], 0.6])
    named = write_bag(tmp_path / "named", [*states(), (topic, at(0), forward(values, NAMES[:5]))])
    assert load_recording(named).goal[3, :5].tolist() == values


def test_a_prefixed_omx_finger_becomes_its_shaft(tmp_path):
    omx = load_arm_type("omx")
    names, position = [f"left_{name}" for name in omx.joint_names], omx.to_urdf(omx.home)
    speed = (omx.to_urdf(omx.home + 1e-6) - position) / 1e-6
    found = load_recording(write_bag(tmp_path / "bag", states(names, position, speed, ())))
    assert found.arm is omx and found.position[0] == pytest.approx(omx.home)
    assert found.velocity == pytest.approx(1, abs=1e-3)


def test_speeds_with_an_undecoded_sign_are_left_out(tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", states(velocity=[50.3, 0, 0, 0, 0, 0]))
    assert load_recording(bag).velocity is None and "impossible" in caplog.text


def test_franka_keeps_its_torques(tmp_path):
    take = replace(made_up.trajectory("franka"), columns={})
    made_up.assert_same(load_recording(write_bag(tmp_path / "bag", replay(take))), take)


def test_a_bag_by_someone_else_needs_only_an_arm_type(shared, tmp_path):
    bag = shared / "data/bags/abitobot"
    with pytest.raises(InputError, match=r"no telemetry of a known arm.*arm_1_link_joint.*--robot"):
        load_recording(bag)
    names = [f"arm_{number}_link_joint" for number in (1, 2, 3)]
    inside = '<child link="link"/><limit lower="-3" upper="3"/>'
    joints = "".join(f'<joint name="{name}">{inside}</joint>' for name in names)
    (tmp_path / "arm.urdf").write_text(f"<robot>{joints}</robot>")
    document = yaml.safe_load(ARM.path.read_text())
    document |= {"name": "abitobot", "urdf": "arm.urdf", "gripper": None, "jaw": None, "nad": {}}
    document["joints"] = [{"name": name, "id": k, "home": 0} for k, name in enumerate(names)]
    (tmp_path / "arm.yaml").write_text(yaml.safe_dump(document))
    found = load_recording(bag, tmp_path / "arm.yaml", every_row=True)
    with AnyReader([bag]) as reader:
        topic = reader.topics["/joint_states"].connections
        items = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(topic)]
    assert len(found) == 1866
    assert found.position.tolist() == [[m.position[m.name.index(n)] for n in names] for m in items]


@pytest.mark.parametrize("robot", ["so100", "so101"])
def test_arms_with_the_same_joint_names_are_told_apart_by_their_info(tmp_path, robot):
    bag = write_bag(tmp_path / "bag", replay(made_up.trajectory(robot)))
    assert load_recording(bag).arm.name == robot
