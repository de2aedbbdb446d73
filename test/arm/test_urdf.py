import json
from dataclasses import replace
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.description import robot_description
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.model import load_spec
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.recordings.load import find_recordings, load_recording


@pytest.fixture(params=["so101", "so100", "omx", "franka"])
def arm(request):
    return load_arm_type(request.param)


@pytest.mark.parametrize("robot", ["so101", "omx", "franka"])
def test_kinematics_and_dynamics_match_the_reference(shared, robot):
    arm = load_arm_type(robot)
    body, joints = RigidBody(arm), arm.arm_joints
    checks = json.loads((shared / f"robots/{arm.name}.json").read_text())["checks"]
    assert len(checks) == 3
    for check in checks:
        links = body.at(np.array(check["q"][: len(arm.joints)]))
        found = {
            "tool_jacobian": links.jacobian,
            "gravity_torque": links.torque,
            "mass_matrix_diagonal": links.mass_matrix.diagonal(),
        }
        assert links.tool_position == pytest.approx(check["tool_position"], abs=1e-8)
        # The OpenManipulator-X's last coordinate is a shaft here and a slide in the reference.
        joints = joints if arm.name == "omx" else slice(None)
        for name, values in found.items():
            expected = np.array(check[name])[..., joints]
            np.testing.assert_allclose(values[..., joints], expected, 0, 1e-7, err_msg=name)


def touching(arm, poses):
    """Return the pairs of bodies, the table among them, that touch in any of the poses."""
    spec = load_spec(arm)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 1])
    model = spec.compile()
    data, pairs = mujoco.MjData(model), set()
    for data.qpos[:] in poses:
        mujoco.mj_forward(model, data)
        for geoms in data.contact.geom:
            pairs.add(tuple(model.body(model.geom_bodyid[geom]).name for geom in geoms))
    return pairs


def test_home_is_free_all_round_and_the_table_is_felt(arm):
    assert ((arm.lower < arm.home) & (arm.home < arm.upper)).all()
    poses = np.tile(arm.home, (30, 1))
    poses[:, 0] = np.linspace(arm.lower[0], arm.upper[0], 30)
    assert not touching(arm, poses)
    poses[:, 1] = 1.4
    assert any("world" in pair for pair in touching(arm, poses))


def test_real_motions_are_within_limits_and_free_of_self_collisions(shared):
    for path in find_recordings([shared / "data/nad"]):
        take = load_recording(path)
        assert ((take.arm.lower <= take.position) & (take.position <= take.arm.upper)).all()
        assert all("world" in pair for pair in touching(take.arm, take.position[::10]))


def test_the_right_finger_follows_the_left():
    robot = ElementTree.fromstring(robot_description(load_arm_type("omx")))
    mimic = robot.find("joint[@name='gripper_right_joint']/mimic")
    assert mimic.get("joint") == "gripper_left_joint"


def test_meshes_replace_only_the_visuals(arm, tmp_path):
    parts = ElementTree.parse(arm.urdf).find("maker_meshes")
    folder = tmp_path / parts.get("folder")
    folder.mkdir(parents=True)
    with pytest.raises(InputError, match=f"lacks the meshes .*{parts.get('repository')}"):
        robot_description(arm, tmp_path)
    for part in parts:
        (folder / part.get("file")).touch()
    plain = ElementTree.fromstring(robot_description(arm))
    assert not plain.findall(".//mesh") and plain.find("maker_meshes") is None
    assert robot_description(arm, tmp_path) == robot_description(arm, folder)
    robot = ElementTree.fromstring(robot_description(arm, folder))
    meshes = [shape.get("filename") for shape in robot.findall("link/visual/geometry/*")]
    assert meshes == [f"file://{folder / part.get('file')}" for part in parts]
    assert len(robot.findall("link/collision")) == len(plain.findall("link/collision"))


def test_a_users_relative_meshes_become_absolute(tmp_path):
    (tmp_path / "a.urdf").write_text('<robot><link><mesh filename="m/a.stl"/></link></robot>')
    arm = replace(load_arm_type("so101"), urdf=tmp_path / "a.urdf")
    assert f"file://{tmp_path}/m/a.stl" in robot_description(arm)
    with pytest.raises(InputError, match="no <maker_meshes>"):
        robot_description(arm, tmp_path)
