import math

import numpy as np
import pytest
from neural_actuator_ros.msg import ArmInfo, ServoTelemetry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import CHANNELS, Fault, Frame
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.hardware.replay import ReplayArm
from neural_actuator_ros.loop import messages
from neural_actuator_ros.loop.backends import make_arm
from neural_actuator_ros.loop.settings import HardwareSettings
from neural_actuator_ros.nodes.settings import check_options

SO101, OMX = load_arm_type("so101"), load_arm_type("omx")


def test_a_frame_survives_the_wire_in_any_joint_order():
    random = np.random.default_rng(0)
    channels = {name: random.normal(size=6) for name in CHANNELS[:7]}
    channels["temperature"][2] = math.nan
    frame = Frame(1.0, **channels, torque_enabled=[1, 0, 1, 1, 1, 1], faults=range(6))
    sent = messages.telemetry_message(SO101, frame, Header(), 7)
    message = deserialize_message(sent, ServoTelemetry)
    for name in list(message.get_fields_and_field_types())[2:]:
        setattr(message, name, list(getattr(message, name))[::-1])
    received = messages.telemetry_frame(SO101.joint_names, message, 1.0)
    assert received.effort is None
    for name in set(CHANNELS) - {"effort"}:
        np.testing.assert_array_equal(getattr(received, name), getattr(frame, name))


def test_telemetry_of_another_arm_or_with_a_short_array_is_refused():
    sent = messages.telemetry_message(SO101, Frame(0.0, SO101.home), Header(), 0)
    message = deserialize_message(sent, ServoTelemetry)
    with pytest.raises(InputError, match="no joint joint1"):
        messages.telemetry_frame(OMX.joint_names, message, 0.0)
    message.load = [0.1]
    with pytest.raises(InputError, match="1 values of load for 6 joints"):
        messages.telemetry_frame(SO101.joint_names, message, 0.0)


def test_fault_constants_equal_the_frames():
    for fault in Fault:
        assert getattr(ServoTelemetry, f"FAULT_{fault.name}") == fault


def test_joint_states_give_the_omx_finger_in_metres_and_no_effort():
    frame = Frame(0.0, OMX.home, velocity=np.full(5, 0.5), duty=np.ones(5), current=np.ones(5))
    message = deserialize_message(messages.joint_state_message(OMX, frame, Header()), JointState)
    later = OMX.to_urdf(OMX.home + 0.5e-4)
    assert 0 < message.position[4] < 0.02
    np.testing.assert_allclose(message.velocity, (later - message.position) / 1e-4, rtol=1e-3)
    assert not message.effort


def test_arm_info_keeps_an_origin_before_1970_and_unknown_gains():
    description = ArmDescription("serial", {"elbow_flex": ServoInfo(model="STS3215", p_gain=32)})
    sent = messages.arm_info_message(SO101, description, "left/", 0.016, -1_500_000_001)
    info = deserialize_message(sent, ArmInfo)
    assert info.format_version == ArmInfo.FORMAT_VERSION
    assert messages.to_nanoseconds(info.time_origin) == -1_500_000_001
    assert (info.tool_frame, info.model[2]) == ("left/gripper_frame_link", "STS3215")
    gains = messages.joint_values(SO101.joint_names, info, "p_gain")
    assert gains[2] == 32
    assert np.isnan(gains).sum() == 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hardware": "usb"}, "one of sim, serial, replay"),
        ({"hardware": "serial"}, "needs a port"),
        ({"hardware": "replay"}, "needs a file"),
        ({"hardware": "sim", "port": "p"}, "takes no port"),
        ({"port": "p", "file": "f"}, "takes no file"),
        ({"file": "f", "leader_port": "p"}, "cannot be moved"),
        ({"port": "p", "leader_port": "p"}, "both on p"),
        ({"port": "p", "fault": "friction 0.3 elbow_flex"}, "no scenario, fault or scene"),
        ({"scenario": "demo", "fault": "friction 0.3 elbow_flex"}, "fault of its own"),
        ({"rate": 500.0}, "10.0 to 200.0"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        check_options(options)


def test_the_simulated_arm_takes_a_fault_and_keeps_it():
    arm = make_arm(SO101, HardwareSettings(fault="friction 0.3 elbow_flex"), {})
    arm.read(0.0)
    assert arm.simulator.faults.friction.tolist() == [0, 0, 0.3, 0, 0, 0]


def test_a_replay_gives_each_row_once_and_not_before_its_time():
    force = np.arange(9.0).reshape(3, 3)
    arm = ReplayArm(Trajectory(SO101, np.array([5.0, 5.1, 5.2]), np.zeros((3, 6)), force=force))
    arm.connect()
    assert arm.read(4.9) is None
    readings = [arm.read(6.0) for _ in range(3)]
    assert [reading.frame.time for reading in readings] == [5.0, 5.1, 5.2]
    np.testing.assert_array_equal([reading.force_label for reading in readings], force)
    assert arm.finished
    assert arm.read(7.0) is None
