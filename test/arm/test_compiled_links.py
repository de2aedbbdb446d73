"""The compiled links against MuJoCo, which is their reference."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.physics.model import load_spec, read_chain
from neural_actuator_ros.physics.rigid_body import RigidBody


@pytest.mark.parametrize("sliding", [False, True])
@pytest.mark.parametrize("robot", ["so101", "omx", "franka"])
def test_kinematics_and_dynamics_agree_with_mujoco(robot, sliding):
    arm, random = load_arm_type(robot), np.random.default_rng(0)
    profile, count = load_profile(arm), len(arm.joints)
    servos = replace(profile.servos, zero_offset=random.normal(0, 0.1, count))
    spec, body = load_spec(arm, replace(profile, servos=servos, tool_mass=0.1)), RigidBody(arm)
    if sliding:
        spec.joints[1].type = mujoco.mjtJoint.mjJNT_SLIDE
    model = spec.compile()
    data, body.chain = mujoco.MjData(model), read_chain(model, arm)
    data.qpos[:], data.qvel[:], acceleration = motion = random.uniform(-1, 1, (3, count))
    mujoco.mj_forward(model, data)
    data.qacc[:], tool = acceleration, data.body(arm.tool_frame)
    torque, inertial, jacobian = np.empty(count), np.empty(count), np.empty((3, count))
    mujoco.mj_rne(model, data, 1, torque)
    mujoco.mj_mulM(model, data, inertial, acceleration)
    mujoco.mj_jacBody(model, data, jacobian, None, tool.id)

    links = body.at(*motion)
    np.testing.assert_allclose(links.tool_position, tool.xpos, atol=1e-12)
    np.testing.assert_allclose(links.rotation_tool_to_base.ravel(), tool.xmat, atol=1e-12)
    np.testing.assert_allclose(links.jacobian, jacobian, atol=1e-12)
    np.testing.assert_allclose(links.torque, torque, atol=1e-10)
    np.testing.assert_allclose(links.mass_matrix @ acceleration, inertial, atol=1e-10)
