"""The published simulator: MuJoCo's links on plain damped joints, driven by a network's output."""

import mujoco
import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.rigid_body import PAYLOAD_BODY, load_spec
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout


class TorqueDrivenArm:
    """It has no contacts, joint limits or servo model: the network stands for all of those.

    Its coordinates are NAD's, as published, so a gripper's is not its servo's shaft angle.

    Attributes:
        position: The joints' coordinates; assign into it to set the state. Likewise `velocity`.
    """

    def __init__(self, layout: Layout, profile: Profile | None = None) -> None:
        """The links are the URDF's, unless a profile corrects them."""
        self.layout = layout
        joints = layout.joints
        spec = load_spec(layout.arm, profile)
        spec.option.timestep = layout.period / layout.substeps
        spec.option.tolerance = 1e-14
        disable = mujoco.mjtDisableBit
        spec.option.disableflags |= int(disable.mjDSBL_CONTACT) | int(disable.mjDSBL_LIMIT)
        for index, joint in enumerate(spec.joints):
            joint.armature = joints.armature[index]
            joint.frictionloss = joints.friction_loss[index]
        self.model = spec.compile()
        # A servo's damping is integrated implicitly, as the joint's own; `advance` gives it back.
        self.model.dof_damping[:] = joints.damping + joints.servo_damping
        self.data = mujoco.MjData(self.model)
        self.position: Array = self.data.qpos
        self.velocity: Array = self.data.qvel
        self._force = self.data.xfrc_applied[self.model.body(PAYLOAD_BODY).id, :3]

    def advance(self, command: Array, force_in_base: Array | float = 0.0) -> None:
        """Hold a torque, or a position servo's goal, and a force on the tool for one frame."""
        joints, speed_limit = self.layout.joints, self.layout.speed_limit
        self._force[:] = force_in_base
        for _ in range(self.layout.substeps):
            braking = joints.servo_damping * self.velocity
            torque = (
                joints.command_gain * command - joints.servo_stiffness * self.position - braking
            )
            limited = np.minimum(np.maximum(torque, -joints.output_limit), joints.output_limit)
            self.data.qfrc_applied[:] = limited + braking
            mujoco.mj_step(self.model, self.data)
        self.position[:] = np.clip(self.position, joints.lower, joints.upper)
        self.velocity[:] = np.clip(self.velocity, -speed_limit, speed_limit)
