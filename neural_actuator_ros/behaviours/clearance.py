"""How near an arm comes to the table and to itself, by MuJoCo from the URDF's collision shapes."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.model import load_spec

_STEP = 0.03  # rad between checked poses
_TOLERANCE = 0.003  # m

_Gaps = dict[tuple[int, int], float]


class Margins(NamedTuple):
    """The least distances [m]: between links, of a link to the table, and of the hand to it."""

    links: float
    table: float
    hand: float


WIDE = Margins(links=0.015, table=0.05, hand=0.05)
"""For a motion that we plan. It covers a soft loop's sag and a calibration a few degrees off."""
CLOSE = Margins(links=-0.01, table=0.0, hand=-0.04)
"""For one that a user asks for. The shapes are coarse: a folded SO-101's overlap by 8 mm. And to
reach the table or press on it, the hand must aim below it."""


class Clearance:
    """Checks straight joint-space moves. The table is the base frame's plane z = `table_height`."""

    def __init__(
        self, arm: ArmType, margins: Margins = WIDE, table_height: float | None = 0.0
    ) -> None:
        spec = load_spec(arm)
        if not spec.geoms:
            raise InputError(f"{arm.urdf} has no collision shapes to check a motion. Add them.")
        for geom in spec.geoms:
            geom.margin = max(margins.links, 0.0)
        if table_height is not None:
            plane, place = mujoco.mjtGeom.mjGEOM_PLANE, [0, 0, table_height]
            spec.worldbody.add_geom(type=plane, size=[1, 1, 1], pos=place, margin=margins.table)
        self._model = model = spec.compile()
        self._data, self._margins = mujoco.MjData(model), margins
        self._tool = model.body(arm.tool_frame).id
        self._parts, self._parents = model.body_weldid, model.body_weldid[model.body_parentid]
        self._in_hand = np.any([self._parts, self._parents] == self._parts[self._tool], axis=0)
        # Some links are always near each other, as the shoulder is to the base.
        self._usual = self._gaps(arm.home)

    def tool_position(self, pose: Array) -> Array:
        """Return the tool frame's origin in the base frame [m]."""
        self._data.qpos[:] = pose
        mujoco.mj_kinematics(self._model, self._data)
        return self._data.xpos[self._tool].copy()

    def free_share(self, start: Array, end: Array, resting: Array | None = None) -> float:
        """Return how much of a move keeps the margins, from 0 to 1."""
        return self.first_collision(start, end, resting)[0]

    def first_collision(self, start: Array, end: Array, resting: Array | None) -> tuple[float, str]:
        """Return the free share of a move, and what ends it, such as "wrist_link into the table".

        What touches or nearly touches in the pose `resting` may stay as near, but come no nearer.
        """
        allowed = dict(self._usual)
        for pair, gap in self._gaps(resting).items() if resting is not None else ():
            allowed[pair] = min(gap, allowed.get(pair, math.inf))
        steps = max(1, math.ceil(abs(end - start).max() / _STEP))
        for step in range(1, steps + 1):
            for pair, gap in self._gaps(start + (end - start) * step / steps).items():
                if gap < allowed.get(pair, math.inf) - _TOLERANCE:
                    names = (self._model.body(body).name if body else "the table" for body in pair)
                    return (step - 1) / steps, "{1} into {0}".format(*names)
        return 1.0, ""

    def _gaps(self, pose: Array) -> _Gaps:
        """Return the distance [m] of each pair of bodies within the margins; 0 is the table."""
        model, data, margins = self._model, self._data, self._margins
        self.tool_position(pose)
        mujoco.mj_collision(model, data)
        gaps: _Gaps = {}
        bodies = np.sort(model.geom_bodyid[data.contact.geom], axis=1).tolist()
        for (one, other), gap in zip(bodies, data.contact.dist.tolist(), strict=True):
            neighbours = one and self._parents[other] == self._parts[one]
            table = margins.hand if self._in_hand[other] else margins.table
            if gap < (margins.links if one else table) and not neighbours:
                gaps[one, other] = min(gap, gaps.get((one, other), math.inf))
        return gaps
