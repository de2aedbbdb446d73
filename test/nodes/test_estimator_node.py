import math
from dataclasses import replace

import numpy as np
import pytest
from neural_actuator_ros.srv import SetPayload
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Level
from neural_actuator_ros.arm.store import profile_path, store_profile
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.hardware.examination import examine
from neural_actuator_ros.loop import messages
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.force_arrow import FORCE_ARROW
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
ORIGIN = 1_800_000_000 * 10**9


@pytest.fixture(scope="module")
def lift():
    """Five simulated seconds that end with 300 g in the air."""
    return record(make_scenario("demo", ARM), Simulator(ARM), duration=7.0)[120:]


def header(time):
    return Header(stamp=Time(nanoseconds=ORIGIN + round(time * 1e9)).to_msg())


def force_of(message):
    return np.array([message.force.x, message.force.y, message.force.z])


def arm_info(p_gain=math.nan):
    servos = dict.fromkeys(ARM.joint_names, ServoInfo(p_gain=p_gain))
    return messages.arm_info_message(ARM, ArmDescription("serial", servos), "", 0.016, ORIGIN)


def start(graph, info, **parameters):
    graph.start_node("estimator", **parameters)
    graph.publisher(topics.TELEMETRY)
    graph.publisher(topics.ARM_INFO).publish(info)
    graph.until(lambda: graph.node.count_publishers(f"/{graph.namespace}/wrench"))
    graph.status("estimator", "force", Level.STALE, "No servo_telemetry")
    graph.client.wait(lambda: False, 0.5)


def send(graph, frames):
    """Publish frames, and return the estimate for the last."""
    publisher = graph.publisher(topics.TELEMETRY)
    for sequence, frame in enumerate(frames):
        publisher.publish(messages.telemetry_message(ARM, frame, header(frame.time), sequence))
    stamp = header(frame.time).stamp
    latest = graph.client.latest
    graph.until(lambda: (m := latest(topics.FORCE_ESTIMATE)) and m.header.stamp == stamp)
    return latest(topics.FORCE_ESTIMATE)


def test_wrench_diagnostics_and_services(graph, lift):
    start(graph, arm_info(), frame_prefix="left/")
    assert not graph.call(Trigger, "estimator/zero").success
    frames = list(lift.frames())
    estimate = send(graph, frames)
    offline = Estimator(ARM)
    expected = [offline.step(frame) for frame in frames][-1]
    np.testing.assert_allclose(force_of(estimate), expected.force, atol=1e-6)
    assert estimate.force.z == pytest.approx(-2.94, abs=1.0)
    assert (estimate.header.frame_id, estimate.sequence) == ("left/base_link", len(frames) - 1)

    graph.until(
        lambda: graph.client.counts[topics.WRENCH] == graph.client.counts[topics.FORCE_ESTIMATE]
    )
    (publisher,) = graph.node.get_publishers_info_by_topic(graph.node.resolve_topic_name("wrench"))
    assert publisher.qos_profile.reliability.name == "RELIABLE", "or RViz draws nothing"
    wrench = graph.client.latest(topics.WRENCH)
    assert wrench.header.frame_id == "left/gripper_frame_link"
    np.testing.assert_allclose(force_of(wrench.wrench), expected.force_in_tool, atol=1e-6)

    graph.until(
        lambda: graph.client.statuses("estimator")["force"].values["frames"] == str(len(frames))
    )
    graph.status("estimator", "force", Level.STALE)
    graph.status("estimator", "profile", Level.WARN, "Uncalibrated")
    graph.status("estimator", "elbow_flex", Level.STALE)
    assert graph.client.counts[topics.WRENCH] <= len(frames)

    refused = graph.call(SetPayload, "estimator/set_payload", mass=300.0)
    assert not refused.success
    assert "kg" in refused.message
    assert graph.call(SetPayload, "estimator/set_payload", mass=0.3).success
    again = [Frame(**{**vars(frame), "time": frame.time + 10}) for frame in frames]
    assert abs(send(graph, again).force.z) < 1.0


def test_zero_takes_the_present_force_away(graph):
    graph.start_node("estimator")
    port, _ = graph.emulate("arm", "--payload", "0.5")
    graph.start_node("hardware", port=port)

    def lifted_weight():
        # At rest, friction may hide the weight.
        graph.command(shoulder_lift=ARM.home[1] - 0.3, elbow_flex=ARM.home[2] - 0.3)
        return -graph.next(topics.FORCE_ESTIMATE).force.z

    graph.next(topics.FORCE_ESTIMATE)
    graph.until(lambda: lifted_weight() > 3.0)
    graph.next(topics.FORCE_ESTIMATE, skip=60)
    graph.until(lambda: graph.call(Trigger, "estimator/zero").success)
    assert abs(graph.next(topics.FORCE_ESTIMATE, skip=30).force.z) < 0.7


