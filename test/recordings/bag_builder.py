"""Builds bags with rosbags' serialiser and writer, which share no code with the reader."""

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from neural_actuator_ros.recordings.bags import message_types as types
from neural_actuator_ros.recordings.bags.message_types import typestore

ORIGIN = 1_750_000_000_123_456_789
FLOAT_ARRAYS = "position goal velocity load current voltage temperature effort".split()  # noqa: SIM905


def message(type_name, **fields):
    return typestore().types[type_name](**fields)


def ros_time(ns):
    return message("builtin_interfaces/msg/Time", sec=ns // 10**9, nanosec=ns % 10**9)


def header(ns, frame=""):
    return message("std_msgs/msg/Header", stamp=ros_time(ns), frame_id=frame)


def floats(values=()):
    return np.array(() if values is None else values, dtype=np.float64)


def telemetry(ns, sequence, names, torque_enabled=(), faults=(), **channels):
    return message(
        types.SERVO_TELEMETRY,
        header=header(ns, "base"),
        sequence=sequence,
        name=list(names),
        torque_enabled=np.array(torque_enabled, dtype=bool),
        faults=np.array(faults, dtype=np.uint16),
        **{name: floats(channels.get(name)) for name in FLOAT_ARRAYS},
    )


def arm_info(arm, origin=ORIGIN, **changes):
    fields = {name: floats() for name, _ in typestore().fielddefs[types.ARM_INFO][1]}
    fields.update(
        header=header(origin),
        format_version=1,
        arm_type=arm.name,
        hardware="replay",
        calibration="",
        base_frame=arm.base_frame,
        tool_frame=arm.tool_frame,
        period=arm.period,
        time_origin=ros_time(origin),
        name=list(arm.joint_names),
        model=[],
        firmware=[],
    )
    return message(types.ARM_INFO, **{**fields, **changes})


def label(ns, force, frame):
    def vector(x, y, z):
        return message("geometry_msgs/msg/Vector3", x=x, y=y, z=z)

    wrench = message("geometry_msgs/msg/Wrench", force=vector(*force), torque=vector(0, 0, 0))
    return message(types.WRENCH_STAMPED, header=header(ns, frame), wrench=wrench)


def joint_state(ns, names, position, velocity=(), effort=()):
    return message(
        types.JOINT_STATE,
        header=header(ns),
        name=list(names),
        position=floats(position),
        velocity=floats(velocity),
        effort=floats(effort),
    )


def point(positions):
    return message(
        "trajectory_msgs/msg/JointTrajectoryPoint",
        positions=floats(positions),
        time_from_start=message("builtin_interfaces/msg/Duration", sec=0, nanosec=0),
        **dict.fromkeys(("velocities", "accelerations", "effort"), floats()),
    )


def controller_state(ns, names, positions):
    fields = {"joint_names": list(names), "reference": point(positions)}
    return message(types.CONTROLLER_STATE, header=header(ns), **fields)


def trajectory(ns, names, points):
    fields = {"joint_names": list(names), "points": list(map(point, points))}
    return message(types.TRAJECTORY, header=header(ns), **fields)


def forward(values, labels=()):
    dims = [message("std_msgs/msg/MultiArrayDimension", label=n, size=1, stride=1) for n in labels]
    layout = message("std_msgs/msg/MultiArrayLayout", dim=dims, data_offset=0)
    return message(types.FORWARD_COMMAND, layout=layout, data=floats(values))


def replay(trajectory, namespace="", origin=ORIGIN):
    """Return the (topic, receive time, message) entries that replaying a trajectory gives."""
    arm, entries = trajectory.arm, []
    for row, frame in enumerate(trajectory.frames()):
        ns = origin + round(frame.time * 1e9)
        channels = {n: getattr(frame, "duty" if n == "load" else n) for n in FLOAT_ARRAYS}
        states = {n: getattr(frame, n) for n in ("torque_enabled", "faults")}
        channels |= {name: value for name, value in states.items() if value is not None}
        sample = telemetry(ns, row, arm.joint_names, **channels)
        entries.append((f"{namespace}/servo_telemetry", ns + 1000, sample))
        if trajectory.force is not None:
            force = label(ns, trajectory.force[row], arm.base_frame)
            entries.append((f"{namespace}/force_label", ns + 2000, force))
    # A latched topic is often discovered after the others.
    entries.insert(5, (f"{namespace}/arm_info", entries[4][1], arm_info(arm, origin)))
    return entries


def serialize(item, little_endian=True):
    return bytes(typestore().serialize_cdr(item, item.__msgtype__, little_endian=little_endian))


def record(writer, entries):
    for topic, received, item in entries:
        writer.write(topic, item.__msgtype__, received, serialize(item))


def write_bag(path, entries, storage="MCAP", compression="NONE", version=9):
    writer = Writer(path, version=version, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, received, item in entries:
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, item.__msgtype__, typestore=typestore()
                )
            data = item if isinstance(item, bytes) else serialize(item)
            writer.write(connections[topic], received, data)
    return path
