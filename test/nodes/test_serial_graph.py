"""The unmodified driver, in its node, against emulated servo buses."""

import signal

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.hardware.serial_arm import SerialArm
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics


@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_a_leader_drives_a_follower_whose_payload_is_estimated(graph, robot):
    arm = load_arm_type(robot)
    port, _ = graph.emulate("follower", "--robot", robot, "--payload", "0.3")
    leader_port, _ = graph.emulate("leader", "--robot", robot, "--leader")
    up = graph.cli(
        "up", "--robot", robot, "--hardware", "serial", "--port", port, "--leader-port", leader_port
    )
    graph.status("hardware", "commands", Level.OK, "Following the leader")
    graph.status("estimator", "profile", Level.WARN, "Uncalibrated")
    graph.next(topics.FORCE_ESTIMATE, skip=400)
    assert up.stop() == 0, up.output

    info = graph.client.latest(topics.ARM_INFO)
    assert info.hardware == "serial"
    assert np.isfinite(messages.joint_values(arm.joint_names, info, "p_gain")).all()
    positions = np.array([message.position for message in graph.heard(topics.TELEMETRY)])
    assert np.ptp(positions[:, :4], axis=0).min() > 0.1
    weights = [message.force.z for message in graph.heard(topics.FORCE_ESTIMATE)[-300:]]
    assert np.median(weights) == pytest.approx(-2.94, abs=0.7)


@pytest.mark.parametrize(
    ("number", "release"), [(signal.SIGINT, False), (signal.SIGTERM, False), (signal.SIGTERM, True)]
)
def test_a_signal_leaves_the_arm_holding_unless_it_is_set_to_release(graph, number, release):
    port, _ = graph.emulate("arm")
    hardware = graph.start_node("hardware", port=port, release_on_exit=release)
    before = graph.next(topics.TELEMETRY, skip=10)
    assert all(before.torque_enabled)
    hardware.process.send_signal(number)
    graph.until(lambda: not hardware.running)
    assert hardware.finish() == 0

    arm = SerialArm(load_arm_type("so101"), port, timeout=1.0)
    arm.connect()
    try:
        frame = graph.until(lambda: arm.read(0.0)).frame
    finally:
        arm.close()
    assert frame.torque_enabled.tolist() == [not release] * 6
    if not release:
        np.testing.assert_allclose(frame.goal, before.goal, atol=0.002)


def test_an_unplugged_arm_goes_stale_and_comes_back_without_a_jump(graph):
    port, emulator = graph.emulate("arm")
    graph.start_node("hardware", port=port, **{"offset.shoulder_pan": 0.25})
    before = graph.next(topics.TELEMETRY, skip=10)
    assert before.position[0] == pytest.approx(0.25, abs=0.01)
    emulator.type("unplug 3\n")
    graph.status("hardware", "elbow_flex", Level.STALE)
    graph.status("hardware", "elbow_flex", Level.OK)
    after = graph.next(topics.TELEMETRY, skip=10)
    np.testing.assert_allclose(after.goal, before.goal, atol=0.002)
    stamps = [messages.to_nanoseconds(m.header.stamp) for m in graph.heard(topics.TELEMETRY)]
    assert np.diff(stamps).max() > 2e9
