"""Frames, estimates and diagnostics to and from ROS messages, without ROS.

Messages are made as CDR bytes, which a bag and an rclpy publisher take alike. They are read from
objects with the messages' fields, as rclpy and `decode` give them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import CHANNELS, Array, Frame
from neural_actuator_ros.arm.identity import with_identity
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.backend import ArmDescription
from neural_actuator_ros.loop.cycle import Cycle, blank_estimate
from neural_actuator_ros.recordings.bags import message_types
from neural_actuator_ros.sensing.estimate import Estimate

NANOSECONDS = 1_000_000_000
TYPES = {
    "arm_info": message_types.ARM_INFO,
    "servo_telemetry": message_types.SERVO_TELEMETRY,
    "joint_states": message_types.JOINT_STATE,
    "force_label": message_types.WRENCH_STAMPED,
    "wrench": message_types.WRENCH_STAMPED,
    "force_estimate": "neural_actuator_ros/msg/ForceEstimate",
    "contact": "neural_actuator_ros/msg/Contact",
    "diagnostics": "diagnostic_msgs/msg/DiagnosticArray",
}
"""By topic."""

_FIELDS = {channel: "load" if channel == "duty" else channel for channel in CHANNELS}
_FORMAT_VERSION = 1
_NONE, _ZERO, _UNKNOWN = np.empty(0), np.zeros(3), np.full(3, np.nan)


def to_stamp(nanoseconds: int) -> Any:
    seconds, rest = divmod(nanoseconds, NANOSECONDS)
    return SimpleNamespace(sec=seconds, nanosec=rest)


def to_nanoseconds(stamp: Any) -> int:
    return int(stamp.sec * NANOSECONDS + stamp.nanosec)


def to_header(stamp: int, frame_id: str = "") -> Any:
    return SimpleNamespace(stamp=to_stamp(stamp), frame_id=frame_id)


def decode(topic: str, data: bytes) -> Any:
    return message_types.typestore().deserialize_cdr(data, TYPES[topic])


def frame_messages(
    arm: ArmType, prefix: str, cycle: Cycle, stamp: int
) -> Iterator[tuple[str, bytes]]:
    """Yield what the hardware node says about a cycle, each after its topic."""
    header = to_header(stamp, prefix + arm.base_frame)
    if cycle.label is not None:
        yield "force_label", wrench_message(cycle.label, header)
    if np.isfinite(cycle.frame.position).all():
        yield "joint_states", joint_state_message(arm, cycle.frame, header)
    # Last, so that nothing here competes with the estimator that it wakes.
    yield "servo_telemetry", telemetry_message(arm, cycle.frame, header, cycle.sequence)


def estimate_messages(
    arm: ArmType, prefix: str, cycle: Cycle, stamp: int
) -> Iterator[tuple[str, bytes]]:
    """Yield what the estimator node says about a cycle, each after its topic."""
    if (estimate := cycle.estimate) is None:
        return
    header, sequence = to_header(stamp, prefix + arm.base_frame), cycle.sequence
    if np.isfinite(force := estimate.force_in_tool).all():
        in_tool = to_header(stamp, prefix + arm.tool_frame)
        yield "wrench", wrench_message(force, in_tool, estimate.torque_in_tool)
    message = _encode(
        "force_estimate",
        header=header,
        sequence=sequence,
        force=_vector(estimate.force),
        sigma=_vector(estimate.sigma),
        contact_probability=estimate.contact_probability,
        in_contact=bool(estimate.in_contact),
        grip_effort=estimate.grip_effort,
        name=arm.joint_names,
        actuator_torque=estimate.actuator_torque,
        external_torque=estimate.external_torque,
        condition=estimate.condition,
    )
    yield "force_estimate", message
    message = _encode(
        "contact",
        header=header,
        sequence=sequence,
        link=estimate.link and prefix + estimate.link,
        link_probability=estimate.link_probability if estimate.link else np.nan,
        point=_vector(estimate.contact_point if estimate.link else _UNKNOWN),
        learning=bool(estimate.learning),
    )
    yield "contact", message


def read_estimate(names: Sequence[str], message: Any, time: float, contact: Any = None) -> Estimate:
    """Return the values of a `force_estimate`, and of any `contact`. What they lack is NaN."""
    estimate = blank_estimate(time, len(names))
    if contact:
        estimate = replace(
            estimate,
            link=contact.link,
            link_probability=contact.link_probability,
            contact_point=read_vector(contact.point),
            learning=contact.learning,
        )
    return replace(
        estimate,
        force=read_vector(message.force),
        sigma=read_vector(message.sigma),
        contact_probability=message.contact_probability,
        in_contact=message.in_contact,
        grip_effort=message.grip_effort,
        actuator_torque=joint_values(names, message, "actuator_torque"),
        external_torque=joint_values(names, message, "external_torque"),
        condition=joint_values(names, message, "condition"),
    )


def joint_order(names: Sequence[str], given: Sequence[str], topic: str) -> list[int]:
    """Return where each of an arm's joints is among a message's."""
    if missing := [name for name in names if name not in given]:
        raise InputError(
            f"{topic} has no joint {', '.join(missing)}, so it is from another kind of arm. "
            "Set `robot` to the right arm type."
        )
    return [given.index(name) for name in names]


def joint_values(names: Sequence[str], message: Any, field: str) -> Array:
    """Return one of a message's arrays in the order of `names`, NaN where it says nothing."""
    values = dict(zip(message.name, getattr(message, field), strict=False))
    return np.array([values.get(joint, np.nan) for joint in names])


