"""From the URDF to a MuJoCo model, and from that to the chain that compiled code works on."""

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, blank
from neural_actuator_ros.physics.links import CHAIN, GRAVITY

PAYLOAD_BODY = "payload"
"""A massless body at the tool frame, for whatever the arm carries."""


def load_spec(arm: ArmType, profile: Profile | None = None) -> mujoco.MjSpec:
    """Return the links as a MuJoCo model whose coordinates are the servos' angles, in order.

    A profile adds its masses and zero offsets. Contacts and limits are left on; rotors and
    friction are not included.
    """
    try:
        spec = mujoco.MjSpec.from_string(arm.urdf.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"MuJoCo cannot load {arm.urdf}: {error}. Mend the URDF.") from error
    spec.compiler.fusestatic = False
    spec.compiler.discardvisual = True
    spec.option.gravity = [0.0, 0.0, -GRAVITY]
    for equality in list(spec.equalities):
        spec.delete(equality)
    for joint in list(spec.joints):
        if joint.name not in arm.joint_names:
            spec.delete(joint)
    if tuple(joint.name for joint in spec.joints) != arm.joint_names:
        raise InputError(f"{arm.path} must list its joints from base to tip, as in the URDF.")
    for joint, servo in zip(spec.joints, arm.joints, strict=True):
        # A finger weighs a gram, so its servo's shaft can stand in for its slide.
        if servo.crank:
            joint.type = mujoco.mjtJoint.mjJNT_HINGE
            joint.range = [servo.lower, servo.upper]
    tool = spec.body(arm.tool_frame)
    if tool is None:
        raise InputError(f"{arm.urdf} has no link '{arm.tool_frame}'. Mend `tool_frame`.")
    if profile:
        for body in spec.bodies:
            body.mass *= profile.mass_scale
            body.inertia = body.inertia * profile.mass_scale
            body.fullinertia = body.fullinertia * profile.mass_scale
        for joint, offset in zip(spec.joints, profile.servos.zero_offset, strict=True):
            joint.ref = -offset
        _add_to_hand(tool, profile.tool_mass, np.array(profile.tool_moment))
    tool.add_body(name=PAYLOAD_BODY, mass=0.0, ipos=[0.0, 0.0, 0.0], explicitinertial=True)
    return spec


def _add_to_hand(tool: mujoco.MjsBody, mass: float, moment_in_tool: Array) -> None:
    """Add a mass [kg] and its first moment [kg·m] to the link that carries the tool frame."""
    hand, moment = tool, moment_in_tool
    while hand.mass == 0 and hand.name != "world":
        turned = np.empty(3)
        mujoco.mju_rotVecQuat(turned, moment, np.array(hand.quat))
        hand, moment = hand.parent, turned + mass * hand.pos
    if hand.mass + mass <= 0:
        raise InputError(f"A `tool_mass` of {mass} kg leaves the hand no mass. Mend the profile.")
    hand.ipos = (hand.mass * hand.ipos + moment) / (hand.mass + mass)
    hand.mass += mass


def load_chain(arm: ArmType, profile: Profile | None = None) -> Record:
    """Return the links as a `CHAIN`, without rotors."""
    return read_chain(load_spec(arm, profile).compile(), arm)


def read_chain(model: mujoco.MjModel, arm: ArmType) -> Record:
    if arm.arm_joints.stop >= MAX_JOINTS or (model.dof_parentid != np.arange(model.nv) - 1).any():
        raise InputError(
            f"{arm.path} must list one chain of at most {MAX_JOINTS - 1} joints and a gripper, "
            "each carried by the one before. Leave out the others."
        )
    data = mujoco.MjData(model)
    data.qpos[:] = 0.0  # A profile's zero offsets move the model's own reference pose.
    mujoco.mj_kinematics(model, data)
    chain = blank(CHAIN)
    links = chain.links[: model.nv]
    links["axis"], links["armature"] = data.xaxis, model.dof_armature
    links["offset"] = np.diff(data.xanchor, axis=0, prepend=0.0)
    links["slides"] = model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE
    link_of_body = model.body_dofadr[model.body_weldid]
    for body in np.flatnonzero((link_of_body >= 0) & (model.body_mass > 0)):
        index, axes = link_of_body[body], data.ximat[body].reshape(3, 3)
        inertia = axes * model.body_inertia[body] @ axes.T
        _attach(
            links[index], model.body_mass[body], data.xipos[body] - data.xanchor[index], inertia
        )
    tool = model.body(PAYLOAD_BODY).id
    chain.count, chain.tool_link, chain.gravity = model.nv, link_of_body[tool], GRAVITY
    chain.tool_offset = data.xpos[tool] - data.xanchor[chain.tool_link]
    chain.tool_axes = data.xmat[tool].reshape(3, 3).T
    return chain


def add_payload(chain: Record, mass: float, center_in_tool: Array) -> None:
    """Count a point mass [kg] at a place in the tool frame [m] as part of the arm."""
    center = chain["tool_offset"] + center_in_tool @ chain["tool_axes"]
    _attach(chain["links"][chain["tool_link"]], mass, center, np.zeros((3, 3)))


def _attach(link: Record, mass: float, center: Array, inertia: Array) -> None:
    total, lever = link["mass"] + mass, center - link["center"]
    spread = lever @ lever * np.eye(3) - np.outer(lever, lever)
    link["inertia"] += inertia + link["mass"] * mass / total * spread
    link["center"] += mass / total * lever
    link["mass"] = total
