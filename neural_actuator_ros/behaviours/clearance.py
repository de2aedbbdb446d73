"""How near an arm comes to the table and to itself, by MuJoCo from the URDF's collision shapes."""

import math

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.model import load_spec

TABLE_MARGIN = 0.05
"""[m]. It covers the sag of a soft position loop and a calibration a few degrees off."""
SELF_MARGIN = 0.015

_STEP = 0.03  # rad between checked poses
_TOLERANCE = 0.003  # m

_Gaps = dict[tuple[int, int], float]


class Clearance:
    """Checks straight joint-space moves. The table is the base frame's plane z = 0."""

    def __init__(self, arm: ArmType) -> None:
        spec = load_spec(arm)
        if not spec.geoms:
            raise InputError(f"{arm.urdf} has no collision shapes to check a motion. Add them.")
        for geom in spec.geoms:
            geom.margin = SELF_MARGIN
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 1], margin=TABLE_MARGIN
        )
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._tool = self._model.body(arm.tool_frame).id
        # Some links are always near each other, as the shoulder is to the base.
        self._usual = self._gaps(arm.home)

    def tool_position(self, pose: Array) -> Array:
        """Return the tool frame's origin in the base frame [m]."""
        self._data.qpos[:] = pose
        mujoco.mj_kinematics(self._model, self._data)
        return self._data.xpos[self._tool].copy()

    def free_share(self, start: Array, end: Array, resting: Array | None = None) -> float:
        """Return how much of a move keeps the margins, from 0 to 1.

        What touches or nearly touches in the pose `resting` may stay as near, but come no nearer.
        """
        allowed = dict(self._usual)
        for pair, gap in self._gaps(resting).items() if resting is not None else ():
            allowed[pair] = min(gap, allowed.get(pair, math.inf))
        steps = max(1, math.ceil(abs(end - start).max() / _STEP))
        for step in range(1, steps + 1):
            gaps = self._gaps(start + (end - start) * step / steps)
            if any(gap < allowed.get(pair, math.inf) - _TOLERANCE for pair, gap in gaps.items()):
                return (step - 1) / steps
        return 1.0

    def _gaps(self, pose: Array) -> _Gaps:
        """Return the distance [m] of each pair of bodies within the margins; 0 is the table."""
        model, data = self._model, self._data
        self.tool_position(pose)
        mujoco.mj_collision(model, data)
        gaps: _Gaps = {}
        bodies = np.sort(model.geom_bodyid[data.contact.geom], axis=1).tolist()
        for (one, other), gap in zip(bodies, data.contact.dist.tolist(), strict=True):
            neighbours = (
                one and model.body_weldid[model.body_parentid[other]] == model.body_weldid[one]
            )
            if gap < (SELF_MARGIN if one else TABLE_MARGIN) and not neighbours:
                gaps[one, other] = min(gap, gaps.get((one, other), math.inf))
        return gaps
