"""A simulated leg of two joints, each between two pneumatic muscles, for `gean_muscles.py`.

A joint's command raises one muscle's pressure and lowers the other's. A muscle pulls in proportion
to its pressure, less the more it has shortened; it fills more slowly than it vents; and its braid
rubs, which Dahl's model turns into hysteresis that grows with the pressure. The figures are made
up, in the range of small McKibben muscles.
"""

from dataclasses import replace

import numpy as np
import yaml
from scipy.interpolate import CubicSpline

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import Profile, load_profile, save_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.rigid_body import RigidBody

PERIOD = 0.02
NAMES = ("hip", "knee")
ARMATURE = np.full(2, 0.01)  # kg·m², of the pulleys

_SUBSTEPS = 4
_SIDES = np.array([1.0, -1.0])[:, None, None]
_PULL = np.array([12.0, 6.0])  # N·m at full pressure and full length
_SHORTENING = 0.3  # share of a muscle's stroke a radian
_FILL_TIME, _VENT_TIME = 0.12, 0.06  # s
_RUBBING = 0.06  # share of the pull
_PRESLIDING = 0.05  # rad over which the rubbing turns round
_DAMPING = np.array([0.15, 0.05])  # N·m·s/rad
_ENCODER_STEP = np.pi / 2**14

_LINK = """<link name="{name}"><inertial><origin xyz="0 0 -0.12"/><mass value="{mass}"/>
<inertia ixx="0.003" iyy="0.003" izz="0.0003" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="{joint}" type="revolute"><parent link="{parent}"/><child link="{name}"/>
<origin xyz="0 0 -0.25"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="20"/>
</joint>"""


def write_arm_type(folder):
    """Describe the leg as any new arm is described, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    thigh = _LINK.format(name="thigh", mass=0.6, joint="hip", parent="base")
    shank = _LINK.format(name="shank", mass=0.4, joint="knee", parent="thigh")
    (folder / "leg.urdf").write_text(f'<robot name="leg"><link name="base"/>{thigh}{shank}</robot>')
    servos = replace(load_profile(load_arm_type("omx")).servos[:2], zero_offset=np.zeros(2))
    profile = Profile("leg", NAMES, replace(servos, armature=ARMATURE))
    save_profile(profile, folder / "profile.yaml", overwrite=True)
    document = {"format_version": 1, "name": "leg", "urdf": "leg.urdf", "profile": "profile.yaml"}
    document |= {"servo": "xm430", "base_frame": "base", "tool_frame": "shank", "period": PERIOD}
    document["joints"] = [{"name": name, "id": i + 1, "home": 0.0} for i, name in enumerate(NAMES)]
    (folder / "leg.yaml").write_text(yaml.safe_dump(document))
    return load_arm_type(folder / "leg.yaml")


def record(arm, count, frames, random):
    """Follow splines through random commands from -1 to 1, half a second apart, as published."""
    time = PERIOD * np.arange(frames)
    knots = np.arange(0.0, time[-1] + 0.5, 0.5)
    commands = CubicSpline(knots, random.uniform(-0.7, 0.7, (len(knots), count, 2)))(time)
    commands = np.clip(commands * np.minimum(time, 1.0)[:, None, None], -1.0, 1.0)
    links, step = RigidBody(arm, armature=ARMATURE), PERIOD / _SUBSTEPS
    position, velocity, rubbing = np.zeros((3, count, 2))
    pressure, seen = np.full((2, count, 2), 0.5), np.empty_like(commands)
    for row, command in enumerate(commands):
        seen[row] = np.rint(position / _ENCODER_STEP) * _ENCODER_STEP
        for _ in range(_SUBSTEPS):
            lack = (1 + _SIDES * command) / 2 - pressure
            pressure += lack * step / np.where(lack > 0, _FILL_TIME, _VENT_TIME)
            pull = _PULL * pressure * np.maximum(1 - _SHORTENING * _SIDES * position, 0.0) ** 2 / 2
            turned = 1 - np.exp(-np.abs(velocity) * step / _PRESLIDING)
            rubbing += (np.sign(velocity) - rubbing) * turned
            torque = pull[0] - pull[1] - _RUBBING * pull.sum(axis=0) * rubbing - _DAMPING * velocity
            state = links.at(position, velocity)
            surplus = (torque - state.torque)[..., None]
            velocity = velocity + step * np.linalg.solve(state.mass_matrix, surplus)[..., 0]
            position = position + step * velocity
    return [Trajectory(arm, time, seen[:, i], commands[:, i]) for i in range(count)]
