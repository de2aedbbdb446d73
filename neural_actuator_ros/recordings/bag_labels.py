"""Gives each frame of a bag its force label, in base axes."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.recordings import cdr
from neural_actuator_ros.recordings.bag_samples import Latest, Samples, read_samples
from neural_actuator_ros.recordings.bag_storage import BagStorage
from neural_actuator_ros.recordings.bag_topics import ArmTopics
from neural_actuator_ros.recordings.findings import Findings

if TYPE_CHECKING:
    from neural_actuator_ros.arm.rigid_body import RigidBody

MAX_LABEL_AGE = 0.1
"""A frame whose latest label is older than this [s] is unlabelled."""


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
        for row in np.flatnonzero(fresh & (values[:, 3] == 1)):
            # The gripper does not turn the tool, and may have no reading.
            pose = self._topics.arm.home
            pose[self._topics.arm.arm_joints] = position[row, self._topics.arm.arm_joints]
            self._body.move_to(pose)
            force[row] = self._body.rotation_tool_to_base @ force[row]
            if np.isnan(pose).any():
                force[row] = np.nan
        return force

    def finish(self) -> None:
        if not self._matched:
            what = "labels unused, as none is stamped within 0.1 s before a frame (another clock?)"
            self._findings.add(what, self._latest.count)

    @cached_property
    def _body(self) -> "RigidBody":
        from neural_actuator_ros.arm.rigid_body import RigidBody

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
