"""Frames, estimates and arm descriptions to and from ROS messages."""

from array import array
from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Vector3, Wrench, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import CHANNELS, Array, Frame
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.hardware.force_limit import ForceReport
from neural_actuator_ros.msg import ArmInfo, ForceEstimate, ServoTelemetry
from neural_actuator_ros.sensing.estimate import Estimate

NANOSECONDS = 1_000_000_000
_FIELDS = {channel: "load" if channel == "duty" else channel for channel in CHANNELS}


def to_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, NANOSECONDS)
    return Time(sec=seconds, nanosec=rest)


def to_nanoseconds(stamp: Time) -> int:
    return int(stamp.sec * NANOSECONDS + stamp.nanosec)


def joint_order(arm: ArmType, names: Sequence[str], topic: str) -> list[int]:
    """Return where each of the arm's joints is among a message's names."""
    if missing := [name for name in arm.joint_names if name not in names]:
        raise InputError(
            f"{topic} has no joint {', '.join(missing)}, so it is not from an {arm.name}. "
            "Set `robot` to the right arm type."
        )
    return [names.index(name) for name in arm.joint_names]


def telemetry_message(arm: ArmType, frame: Frame, header: Header, sequence: int) -> ServoTelemetry:
    message = ServoTelemetry(header=header, sequence=sequence, name=list(arm.joint_names))
    for channel, name in _FIELDS.items():
        if (values := getattr(frame, channel)) is not None:
            setattr(message, name, _floats(values) if values.dtype.kind == "f" else values.tolist())
    return message


def telemetry_frame(arm: ArmType, message: ServoTelemetry, time: float) -> Frame:
    """Return a message's readings in the arm's joint order, or raise `InputError`."""
    order = joint_order(arm, message.name, "servo_telemetry")
    in_order, channels = order == list(range(len(message.name))), {}
    for channel, name in _FIELDS.items():
        values = getattr(message, name)
        if len(values) == len(message.name):
            channels[channel] = values if in_order else [values[index] for index in order]
        elif values or channel == "position":
            raise InputError(
                f"servo_telemetry has {len(values)} values of {name} for {len(message.name)} "
                "joints. Mend its publisher."
            )
    return Frame(time, **channels)


def joint_state_message(arm: ArmType, frame: Frame, header: Header) -> JointState:
    """Return the URDF's joint positions and speeds; a crank's are its finger's [m, m/s]."""
    position = arm.to_urdf(frame.position)
    message = JointState(header=header, name=list(arm.joint_names), position=_floats(position))
    if frame.velocity is not None:
        velocity = frame.velocity.copy()
        for index, joint in enumerate(arm.joints):
            if joint.crank:
                near = joint.crank.slide(frame.position[index] + np.array([-1e-6, 1e-6]))
                velocity[index] *= (near[1] - near[0]) / 2e-6
        message.velocity = _floats(velocity)
    if frame.effort is not None:
        message.effort = _floats(frame.effort)
    return message


def command_message(arm: ArmType, shaft_angles: Array, stamp: Time) -> JointState:
    position = _floats(arm.to_urdf(shaft_angles))
    return JointState(header=Header(stamp=stamp), name=list(arm.joint_names), position=position)


def arm_info_message(
    arm: ArmType, description: ArmDescription, frame_prefix: str, period: float, origin: int
) -> ArmInfo:
    message = ArmInfo(
        format_version=ArmInfo.FORMAT_VERSION,
        arm_type=arm.name,
        hardware=description.hardware,
        calibration=description.calibration,
        base_frame=frame_prefix + arm.base_frame,
        tool_frame=frame_prefix + arm.tool_frame,
        period=period,
        time_origin=to_stamp(origin),
        name=list(arm.joint_names),
    )
    servos = [description.servos.get(name, ServoInfo()) for name in arm.joint_names]
    for name in {field.name for field in fields(ServoInfo)} & set(
        message.get_fields_and_field_types()
    ):
        values = [getattr(servo, name) for servo in servos]
        setattr(message, name, values if isinstance(values[0], str) else array("d", values))
    return message


def check_arm_info(arm: ArmType, message: ArmInfo) -> None:
    """Refuse an arm of another type, or one that a newer release describes."""
    if message.format_version > ArmInfo.FORMAT_VERSION:
        raise InputError(
            f"arm_info has format version {message.format_version}, and this release reads up to "
            f"{ArmInfo.FORMAT_VERSION}. Update neural_actuator_ros."
        )
    if message.arm_type != arm.name:
        raise InputError(
            f"The running arm is an {message.arm_type}, not an {arm.name}. Set `robot` to it."
        )


def arm_info_values(arm: ArmType, message: ArmInfo, name: str) -> Array:
    """Return one of the message's arrays in the arm's joint order, NaN where it says nothing."""
    values = dict(zip(message.name, getattr(message, name), strict=False))
    return np.array([values.get(joint, np.nan) for joint in arm.joint_names])


def wrench_message(force: Array, header: Header) -> WrenchStamped:
    return WrenchStamped(header=header, wrench=Wrench(force=_vector(force)))


def estimate_message(
    arm: ArmType, estimate: Estimate, header: Header, sequence: int
) -> ForceEstimate:
    return ForceEstimate(
        header=header,
        sequence=sequence,
        force=_vector(estimate.force),
        sigma=_vector(estimate.sigma),
        contact_probability=float(estimate.contact_probability),
        in_contact=bool(estimate.in_contact),
        grip_effort=float(estimate.grip_effort),
        name=list(arm.joint_names),
        actuator_torque=_floats(estimate.actuator_torque),
        external_torque=_floats(estimate.external_torque),
        condition=_floats(estimate.condition),
    )


def force_report(arm: ArmType, message: ForceEstimate, time: float) -> ForceReport:
    """Return what the driver needs of an estimate; a joint that it lacks reads NaN."""
    torques = dict(zip(message.name, message.external_torque, strict=False))
    torque = np.array([torques.get(name, np.nan) for name in arm.joint_names])
    force = np.array([message.force.x, message.force.y, message.force.z])
    return ForceReport(time, force, torque, message.grip_effort)


def _floats(values: Array) -> "array[float]":
    # rclpy takes an array.array as it is, and checks any other sequence item by item.
    return array("d", values.tolist())


def _vector(values: Array) -> Vector3:
    x, y, z = map(float, values)
    return Vector3(x=x, y=y, z=z)
