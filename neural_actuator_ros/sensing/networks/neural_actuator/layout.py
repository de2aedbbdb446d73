"""Which NAD columns the network reads, and the simulator that it drives. The data is in YAML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.documents import read_document, validate
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.resources import resource

FORMAT_VERSION = 1
WINDOW = 9
"""Frames that the network sees: eight past ones, oldest first, then the current one."""


@dataclass(frozen=True, eq=False)
class SimulatedJoints:
    """The simulator's joints, one value each, in SI units.

    Attributes:
        position_scale: Column units per unit of the joint's coordinate; likewise `velocity_scale`.
        output_limit: Bound on the motor's torque.
        lower: The coordinate is clamped to `lower` and `upper` after each frame.
        servo_stiffness: Where it is not 0, the network's output is the goal of a position servo.
        loss_weight: The joint's share in the pose loss.
    """

    position_scale: Array
    velocity_scale: Array
    damping: Array
    armature: Array
    friction_loss: Array
    output_limit: Array
    lower: Array
    upper: Array
    servo_stiffness: Array
    servo_damping: Array
    loss_weight: Array

    @cached_property
    def as_angle(self) -> Array:
        """Radians per unit of the coordinate, where a finger's millimetre counts as a degree."""
        return np.where(self.position_scale == 1, 1.0, np.radians(self.position_scale))

    @cached_property
    def command_gain(self) -> Array:
        """Torque per unit of the network's output."""
        return np.where(self.servo_stiffness > 0, self.servo_stiffness, 1.0)


_PerJoint = float | list[float]


class _FeatureGroup(Struct):
    columns: str
    minus: str | None = None
    std_floor: float = 1.0


class _JointGroup(Struct):
    position: str
    velocity: str
    damping: _PerJoint
    armature: _PerJoint
    output_limit: _PerJoint
    position_scale: _PerJoint = 1.0
    velocity_scale: _PerJoint = 1.0
    friction_loss: _PerJoint = 0.0
    lower: _PerJoint = -np.inf
    upper: _PerJoint = np.inf
    servo_stiffness: _PerJoint = 0.0
    servo_damping: _PerJoint = 0.0
    loss_weight: _PerJoint = 1.0


class _Residual(Struct):
    columns: str
    gain: _PerJoint


class _Target(Struct):
    frames: int
    gain: float


class _File(Struct):
    features: list[_FeatureGroup]
    joints: list[_JointGroup]
    residual: _Residual
    period: Annotated[float, Meta(gt=0)]
    substeps: Annotated[int, Meta(ge=1)]
    speed_limit: float
    target: _Target | None = None
    trim: tuple[float, float] = (0.0, 0.0)


class Layout:
    """The network's features as linear maps of a table whose columns are `columns`.

    Attributes:
        document: The YAML file's content, which a model folder stores.
        names: One for each feature.
        to_features: Of shape (columns, features).
        to_residual: Gives the torque that a residual network adds to, of shape (columns, joints).
        position_columns: Indices of the columns that hold the simulated joints' positions.
        period: Time between frames [s], which the simulator covers in `substeps` steps.
    """

    def __init__(self, arm: ArmType, document: Mapping[str, Any] | None = None) -> None:
        if document is None:
            path = resource("config", "networks", f"{arm.servo.name}.yaml")
            document = read_document(path, "network layout", FORMAT_VERSION)
        self.arm, self.document = arm, document
        file = validate(document, _File, "The network layout", "Compare it with sts3215.yaml.")
        self.period, self.substeps, self.speed_limit = file.period, file.substeps, file.speed_limit
        self.target, self.trim = file.target, file.trim
        self._read_features(file.features)
        self._read_joints(file.joints)
        efforts = self.indices(file.residual.columns)
        self.to_residual = np.zeros((len(self.columns), len(arm.joints)))
        self.to_residual[efforts, range(len(efforts))] = file.residual.gain

    def indices(self, columns: str) -> list[int]:
        """Return where a column, or a range such as `pos1..N`, stands in the table."""
        return [self.columns.index(name) for name in self._expand(columns)]

    def split_features(self) -> tuple[Array, Array]:
        """Return the maps from the table, and from simulated (position, velocity), to features.

        In a rollout the features are the sum of the two.
        """
        recorded = self.to_features.copy()
        recorded[self._state_columns] = 0.0
        return recorded, self._state_scale[:, None] * self.to_features[self._state_columns]

    def state(self, table: Array) -> Array:
        """Return the recorded positions and velocities side by side, in the simulator's units."""
        return table[..., self._state_columns] / self._state_scale

    def pose(self, table: Array) -> Array:
        """Return the simulator's coordinates for the rows of a table."""
        return table[..., self.position_columns] / self.joints.position_scale

    def _read_features(self, groups: list[_FeatureGroup]) -> None:
        features, floors = [], []
        for group in groups:
            sides = [self._expand(side) for side in (group.columns, group.minus) if side]
            features += list(zip(*sides, strict=True))
            floors += [group.std_floor] * len(sides[0])
        self.names = tuple("-".join(terms) for terms in features)
        self.columns = tuple(dict.fromkeys(name for terms in features for name in terms))
        self.std_floor = np.array(floors, dtype=np.float64)
        self.to_features = np.zeros((len(self.columns), len(features)))
        for index, terms in enumerate(features):
            for name, sign in zip(terms, (1.0, -1.0), strict=False):
                self.to_features[self.columns.index(name), index] += sign

    def _read_joints(self, groups: list[_JointGroup]) -> None:
        self.position_columns = [i for group in groups for i in self.indices(group.position)]
        self.velocity_columns = [i for group in groups for i in self.indices(group.velocity)]

        def values(name: str) -> Array:
            parts = [
                np.broadcast_to(getattr(group, name), len(self._expand(group.position)))
                for group in groups
            ]
            return np.concatenate(parts, dtype=np.float64)

        self.joints = SimulatedJoints(*(values(field.name) for field in fields(SimulatedJoints)))
        self._state_columns = self.position_columns + self.velocity_columns
        self._state_scale = np.concatenate([self.joints.position_scale, self.joints.velocity_scale])

    def _expand(self, columns: str) -> list[str]:
        match = re.fullmatch(r"(\w+)([1NA])\.\.([NA])", columns)
        if match is None:
            return [columns]
        bounds = {"1": 1, "N": len(self.arm.joints), "A": self.arm.arm_joints.stop}
        return [f"{match[1]}{number}" for number in range(bounds[match[2]], bounds[match[3]] + 1)]
