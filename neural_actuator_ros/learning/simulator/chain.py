"""The numbers that the differentiable simulator needs, read from the MuJoCo model."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import mujoco
import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.rigid_body import PAYLOAD_BODY
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm

Links: TypeAlias = NDArray[Any]

_FROM_LAYOUT = (
    "damping",
    "armature",
    "friction_loss",
    "command_gain",
    "servo_stiffness",
    "servo_damping",
    "output_limit",
)
LINK = np.dtype(
    [
        *((name, np.float64, 3) for name in ("axis", "offset", "center")),
        ("inertia", np.float64, (3, 3)),
        *((name, np.float64) for name in ("mass", "friction_gain", "friction_rate", *_FROM_LAYOUT)),
    ]
)
"""A joint and all that it alone moves, in base axes at the zero pose.

`offset` leads from the previous joint's anchor to this one's, and `center` from there to the centre
of mass. MuJoCo's dry friction is -friction_gain·(acceleration + friction_rate·speed), up to
`friction_loss`.
"""


@dataclass(frozen=True, eq=False)
class Chain:
    """A serial chain of hinges.

    Attributes:
        tool_link: The link that carries the tool frame, which is `tool_offset` from its anchor.
        step: The integration step [s].
    """

    links: Links
    tool_link: int
    tool_offset: Array
    gravity: float
    step: float
    substeps: int


def read_chain(arm: TorqueDrivenArm) -> Chain:
    model, layout = arm.model, arm.layout
    data = mujoco.MjData(model)
    data.qpos[:] = 0.0  # A profile's zero offsets move the model's own reference pose.
    mujoco.mj_forward(model, data)
    serial = np.array_equal(model.dof_parentid, np.arange(model.nv) - 1)
    if not serial or (model.jnt_type != mujoco.mjtJoint.mjJNT_HINGE).any():
        raise InputError(
            f"Training needs one chain of revolute joints, and {layout.arm.urdf} is not that. "
            "Use the `physics` model for this arm."
        )
    links = np.zeros(model.nv, LINK)
    links["axis"] = data.xaxis
    links["offset"] = np.diff(data.xanchor, axis=0, prepend=0.0)
    for name in _FROM_LAYOUT:
        links[name] = getattr(layout.joints, name)
    # The only constraints are the joints' friction.
    links["friction_gain"][data.efc_id] = data.efc_D
    links["friction_rate"][data.efc_id] = data.efc_KBIP[:, 1]
    link_of_body = model.body_dofadr[model.body_weldid]
    for index, link in enumerate(links):
        link["mass"], center, link["inertia"] = _lump(model, data, link_of_body == index)
        link["center"] = center - data.xanchor[index]
    tool = model.body(PAYLOAD_BODY).id
    tool_link = int(link_of_body[tool])
    return Chain(
        links,
        tool_link,
        data.xpos[tool] - data.xanchor[tool_link],
        float(-model.opt.gravity[2]),
        float(model.opt.timestep),
        layout.substeps,
    )


def _lump(
    model: mujoco.MjModel, data: mujoco.MjData, bodies: NDArray[np.bool_]
) -> tuple[float, Array, Array]:
    """Return the mass, centre of mass and central inertia of bodies that move as one."""
    masses, axes = model.body_mass[bodies], data.ximat[bodies].reshape(-1, 3, 3)
    center = masses @ data.xipos[bodies] / masses.sum()
    levers = data.xipos[bodies] - center
    spread = np.einsum("b,bi,bj->ij", masses, levers, levers)
    own = np.einsum("bik,bk,bjk->ij", axes, model.body_inertia[bodies], axes)
    return masses.sum(), center, own + np.trace(spread) * np.eye(3) - spread
