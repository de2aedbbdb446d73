"""A mapping applied to one arm's messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type, shipped_arm_names
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import file_scale
from neural_actuator_ros.hardware.calibration_files import read_calibration_file
from neural_actuator_ros.hardware.registers import TICKS_PER_TURN
from neural_actuator_ros.recordings.drivers.mapping import (
    PLAIN,
    DriverMapping,
    JointMapping,
    shipped_mappings,
)
from neural_actuator_ros.recordings.drivers.topics import absolute

_CROSSED = 0.15  # rad in all, by which another order must fit the positions better
_INSTANT = 1e-4  # s


@dataclass(frozen=True)
class Driver:
    """Arrays have one row a message, and come out in the arm type's order, zeros and units."""

    arm: ArmType
    mapping: DriverMapping
    prefix: str = ""

    @cached_property
    def names(self) -> list[str]:
        """What the driver calls the arm's joints."""
        pairs = zip(self.arm.joint_names, self._joints, strict=True)
        names = [self.prefix + (str(joint.name) or ours) for ours, joint in pairs]
        if len(set(names)) < len(names):
            raise InputError(f"The mapping gives two joints one name: {', '.join(names)}. Mend it.")
        return names

    def by_joint(self, names: Sequence[str], values: Array) -> Array | None:
        """Put a message array's columns into the arm's order; `None` if it has none of them."""
        if values.shape[1] != len(names) or not set(self.names) & set(names):
            return None
        ordered = np.full((len(values), len(self.names)), np.nan)
        for index, name in enumerate(self.names):
            if name in names:
                ordered[:, index] = values[:, names.index(name)]
        return ordered

    def channels(
        self, names: Sequence[str], position: Array, velocity: Array, effort: Array
    ) -> dict[str, Array]:
        """Return the channels of a `Frame` in JointState messages; none, if not the arm's."""
        given = self.by_joint(names, position)
        if given is None or not set(self.names[self.arm.arm_joints]) <= set(names):
            return {}
        channels = {"position": self._angles(given)}
        if (speed := self.by_joint(names, velocity)) is not None:
            ahead = self._angles(given + _INSTANT * speed)
            cranked = (ahead - channels["position"]) / _INSTANT
            channels["velocity"] = np.where(self._cranked, cranked, speed * self._line[0])
        return channels | self._effort(self.by_joint(names, effort))

    def goals(self, sent: Array, channels: Mapping[str, Array]) -> Array:
        """Return the goals that the servos got, given the latest that were `sent`, or NaN."""
        position, goal = channels["position"], self._angles(sent)
        if self.arm.gripper is not None:
            # A gripper's action server publishes no goal, so the jaw counts as resting where it is.
            idle = np.isnan(goal[:, -1]) & np.isfinite(goal[:, :-1]).all(axis=1)
            goal[idle, -1] = position[idle, -1]
        lead = np.array([joint.max_lead for joint in self._joints])
        goal = np.where(
            abs(goal - position) > lead, np.clip(goal, position - lead, position + lead), goal
        )
        if (effort := self.mapping.effort) and effort.required:
            # The estimator would fall back on the goals.
            goal[np.isnan(channels[effort.channel]).any(axis=1)] = np.nan
        return goal

    def list_names(
        self, topic: str, namespace: str, width: int, stated: Sequence[str]
    ) -> list[str]:
        """Return the joints of a list of goals, or none. Its layout or controller `stated` some."""
        ours = dict(zip(self.arm.joint_names, self.names, strict=True))
        given = [ours.get(name, name) for name in self.mapping.command_joints]
        if unknown := set(given) - set(self.names):
            raise InputError(
                f"{self.arm.name} has no joint {min(unknown)}. Give the command joints from "
                f"{', '.join(self.names)}."
            )
        gripper = self.names[self.arm.arm_joints.stop :] if "gripper" in topic else []
        known = topic in (absolute(name, namespace) for name in self.mapping.ordered_lists)
        usual = (self.names, self.names[self.arm.arm_joints]) if known else ()
        orders = (list(stated), gripper, given, *usual)
        return next((o for o in orders if len(o) == width and set(o) & set(self.names)), [])

    def crossed(self, sent: Array, position: Array) -> Mask:
        """Tell the rows whose goals lie on the positions in another order, and not in this one."""
        seen = np.where(np.isnan(sent), 0.0, self._positions(position))
        sent = np.nan_to_num(sent)
        # Pairing both in sorted order is the best that any order can do.
        best = np.abs(np.sort(sent) - np.sort(seen)).sum(axis=1)
        return np.asarray(np.abs(sent - seen).sum(axis=1) > 3 * best + _CROSSED)

    def account(self, states: str, goals: Sequence[str], unread: Sequence[str]) -> str:
        """Say what is read, what is not, and what is assumed."""
        text = f"Reading {states} as {self.arm.name} by the mapping '{self.mapping.driver}', "
        text += f"with goals from {', '.join(goals)}." if goals else "with no goals."
        if unread:
            text += f" Not read: {', '.join(unread)}."
        return f"{text} {self.mapping.doubt}".rstrip()

    @cached_property
    def _joints(self) -> list[JointMapping]:
        if unknown := self.mapping.joints.keys() - set(self.arm.joint_names):
            raise InputError(
                f"The mapping has the joint {min(unknown)}, which {self.arm.name} lacks. Its keys "
                f"under `joints` are our names: {', '.join(self.arm.joint_names)}."
            )
        return [self.mapping.joints.get(name, JointMapping()) for name in self.arm.joint_names]

    @cached_property
    def _cranked(self) -> Mask:
        pairs = zip(self.arm.joints, self._joints, strict=True)
        return np.array([bool(ours.crank) and joint.scale is None for ours, joint in pairs])

    @cached_property
    def _line(self) -> tuple[Array, Array]:
        """Each joint's scale and offset."""
        scale = np.array([joint.scale or 1.0 for joint in self._joints])
        offset = np.array([joint.offset for joint in self._joints])
        if self.mapping.calibration:
            file = read_calibration_file(Path(self.mapping.calibration), self.arm)
            for index, name in enumerate(self.arm.joint_names):
                ticks = file_scale(self.arm, index, file.joints[name])
                scale[index], offset[index] = ticks.direction, ticks.angle(TICKS_PER_TURN / 2)
        return scale, offset

    def _angles(self, positions: Array) -> Array:
        scale, offset = self._line
        return np.where(self._cranked, self.arm.from_urdf(positions), scale * positions) + offset

    def _positions(self, angles: Array) -> Array:
        scale, offset = self._line
        return np.where(self._cranked, self.arm.to_urdf(angles - offset), (angles - offset) / scale)

    def _effort(self, effort: Array | None) -> dict[str, Array]:
        meaning = self.mapping.effort
        if meaning is None:
            # Drivers of arms without torque sensors put anything there.
            return {"effort": effort} if effort is not None and self.arm.servo.senses_torque else {}
        if effort is None:
            if meaning.required:
                raise InputError(
                    "The joint states have no `effort`, and this driver's goals alone do not give "
                    "the torque. Have it publish `effort`."
                )
            return {}
        if meaning.counts and (effort % 1 > 0).any():
            raise InputError(
                f"`effort` has values such as {effort[effort % 1 > 0][0]:g}, which are not the "
                f"register counts of the driver '{self.mapping.driver}'. Give a mapping with the "
                f"`effort` of yours, or the mapping '{PLAIN}' if its servos have no I gain."
            )
        return {meaning.channel: meaning.scale * np.sign(self._line[0]) * effort}