def test_bad_frames_give_a_diagnostic_and_no_wrench(graph, lift):
    start(graph, arm_info())
    frames = list(lift[:40].frames())
    send(graph, frames[:20])
    good, publisher = frames[20], graph.publisher(topics.TELEMETRY)

    def refused(change, cause):
        frame = Frame(**{**vars(good), **change})
        message = messages.telemetry_message(ARM, frame, header(frame.time), 0)
        before = graph.client.counts[topics.FORCE_ESTIMATE]

        def reported():
            publisher.publish(message)
            status = graph.client.statuses("estimator").get("force")
            graph.client.wait(lambda: False, 0.05)
            return status and status.level == Level.ERROR and cause in status.message.lower()

        graph.until(reported)
        assert graph.client.counts[topics.FORCE_ESTIMATE] == before

    refused({"position": np.full(6, np.nan)}, "nan")
    refused({"time": good.time + 0.02, "torque_enabled": np.zeros(6)}, "torque")
    newer = deserialize_message(arm_info(), topics.ARM_INFO.type)
    newer.format_version = 99
    graph.publisher(topics.ARM_INFO).publish(newer)
    refused({"position": np.full(6, np.nan)}, "format version 99")


def test_the_p_gain_of_arm_info_scales_a_positions_only_estimate(graph, lift):
    start(graph, arm_info(p_gain=32))
    frames = list(lift.positions_only().frames())
    estimate = send(graph, frames)
    for p_gain, equal in ((32, True), (16, False)):
        offline = Estimator(ARM, p_gain=p_gain)
        expected = [offline.step(frame) for frame in frames][-1]
        assert np.allclose(force_of(estimate), expected.force, atol=1e-6) == equal


def test_beside_another_driver_it_reads_joint_states_and_their_commands(graph, lift):
    graph.start_node("estimator", source="joint_states")
    states, commands = map(graph.publisher, (topics.JOINT_STATES, topics.JOINT_COMMANDS))
    names = list(ARM.joint_names[::-1])
    for frame in lift.frames():
        commands.publish(JointState(name=names, position=frame.goal[::-1].tolist()))
        graph.client.wait(lambda: False, 0.004)
        # What a real driver puts in `effort` is not a torque.
        state = JointState(name=names, position=frame.position[::-1].tolist(), effort=[900.0] * 6)
        state.header = header(frame.time)
        before = graph.client.counts[topics.FORCE_ESTIMATE]
        states.publish(state)
        graph.client.wait(
            lambda before=before: graph.client.counts[topics.FORCE_ESTIMATE] > before, 0.3
        )
    held = [estimate.force.z for estimate in graph.heard(topics.FORCE_ESTIMATE)[-100:]]
    assert np.median(held) == pytest.approx(-2.94, abs=1.0)


def test_a_touch_is_published_and_drawn_from_where_it_acts(graph, forearm_touch):
    recording, profile = forearm_touch
    start(graph, arm_info(), profile=str(profile))
    arrows = []
    subscription = FORCE_ARROW.subscribe(graph.node, arrows.append)
    graph.until(lambda: graph.node.count_publishers(subscription.topic_name))
    estimate = send(graph, list(recording[100:].frames()))
    graph.until(lambda: (m := graph.client.latest(topics.CONTACT)) and m.header == estimate.header)
    contact = graph.client.latest(topics.CONTACT)
    assert contact.link == "lower_arm_link" and contact.link_probability > 0.5
    graph.until(lambda: arrows and arrows[-1].points and arrows[-1].points[0] == contact.point)
    tail, tip = map(messages.read_vector, arrows[-1].points)
    np.testing.assert_allclose(tip - tail, 0.04 * force_of(estimate), atol=1e-9)


def test_the_estimator_learns_from_the_driver_whose_profile_to_use(graph):
    port, _ = graph.emulate("arm")
    identity = examine(port, [ARM]).identity
    store_profile(replace(load_profile(ARM), identified=True, identity=identity))
    graph.start_node("estimator")
    graph.start_node("hardware", port=port)
    status = graph.status("estimator", "profile", Level.OK)
    assert (status.values["file"], status.values["arm"]) == (str(profile_path(identity)), identity)
