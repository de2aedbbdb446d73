"""The descriptions for ROS users agree with the URDFs and the controllers."""

from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import xacro
import yaml

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.cell import cell_for_arm
from neural_actuator_ros.arm.prefixing import xacro_macro
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.resources import resource

each_arm = pytest.mark.parametrize(
    "arm", [load_arm_type(name) for name in ("so101", "so100", "omx")], ids=lambda arm: arm.name
)


def two_arms(folder, arm, rpy="0 0 1.5707963267949", prefix="b_"):
    (folder / "arm.xacro").write_text(xacro_macro(arm.urdf))
    (folder / "cell.xacro").write_text(
        f"""<robot name="cell" xmlns:xacro="http://www.ros.org/wiki/xacro">
          <xacro:include filename="arm.xacro"/> <link name="table"/>
          <xacro:{arm.name} prefix="a/" parent="table"/>
          <xacro:{arm.name} prefix="{prefix}" parent="table" xyz="0.5 0 0.1" rpy="{rpy}"/>
        </robot>"""
    )
    return xacro.process_file(str(folder / "cell.xacro")).toxml()


def posed(urdf, positions):
    model = mujoco.MjModel.from_xml_string(urdf)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT
    data = mujoco.MjData(model)
    for name, value in positions.items():
        data.joint(name).qpos = value
    mujoco.mj_forward(model, data)
    return model, data


@each_arm
def test_the_macro_mounts_two_arms_in_one_tree(tmp_path, arm):
    urdf, home = two_arms(tmp_path, arm), arm.to_urdf(arm.home)
    pose = dict(zip(arm.joint_names, home, strict=True))
    cell = cell_for_arm(urdf, arm, "b_")
    for kind in ("link", "joint", "material"):
        names = [element.get("name") for element in cell.findall(kind)]
        assert len(names) == len(set(names))
    joints = {joint.get("name") for joint in cell.findall("joint")}
    assert {mimic.get("joint") for mimic in cell.iter("mimic")} <= joints
    last, alone = arm.joints[-1].link, arm.urdf.read_text()
    _, data = posed(ElementTree.tostring(cell, encoding="unicode"), pose)
    x, y, z = posed(alone, pose)[1].body(last).xpos
    np.testing.assert_allclose(data.body(f"b_{last}").xpos, [0.5 - y, x, z + 0.1], atol=1e-9)
    np.testing.assert_allclose(
        data.body(f"a/{last}").xpos, posed(alone, {})[1].body(last).xpos, atol=1e-9
    )


@pytest.mark.parametrize(
    ("change", "prefix", "cause"),
    [
        ({}, "c_", "no so101 with the prefix 'c_'.*'a/', 'b_'"),
        ({"rpy": "0 1.5708 0"}, "b_", "tilts b_base_link by 90°"),
        ({"prefix": ""}, "a/", "has no prefix"),
    ],
)
def test_a_description_that_would_mislead_is_refused(tmp_path, change, prefix, cause):
    arm = load_arm_type("so101")
    with pytest.raises(InputError, match=cause):
        cell_for_arm(two_arms(tmp_path, arm, **change), arm, prefix)


def moveit(*path):
    return yaml.safe_load(resource("config", "moveit", *path).read_text())


@each_arm
def test_moveits_names_and_speeds_are_those_of_the_controllers(arm):
    ours = yaml.safe_load(resource("config", "controllers.yaml").read_text())
    theirs = moveit(arm.name, "moveit_controllers.yaml")["moveit_simple_controller_manager"]
    assert all(f"/**/{name}" in ours for name in theirs["controller_names"])
    assert theirs["arm_controller"]["joints"] == list(arm.joint_names[arm.arm_joints])
    assert theirs["gripper_controller"]["joints"] == [arm.joint_names[arm.gripper]]
    limits = moveit(arm.name, "joint_limits.yaml")["joint_limits"]
    assert tuple(limits) == arm.joint_names
    speeds = np.array([limit["max_velocity"] for limit in limits.values()])
    shafts = (arm.from_urdf(arm.to_urdf(arm.home) + 1e-4 * speeds) - arm.home) / 1e-4
    assert (shafts < DriverSettings().max_speed).all()


@each_arm
def test_moveits_poses_are_within_limits_and_free_of_collisions(arm):
    srdf = ElementTree.parse(resource("config", "moveit", arm.name, f"{arm.name}.srdf")).getroot()
    urdf = ElementTree.parse(arm.urdf).getroot()
    assert srdf.get("name") == urdf.get("name")
    (group,) = moveit("kinematics.yaml")
    chain = srdf.find(f"group[@name='{group}']/chain").attrib
    assert chain == {"base_link": arm.base_frame, "tip_link": arm.tool_frame}
    for joint in srdf.iter("joint"):
        limit = urdf.find(f"joint[@name='{joint.get('name')}']/limit")
        assert (
            float(limit.get("lower")) <= float(joint.get("value", 0)) <= float(limit.get("upper"))
        )
    poses = {
        state.get("name"): {joint.get("name"): float(joint.get("value")) for joint in state}
        for state in srdf.findall("group_state")
    }
    assert poses["home"] == dict(zip(arm.joint_names[:-1], arm.home, strict=False))
    allowed = [{p.get("link1"), p.get("link2")} for p in srdf.findall("disable_collisions")]
    assert set().union(*allowed) <= {link.get("name") for link in urdf.findall("link")}
    for pose in (poses[a] | poses[b] for a in ("home", "zero") for b in ("open", "closed")):
        model, data = posed(arm.urdf.read_text(), pose)
        for contact in data.contact:
            links = [model.body(body).name for body in model.geom_bodyid[contact.geom]]
            assert {name.replace("world", arm.base_frame) for name in links} in allowed
