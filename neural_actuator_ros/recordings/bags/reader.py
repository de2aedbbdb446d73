"""Reads one arm's frames, goals and force labels from a ROS 2 bag, without ROS."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import CHANNELS, Array
from neural_actuator_ros.arm.identity import identity_in
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings.bags import cdr
from neural_actuator_ros.recordings.bags.commands import BagCommands
from neural_actuator_ros.recordings.bags.message_types import SERVO_TELEMETRY
from neural_actuator_ros.recordings.bags.storage import BagStorage, Latest, Samples, read_samples
from neural_actuator_ros.recordings.bags.topics import ArmTopics, BagChoices, find_arm
from neural_actuator_ros.recordings.screening import Findings, Places, screen

if TYPE_CHECKING:
    from neural_actuator_ros.physics.rigid_body import RigidBody

MAX_LABEL_AGE = 0.1
"""A frame whose latest label is older than this [s] is unlabelled."""
_IMPOSSIBLE_SPEED = 40.0
"""No joint is this fast [rad/s], but a Feetech register with an undecoded sign bit reads so."""
_FAR_OUTSIDE = 0.5  # rad; a folded arm rests a little past its limits


def iter_bag(
    path: Path,
    robot: str | Path | ArmType | None = None,
    *,
    labels: bool = True,
    every_row: bool = False,
    choices: BagChoices | None = None,
) -> Iterator[Trajectory]:
    """Yield a bag in chunks. See `iter_recording` for the arguments."""
    findings = Findings(str(path), unit="frame")
    with ExitStack() as cleanup:
        bag = BagStorage(path, cleanup)
        cleanup.callback(bag.report_damage)
        topics = find_arm(bag, robot, choices or BagChoices())
        has_goals = bag.topics[topics.frames] == SERVO_TELEMETRY
        commands = None if has_goals else BagCommands(bag, topics, findings)
        forces = BagLabels(bag, topics, findings) if labels else None
        blocks = _blocks(bag, topics, commands, forces, findings)
        yield from screen(blocks, findings, every_row=every_row)


def _blocks(
    bag: BagStorage,
    topics: ArmTopics,
    commands: BagCommands | None,
    forces: "BagLabels | None",
    findings: Findings,
) -> Iterator[tuple[Places, Trajectory]]:
    convert = partial(_joint_states, topics, findings) if commands else partial(_telemetry, topics)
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
            channels["goal"] = commands.at(frames, channels)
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


def _telemetry(topics: ArmTopics, fields: cdr.Fields) -> dict[str, Array]:
    fields = {**fields, "duty": fields["load"]}
    arrays = {name: topics.driver.by_joint(fields["name"], fields[name]) for name in CHANNELS}
    found = {name: array for name, array in arrays.items() if array is not None}
    return {**found, "sequence": fields["sequence"]} if "position" in found else {}


def _joint_states(topics: ArmTopics, findings: Findings, fields: cdr.Fields) -> dict[str, Array]:
    names, arm = fields["name"], topics.arm
    channels = topics.driver.channels(
        names, *(fields[n] for n in ("position", "velocity", "effort"))
    )
    if not channels:
        what = f"messages on {topics.frames} left out, with the joints {', '.join(names[:16])}"
        findings.add(what, len(fields["position"]))
        return {}
    position = channels["position"]
    outside = (position < arm.lower - _FAR_OUTSIDE) | (position > arm.upper + _FAR_OUTSIDE)
    for name, count in zip(topics.driver.names, outside.sum(axis=0), strict=True):
        what = f"frames with {name} far outside its range (map its zero, direction or unit)"
        findings.add(what, int(count))
    return channels


def _p_gain(topics: ArmTopics) -> Array | None:
    info = topics.info
    gains = topics.driver.by_joint(info["name"], info["p_gain"]) if info else None
    return gains[0] if gains is not None and np.isfinite(gains).all() else None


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
