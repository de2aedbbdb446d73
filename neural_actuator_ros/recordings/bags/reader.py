"""Reads one arm's frames, goals and force labels from a ROS 2 bag, without ROS."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import CHANNELS, Array
from neural_actuator_ros.arm.identity import identity_in
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.bags import cdr
from neural_actuator_ros.recordings.bags.message_types import SERVO_TELEMETRY
from neural_actuator_ros.recordings.bags.storage import BagStorage, Latest, Samples, read_samples
from neural_actuator_ros.recordings.bags.topics import ArmTopics, find_arm
from neural_actuator_ros.recordings.screening import Findings, Places, screen

if TYPE_CHECKING:
    from neural_actuator_ros.physics.rigid_body import RigidBody

MAX_LABEL_AGE = 0.1
"""A frame whose latest label is older than this [s] is unlabelled."""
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
    commands: "BagCommands | None",
    forces: "BagLabels | None",
    findings: Findings,
) -> Iterator[tuple[Places, Trajectory]]:
    convert = partial(_joint_states if commands else _telemetry, topics)
    origin = int(cdr.stamps(topics.info, "time_origin")[0]) if topics.info else None
    identity = identity_in(topics.arm, topics.info["calibration"]) if topics.info else ""
    facts: dict[str, Any] = {"p_gain": _p_gain(topics), "identity": identity}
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
        yield places, Trajectory(topics.arm, time, source=str(bag.path), **facts, **channels)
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


class BagCommands:
    """Each joint's goal is the latest that any command topic gave it.

    Args:
        command_joints: The joints of a forward position controller, in its order. Its messages
            do not name them, and a guess would swap goals silently.
    """

    def __init__(
        self, bag: BagStorage, topics: ArmTopics, command_joints: Sequence[str], findings: Findings
    ) -> None:
        self._topics, self._findings = topics, findings
        names = topics.arm.joint_names
        self._command_joints = [topics.prefix + n if n in names else n for n in command_joints]
        if unknown := set(self._command_joints) - {topics.prefix + name for name in names}:
            raise InputError(
                f"{topics.arm.name} has no joint {min(unknown)}. Give --command-joints from "
                f"{', '.join(names)}."
            )
        self._sources = [
            Latest(_held(read_samples(bag, t, partial(self._convert, t), findings)), len(names))
            for t in topics.commands
        ]

    def at(self, frames: Samples) -> Array:
        """Return the goal at each frame as shaft angles [rad]; NaN before the first command."""
        goal = np.full((len(frames.stamp), len(self._topics.arm.joints)), np.nan)
        youngest = np.full(goal.shape, np.inf)
        for source in self._sources:
            values, age = source.at(frames)
            newer = np.isfinite(values) & (age[:, None] < youngest)
            goal, youngest = np.where(newer, values, goal), np.where(newer, age[:, None], youngest)
        return self._topics.arm.from_urdf(goal)

    def _convert(self, topic: str, fields: cdr.Fields) -> dict[str, Array]:
        if "joint_names" in fields:
            names, values = fields["joint_names"], fields["reference.positions"]
        elif "name" in fields:
            names, values = fields["name"], fields["position"]
        else:
            values = fields["data"]
            names = self._forward_names(topic, fields)
        goal = self._topics.by_joint(names, values)
        return {} if goal is None else {"value": goal}

    def _forward_names(self, topic: str, fields: cdr.Fields) -> list[str]:
        arm = self._topics.arm
        own = [self._topics.prefix + name for name in arm.joint_names]
        count, width = fields["data"].shape
        labels = [label for name, label in fields.items() if name.endswith(".label")]
        gripper = [own[arm.gripper]] if arm.gripper is not None and "gripper" in topic else []
        for names in (labels, gripper, self._command_joints):
            if len(names) == width and set(names) <= set(own):
                return names
        what = (
            f"commands on {topic} left out, as they do not name their {width} joints "
            "(give them to `bag-to-csv --command-joints`)"
        )
        self._findings.add(what, count)
        return []


def _held(batches: Iterator[Samples]) -> Iterator[Samples]:
    """Let a joint that a command does not name keep its goal."""
    last = None
    for samples in batches:
        goal = samples.values["value"]
        if last is not None:
            goal[0] = np.where(np.isnan(goal[0]), last, goal[0])
        named = np.where(np.isnan(goal), 0, np.arange(len(goal))[:, None])
        goal[:] = np.take_along_axis(goal, np.maximum.accumulate(named, axis=0), axis=0)
        last = goal[-1].copy()
        yield samples


class BagLabels:
    def __init__(self, bag: BagStorage, topics: ArmTopics, findings: Findings) -> None:
        self._topics, self._findings = topics, findings
        topic = topics.labels
        samples = read_samples(bag, topic, self._convert, findings) if topic else iter(())
        self._latest = Latest(samples, width=4)
        self._matched = False

    def at(self, frames: Samples, position: Array) -> Array:
        """Return the force [N] at each frame; NaN is unlabelled."""
        values, age = self._latest.at(frames)
        fresh = age <= MAX_LABEL_AGE
        self._matched |= bool(fresh.any())
        force = np.where(fresh[:, None] & np.isfinite(values[:, :3]), values[:, :3], np.nan)
        if (in_tool := fresh & (values[:, 3] == 1)).any():
            # The gripper does not turn the tool, and may have no reading.
            pose = position[in_tool]
            pose[:, self._topics.arm.arm_joints.stop :] = 0.0
            rotation = self._body.at(pose).rotation_tool_to_base
            force[in_tool] = np.einsum("rij,rj->ri", rotation, force[in_tool])
        return force

    def finish(self) -> None:
        if not self._matched:
            what = "labels unused, as none is stamped within 0.1 s before a frame (another clock?)"
            self._findings.add(what, self._latest.count)

    @cached_property
    def _body(self) -> "RigidBody":
        from neural_actuator_ros.physics.rigid_body import RigidBody

        return RigidBody(self._topics.arm)

    def _convert(self, fields: cdr.Fields) -> dict[str, Array]:
        force = np.column_stack([fields[f"wrench.force.{axis}"] for axis in "xyz"])
        frame = fields["header.frame_id"].lstrip("/")
        in_tool = self._names(frame, "tool_frame")
        if not frame:
            self._findings.add("labels without a frame, taken as in the base frame", len(force))
        elif not in_tool and not self._names(frame, "base_frame"):
            what = f"labels in '{frame}', which is neither the base nor the tool frame, left out"
            self._findings.add(what, len(force))
            return {}
        return {"value": np.column_stack([force, np.full(len(force), in_tool)])}

    def _names(self, frame: str, role: str) -> bool:
        own = getattr(self._topics.arm, role)
        if self._topics.info and (prefixed := self._topics.info[role].lstrip("/")):
            return frame in (own, prefixed)
        return frame == own or frame.endswith((f"/{own}", f"_{own}"))
