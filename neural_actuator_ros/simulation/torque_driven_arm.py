"""The published simulator: the links on plain damped joints, driven by a network's output."""

import mujoco
import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics import torque_step
from neural_actuator_ros.physics.compiling import blank
from neural_actuator_ros.physics.model import load_spec, read_chain
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout


class TorqueDrivenArm:
    """It has no contacts, joint limits or servo model: the network stands for all of those.

    Its coordinates are NAD's, as published, so a gripper's is not its servo's shaft angle. A state
    has the shape (batch, 2, joints): positions, and then velocities.

    Attributes:
        model: The same arm in MuJoCo.
        bounds: The least and the most state, to which each frame's result is to be held.
    """

    def __init__(self, layout: Layout) -> None:
        joints, spec, self._substeps = layout.joints, load_spec(layout.arm), layout.substeps
        spec.option.timestep = step = layout.period / layout.substeps
        disable = mujoco.mjtDisableBit
        spec.option.disableflags |= int(disable.mjDSBL_CONTACT) | int(disable.mjDSBL_LIMIT)
        for index, joint in enumerate(spec.joints):
            joint.armature = joints.armature[index]
            joint.frictionloss = joints.friction_loss[index]
        self.model = spec.compile()
        self.model.dof_damping[:] = joints.damping + joints.servo_damping
        data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, data)
        drives = blank(torque_step.DRIVE, self.model.nv)
        for name in set(drives.dtype.names) - {"friction_gain", "friction_rate"}:
            drives[name] = getattr(joints, name)
        # The only constraints are the joints' friction.
        drives.friction_gain[data.efc_id] = data.efc_D
        drives.friction_rate[data.efc_id] = data.efc_KBIP[:, 1]
        self._constants = read_chain(self.model, layout.arm), drives, step
        speed = np.full(self.model.nv, layout.speed_limit)
        self.bounds = np.array([[joints.lower, -speed], [joints.upper, speed]])

    def forward(self, state: Array, command: Array, force_in_base: Array) -> torque_step.Tapes:
        """Hold torques, or position servos' goals, and a force on the tool for one frame."""
        tapes = torque_step.make_tapes(len(state), self._substeps, state.shape[-1])
        torque_step.forward(*self._constants, state, command, force_in_base, tapes)
        return tapes

    def backward(
        self, force_in_base: Array, tapes: torque_step.Tapes, by_state: Array
    ) -> tuple[Array, Array, Array]:
        """Turn the gradient by the result into those by `forward`'s three arguments."""
        gradients = by_state, np.empty_like(by_state[:, 0]), np.empty_like(force_in_base)
        torque_step.backward(*self._constants, force_in_base, tapes, *gradients)
        return gradients
