"""The links' dynamics for many states, by MuJoCo."""

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.rigid_body import load_spec


class Links:
    """Links and rotors, with no friction, limits or contact."""

    def __init__(self, arm: ArmType, armature: Array, profile: Profile | None = None) -> None:
        """The masses are the URDF's, unless a profile corrects them. `armature` is in kg·m²."""
        spec = load_spec(arm, profile)
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        for joint, inertia in zip(spec.joints, armature, strict=True):
            joint.armature = inertia
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)

    def terms(self, position: Array, velocity: Array) -> tuple[Array, Array]:
        """Return each row's inverse mass matrix and bias: acceleration = M⁻¹·(torque − bias)."""
        model, data, unit = self._model, self._data, np.eye(self._model.nv)
        qpos, qvel, qfrc_bias = data.qpos, data.qvel, data.qfrc_bias
        inverse_mass, bias = np.empty((len(position), *unit.shape)), np.empty(position.shape)
        for row, (qpos[:], qvel[:]) in enumerate(zip(position, velocity, strict=True)):
            mujoco.mj_fwdPosition(model, data)
            mujoco.mj_fwdVelocity(model, data)
            mujoco.mj_solveM(model, data, inverse_mass[row], unit)
            bias[row] = qfrc_bias
        return inverse_mass, bias
