"""Reads one arm's recording from a ROS 2 bag, without ROS."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import CHANNELS, Array
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings import cdr
from neural_actuator_ros.recordings.bag_commands import BagCommands
from neural_actuator_ros.recordings.bag_labels import BagLabels
from neural_actuator_ros.recordings.bag_samples import read_samples
from neural_actuator_ros.recordings.bag_storage import BagStorage
from neural_actuator_ros.recordings.bag_topics import ArmTopics, find_arm
from neural_actuator_ros.recordings.findings import Findings
from neural_actuator_ros.recordings.message_types import SERVO_TELEMETRY
from neural_actuator_ros.recordings.screening import screen
from neural_actuator_ros.recordings.table import Places

_IMPOSSIBLE_SPEED = 40.0
"""No joint is this fast [rad/s], but a Feetech register with an undecoded sign bit reads so."""


def iter_bag(
    path: Path,
    robot: str | Path | ArmType | None = None,
    *,
    labels: bool = True,
    every_row: bool = False,
    namespace: str | None = None,
    command_joints: Sequence[str] = (),
) -> Iterator[Trajectory]:
    """Yield a bag in chunks. See `iter_recording` and `BagCommands` for the arguments."""
    findings = Findings(str(path), unit="frame")
    with ExitStack() as cleanup:
        bag = BagStorage(path, cleanup)
        cleanup.callback(bag.report_damage)
        topics = find_arm(bag, robot, namespace)
        has_goals = bag.topics[topics.frames] == SERVO_TELEMETRY
        commands = None if has_goals else BagCommands(bag, topics, command_joints, findings)
        forces = BagLabels(bag, topics, findings) if labels else None
        blocks = _blocks(bag, topics, commands, forces, findings)
        yield from screen(blocks, findings, every_row=every_row)


def _blocks(
    bag: BagStorage,
    topics: ArmTopics,
    commands: BagCommands | None,
    forces: BagLabels | None,
    findings: Findings,
) -> Iterator[tuple[Places, Trajectory]]:
    convert = partial(_joint_states if commands else _telemetry, topics)
    origin = int(cdr.stamps(topics.info, "time_origin")[0]) if topics.info else None
    p_gain = _p_gain(topics)
    count, sequence, stamped, bad_speeds = 0, np.nan, None, False
    for frames in read_samples(bag, topics.frames, convert, findings):
        channels: dict[str, Any] = dict(frames.values)
        places = np.arange(count, count := count + len(frames.stamp)) + 1
        stamped = bool(frames.stamp.any()) if stamped is None else stamped
        times = frames.stamp if stamped else frames.received
        origin = int(times[0]) if origin is None else origin
        if commands:
            channels["goal"] = commands.at(frames)
            bad_speeds |= bool((np.abs(channels.get("velocity", 0)) > _IMPOSSIBLE_SPEED).any())
            if bad_speeds and channels.pop("velocity", None) is not None:
                findings.add("frames whose speeds are left out, as some are impossible", len(times))
        else:
            numbers = channels.pop("sequence")
            lost = np.maximum(np.nan_to_num(np.diff(numbers, prepend=sequence)) - 1, 0)
            first = f"frame {places[np.argmax(lost > 0)]}"
            findings.add("telemetry messages dropped before recording", int(lost.sum()), first)
            sequence = numbers[-1]
        if "torque_enabled" in channels:
            channels["torque_enabled"] = channels["torque_enabled"] != 0
        if "faults" in channels:
            channels["faults"] = np.nan_to_num(channels["faults"]).astype(np.uint16)
        if forces:
            channels["force"] = forces.at(frames, channels["position"])
        time = (times - origin) / 1e9
        yield places, Trajectory(topics.arm, time, p_gain=p_gain, source=str(bag.path), **channels)
    if forces:
        forces.finish()


def _named_arrays(topics: ArmTopics, fields: cdr.Fields, names: Sequence[str]) -> dict[str, Array]:
    arrays = {name: topics.by_joint(fields["name"], fields[name]) for name in names}
    found = {name: array for name, array in arrays.items() if array is not None}
    return found if "position" in found else {}


def _telemetry(topics: ArmTopics, fields: cdr.Fields) -> dict[str, Array]:
    channels = _named_arrays(topics, {**fields, "duty": fields["load"]}, CHANNELS)
    return channels and {**channels, "sequence": fields["sequence"]}


def _joint_states(topics: ArmTopics, fields: cdr.Fields) -> dict[str, Array]:
    arm = topics.arm
    if not all(topics.prefix + name in fields["name"] for name in arm.joint_names[arm.arm_joints]):
        return {}
    # Drivers of arms without torque sensors put register counts into `effort`.
    names = ["position", "velocity", *(["effort"] if arm.servo.senses_torque else [])]
    if not (channels := _named_arrays(topics, fields, names)):
        return {}
    position = channels["position"]
    channels["position"] = arm.from_urdf(position)
    if "velocity" in channels and (cranks := [i for i, j in enumerate(arm.joints) if j.crank]):
        instant = 1e-4
        ahead = arm.from_urdf(position + instant * channels["velocity"])
        channels["velocity"][:, cranks] = (ahead - channels["position"])[:, cranks] / instant
    return channels


def _p_gain(topics: ArmTopics) -> Array | None:
    gains = topics.by_joint(topics.info["name"], topics.info["p_gain"]) if topics.info else None
    return gains[0] if gains is not None and np.isfinite(gains).all() else None
