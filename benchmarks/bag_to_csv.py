"""Times `bag-to-csv` beside a plain rosbags and csv.writer loop, on made-up SO-101 bags.

    python benchmarks/bag_to_csv.py --hours 1 10

Each bag holds the five topics that `up --record` writes at 62.5 Hz. Each converter runs in its
own process, start-up included, and the plain loop only on the first bag. An hour takes 0.4 GB.
"""

import csv
import math
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PERIOD_NS = 16_000_000
ORIGIN_NS = 1_750_000_000 * 10**9
CHUNK_FRAMES = 750
TICK = math.tau / 4096
TOPICS = {
    "/servo_telemetry": "neural_actuator_ros/msg/ServoTelemetry",
    "/joint_states": "sensor_msgs/msg/JointState",
    "/force_label": "geometry_msgs/msg/WrenchStamped",
    "/force_estimate": "neural_actuator_ros/msg/ForceEstimate",
    "/wrench": "geometry_msgs/msg/WrenchStamped",
}


def sample_messages(count: int) -> list[list[bytearray]]:
    """Return one serialised message for each topic, for `count` different frames."""
    import numpy as np

    from neural_actuator_ros.arm.arm_type import load_arm_type
    from neural_actuator_ros.recordings.bags.message_types import typestore

    store, random = typestore(), np.random.default_rng(0)
    names = list(load_arm_type("so101").joint_names)

    def build(kind: str, **fields: object) -> object:
        return store.types[kind](**fields)

    def counts(low: int, high: int) -> np.ndarray:
        return random.integers(low, high, 6).astype(float)

    stamp = build("builtin_interfaces/msg/Time", sec=0, nanosec=0)
    header = build("std_msgs/msg/Header", stamp=stamp, frame_id="base_link")
    frames = []
    for _ in range(count):
        pose, none = counts(-800, 800) * TICK, np.empty(0)
        force = build("geometry_msgs/msg/Vector3", x=math.nan, y=math.nan, z=-2.94)
        wrench = {"wrench": build("geometry_msgs/msg/Wrench", force=force, torque=force)}
        state = {"name": names, "position": pose, "velocity": counts(-9, 9) * 50 * TICK}
        telemetry = state | {
            "sequence": 0,
            "goal": pose + counts(-30, 30) * TICK,
            "load": counts(-400, 400) / 1000,
            "current": counts(0, 80) * 0.0065,
            "voltage": counts(120, 125) / 10,
            "temperature": counts(30, 45),
            "effort": none,
            "torque_enabled": np.ones(6, bool),
            "faults": np.zeros(6, np.uint16),
        }
        estimate = dict.fromkeys(("actuator_torque", "external_torque", "condition"), pose)
        estimate |= {"sequence": 0, "force": force, "sigma": force, "name": names}
        estimate |= {"contact_probability": 1.0, "in_contact": True, "grip_effort": 0.0}
        contents = (telemetry, state | {"effort": none}, wrench, estimate, wrench)
        frames.append(
            [
                bytearray(store.serialize_cdr(build(kind, header=header, **fields), kind))
                for kind, fields in zip(TOPICS.values(), contents, strict=True)
            ]
        )
    return frames