def candidate_arms(robot: str | Path | ArmType | None) -> list[ArmType]:
    """Return the given arm type, or else the shipped ones, the likeliest first."""
    return [load_arm_type(name) for name in ([robot] if robot else shipped_arm_names())]


def recognised_mappings(
    namespace: str, topics: Mapping[str, str], *, has_effort: bool
) -> list[DriverMapping]:
    """Return the shipped mappings that a graph or bag with these types of topics may need."""

    def fits(mapping: DriverMapping) -> bool:
        signs = [topics.get(absolute(n, namespace)) == t for n, t in mapping.recognised_by.items()]
        lacks_effort = mapping.effort and mapping.effort.required and not has_effort
        return any(signs or [True]) and not lacks_effort

    # A driver that reads no efforts gives zeros.
    found = filter(fits, shipped_mappings().values())
    return [mapping if has_effort else replace(mapping, effort=None) for mapping in found]


def match_driver(
    robot: str | Path | ArmType | None, mappings: Sequence[DriverMapping], names: Sequence[str]
) -> Driver | None:
    """Return the first mapping and arm type whose joints are among `names`, with any one prefix."""
    arms = {arm.name: arm for arm in candidate_arms(robot)}
    for mapping in mappings:
        meant = [arms[name] for name in mapping.robots or arms if name in arms]
        # If it fits none, the first says which of its joints is unknown.
        for arm in [a for a in meant if mapping.joints.keys() <= set(a.joint_names)] or meant[:1]:
            # Without its gripper, an arm could be any.
            needed = Driver(arm, mapping).names[arm.arm_joints if robot else slice(None)]
            prefixes = {name.removesuffix(needed[0]) for name in names}
            prefixes = prefixes if mapping.prefix is None else {mapping.prefix}
            prefixes = {p for p in prefixes if all(p + name in names for name in needed)}
            if "" in prefixes or len(prefixes) == 1:
                return Driver(arm, mapping, min(prefixes))
    return None