def telemetry_message(arm: ArmType, frame: Frame, header: Any, sequence: int) -> bytes:
    channels = {name: _or_none(getattr(frame, channel)) for channel, name in _FIELDS.items()}
    return _encode(
        "servo_telemetry", header=header, sequence=sequence, name=arm.joint_names, **channels
    )


def telemetry_frame(names: Sequence[str], message: Any, time: float) -> Frame:
    """Return a message's readings in the order of `names`, or raise `InputError`."""
    order = joint_order(names, message.name, "servo_telemetry")
    in_order, channels = order == list(range(len(message.name))), {}
    for channel, name in _FIELDS.items():
        values = getattr(message, name)
        if len(values) == len(message.name):
            channels[channel] = values if in_order else [values[index] for index in order]
        elif len(values) or channel == "position":
            raise InputError(
                f"servo_telemetry has {len(values)} values of {name} for {len(message.name)} "
                "joints. Mend its publisher."
            )
    return Frame(time, **channels)


def joint_state_message(arm: ArmType, frame: Frame, header: Any) -> bytes:
    """Return the URDF's joint positions and speeds; a crank's are its finger's [m, m/s]."""
    velocity = _or_none(frame.velocity).copy()
    for index, joint in enumerate(arm.joints):
        if joint.crank and len(velocity):
            near = joint.crank.slide(frame.position[index] + np.array([-1e-6, 1e-6]))
            velocity[index] *= (near[1] - near[0]) / 2e-6
    return _encode(
        "joint_states",
        header=header,
        name=arm.joint_names,
        position=arm.to_urdf(frame.position),
        velocity=velocity,
        effort=_or_none(frame.effort),
    )


def command_message(arm: ArmType, shaft_angles: Array, stamp: int) -> bytes:
    return joint_state_message(arm, Frame(0.0, shaft_angles), to_header(stamp))


def arm_info_message(
    arm: ArmType,
    description: ArmDescription,
    prefix: str,
    period: float,
    origin: int,
    stamp: int = 0,
) -> bytes:
    """Describe a stream whose own clock reads zero at the stamp `origin` [ns]."""

    def column(name: str) -> Any:
        values = description.values(arm, name)
        return values.tolist() if values.dtype.kind == "U" else values.astype(np.float64)

    return _encode(
        "arm_info",
        header=to_header(stamp, prefix + arm.base_frame),
        format_version=_FORMAT_VERSION,
        arm_type=arm.name,
        hardware=description.hardware,
        calibration=with_identity(description.calibration, description.identity),
        base_frame=prefix + arm.base_frame,
        tool_frame=prefix + arm.tool_frame,
        period=period,
        time_origin=to_stamp(origin),
        name=arm.joint_names,
        **{field.name: column(field.name) for field in fields(ServoInfo)},
    )


def check_arm_info(arm: ArmType, message: Any) -> None:
    """Refuse an arm of another type, or one that a newer release describes."""
    if message.format_version > _FORMAT_VERSION:
        raise InputError(
            f"arm_info has format version {message.format_version}, and this release reads up to "
            f"{_FORMAT_VERSION}. Update neural_actuator_ros."
        )
    if message.arm_type != arm.name:
        raise InputError(
            f"The running arm is an {message.arm_type}, not an {arm.name}. Set `robot` to it."
        )


def wrench_message(force: Array, header: Any, torque: Array = _ZERO) -> bytes:
    wrench = SimpleNamespace(force=_vector(force), torque=_vector(torque))
    return _encode("wrench", header=header, wrench=wrench)


def read_vector(vector: Any) -> Array:
    return np.array([vector.x, vector.y, vector.z])


def diagnostics_message(
    statuses: Iterable[Status], prefix: str, hardware_id: str, stamp: int
) -> bytes:
    """Lay statuses out as REP 107 does. The value "codes" names their findings."""

    def entry(status: Status) -> SimpleNamespace:
        codes = " ".join(sorted(code.name for code in status.codes))
        values = {**status.values, **({"codes": codes} if codes else {})}
        return SimpleNamespace(
            level=status.level,
            name=prefix + status.name,
            message=status.message,
            hardware_id=hardware_id,
            values=[SimpleNamespace(key=key, value=value) for key, value in values.items()],
        )

    return _encode("diagnostics", header=to_header(stamp), status=list(map(entry, statuses)))


def read_status(entry: Any) -> Status:
    level = Level(min(entry.level[0], Level.STALE))
    values = {pair.key: pair.value for pair in entry.values}
    named = values.pop("codes", "").split()
    findings = tuple(Finding(level, code, entry.message) for code in Code if code.name in named)
    return Status(entry.name, level, entry.message, values, findings)


def _encode(topic: str, **values: Any) -> bytes:
    return bytes(message_types.typestore().serialize_cdr(SimpleNamespace(**values), TYPES[topic]))


def _or_none(values: Any) -> Any:
    return _NONE if values is None else values


def _vector(values: Array) -> SimpleNamespace:
    x, y, z = values.tolist()
    return SimpleNamespace(x=x, y=y, z=z)