def make_bag(path: str, hours: str) -> None:
    """Fill rosbags' MCAP chunks directly: message by message, ten hours take many minutes."""
    import numpy as np
    from rosbags.rosbag2 import StoragePlugin, Writer

    from neural_actuator_ros.recordings.bags.message_types import typestore

    frames = sample_messages(CHUNK_FRAMES)
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        ids = [writer.add_connection(*topic, typestore=typestore()).id for topic in TOPICS.items()]
        mcap = writer.storage
        mcap.close_chunk()
        heads = [
            struct.pack("<BQH20x", 5, 22 + len(message), channel)
            for channel, message in zip(ids, frames[0], strict=True)
        ]
        rows = [b"".join(h + m for h, m in zip(heads, frame, strict=True)) for frame in frames]
        records = np.array([list(row) for row in rows], np.uint8)
        starts = np.cumsum([0, *(31 + len(message) for message in frames[0][:-1])])

        def put(start: int, values: np.ndarray) -> None:
            records[:, start : start + values.itemsize] = values[:, None].view(np.uint8)

        for first in range(0, round(float(hours) * 3600e9 / PERIOD_NS), CHUNK_FRAMES):
            stamps = ORIGIN_NS + PERIOD_NS * (numbers := first + np.arange(CHUNK_FRAMES))
            header_stamps = stamps // 10**9 + (stamps % 10**9 << 32)
            put(31 + 28, numbers)
            for channel, start in zip(ids, starts, strict=True):
                # The receive time, the send time, and the stamp with which each message starts.
                for place, values in ((15, stamps), (23, stamps), (31 + 4, header_stamps)):
                    put(start + place, values)
                places = range(start, records.size, records.shape[1])
                mcap.chunk.msgs[channel] = list(zip(stamps.tolist(), places, strict=True))
                mcap.channel_stats[channel] = writer.counts[channel] = first + CHUNK_FRAMES
            mcap.chunk.message_start_time, end = stamps[[0, -1]].tolist()
            mcap.chunk.message_end_time = mcap.message_end_time = writer.max_timestamp = end
            mcap.message_start_time = writer.min_timestamp = ORIGIN_NS
            mcap.chunk.bio.write(records.tobytes())
            mcap.close_chunk()


def plain_loop(bag: str, out: str) -> None:
    """What a user would write: it takes each label for the frame before it, and checks nothing."""
    from rosbags.highlevel import AnyReader

    with AnyReader([Path(bag)]) as reader, Path(out).open("w", newline="") as stream:
        writer, row = csv.writer(stream), []
        wanted = [c for c in reader.connections if c.topic in ("/servo_telemetry", "/force_label")]
        for connection, _, data in reader.messages(wanted):
            m = reader.deserialize(data, connection.msgtype)
            if connection.topic == "/force_label":
                force = (m.wrench.force.x, m.wrench.force.y, m.wrench.force.z)
                writer.writerow(row + [-999 if math.isnan(value) else value for value in force])
                continue
            row = [(m.header.stamp.sec * 10**9 + m.header.stamp.nanosec - ORIGIN_NS) / 1e9]
            for angles in (m.position.tolist(), m.goal.tolist()):
                row += [*angles[:5], (angles[5] + 0.174533) / 1.28583984375]
            registers = (m.current, m.velocity, m.load, m.temperature, m.voltage)
            for values, step in zip(registers, (0.0065, TICK, -0.001, 1, 0.1), strict=True):
                row += [round(value / step) for value in values.tolist()]


def measure(name: str, *arguments: str | Path) -> float:
    """Run Python with these arguments, print what it took, and return its CPU time [s]."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    print(f"  {name:<16}{cpu:8.1f} s CPU{wall:8.1f} s wall{usage.ru_maxrss / 1000:7.0f} MB")
    return cpu


def compare(ours: str, plain: str) -> None:
    import numpy as np

    expected = np.loadtxt(plain, delimiter=",")
    np.testing.assert_allclose(np.loadtxt(ours, delimiter=",", skiprows=1), expected, 0, 1e-12)
    print(f"  both give the same {len(expected)} rows")


def main(hours: tuple[float, ...] = (1.0, 10.0)) -> None:
    """Run the benchmark.

    Args:
        hours: The lengths of the bags.
    """
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    for length in hours:
        with tempfile.TemporaryDirectory() as folder:
            bag, ours, plain = (Path(folder, name) for name in ("bag", "ours.csv", "plain.csv"))
            print(f"{length:g} h:")
            # A child's peak memory starts at its parent's, so the parent does no work itself.
            measure("writing the bag", __file__, "make_bag", bag, str(length))
            command = ("-m", "neural_actuator_ros", "bag-to-csv", bag, "--out", ours)
            fast = measure("bag-to-csv", *command)
            if length == hours[0]:
                slow = measure("plain loop", __file__, "plain_loop", bag, plain)
                print(f"  bag-to-csv takes {slow / fast:.1f} times less CPU time")
                subprocess.run([sys.executable, __file__, "compare", ours, plain], check=True)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (make_bag, plain_loop, compare)}
    if sys.argv[1:] and sys.argv[1] in steps:
        steps[sys.argv[1]](*sys.argv[2:])
    else:
        import tyro

        tyro.cli(main)
