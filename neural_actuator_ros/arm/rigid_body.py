"""The links' kinematics and dynamics, by MuJoCo from the URDF."""

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.errors import InputError

GRAVITY = 9.81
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


class RigidBody:
    """An arm's links at one state. `move_to` overwrites the arrays below in place.

    Attributes:
        jacobian: Tool frame's velocity in base axes per joint speed, of shape (3, joints) [m/rad].
        tool_position: The tool frame's origin in the base frame [m].
        rotation_tool_to_base: Turns a vector in tool axes into base axes.
    """

    def __init__(self, arm: ArmType, profile: Profile | None = None) -> None:
        self.model = load_spec(arm, profile).compile()
        self._data = mujoco.MjData(self.model)
        self._tool = self.model.body(arm.tool_frame).id
        self._qpos, self._qvel, self._qacc = self._data.qpos, self._data.qvel, self._data.qacc
        self.jacobian = np.zeros((3, self.model.nv))
        self.tool_position: Array = self._data.xpos[self._tool]
        self.rotation_tool_to_base: Array = self._data.xmat[self._tool].reshape(3, 3)

    def set_payload(self, mass: float, center_in_tool: Array) -> None:
        """Count a point mass [kg] at a place in the tool frame [m] as part of the arm."""
        payload = self.model.body(PAYLOAD_BODY)
        payload.mass, payload.ipos = mass, center_in_tool
        # The compiler marked the body's inertial frame as equal to its own.
        payload.sameframe = mujoco.mjtSameFrame.mjSAMEFRAME_NONE

    def move_to(self, position: Array) -> None:
        self._qpos[:] = position
        mujoco.mj_kinematics(self.model, self._data)
        mujoco.mj_comPos(self.model, self._data)
        mujoco.mj_jacBody(self.model, self._data, self.jacobian, None, self._tool)

    def inverse_dynamics(self, velocity: Array | float, acceleration: Array | float) -> Array:
        """Return the joint torques [N·m] that the links need for this motion, gravity included."""
        self._qvel[:] = velocity
        self._qacc[:] = acceleration
        torque = np.empty(len(self._qvel))
        mujoco.mj_comVel(self.model, self._data)
        mujoco.mj_rne(self.model, self._data, 1, torque)
        return torque

    def along(self, position: Array, velocity: Array, acceleration: Array) -> tuple[Array, Array]:
        """Return `inverse_dynamics` and the Jacobian for one state, or for rows of states."""
        if position.ndim == 1:
            self.move_to(position)
            return self.inverse_dynamics(velocity, acceleration), self.jacobian
        torques = np.empty_like(position)
        jacobians = np.empty((len(position), *self.jacobian.shape))
        for row, state in enumerate(zip(position, velocity, acceleration, strict=True)):
            torques[row], jacobians[row] = self.along(*state)
        return torques, jacobians

    def gravity_torque(self) -> Array:
        """Return the joint torques [N·m] that hold the links still."""
        return self.inverse_dynamics(0.0, 0.0)

    def mass_matrix(self) -> Array:
        """Return the links' inertia in joint space, without the rotors [kg·m²]."""
        gravity = self.gravity_torque()
        return np.array(
            [self.inverse_dynamics(0.0, unit) - gravity for unit in np.eye(len(gravity))]
        )
