from dataclasses import fields, replace

import numpy as np
import pytest

from neural_actuator_ros import InputError
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.physics.model import add_payload
from neural_actuator_ros.physics.rigid_body import RigidBody

ARM = load_arm_type("so101")
TEXT = ARM.default_profile.read_text()
LIFTS_SCATTER = f"scatter: {load_profile(ARM).baseline['scatter'][1]:g}"


def test_a_saved_profile_loads_whole(tmp_path):
    profile = replace(load_profile(ARM), identified=True, baseline={"play": np.arange(6) / 100})
    save_profile(profile, tmp_path / "arm.yaml")
    loaded = load_profile(ARM, tmp_path / "arm.yaml")
    for field in fields(profile.servos):
        assert getattr(loaded.servos, field.name) == pytest.approx(
            getattr(profile.servos, field.name)
        )
    assert loaded.baseline["play"] == pytest.approx(profile.baseline["play"])
    for name in ("identified", "source", "trained_on", "mass_scale", "tool_mass", "tool_moment"):
        assert getattr(loaded, name) == getattr(profile, name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_on_windows_is_the_same(tmp_path, encoding):
    (tmp_path / "arm.yaml").write_text(TEXT, encoding=encoding, newline="\r\n")
    loaded = load_profile(ARM, tmp_path / "arm.yaml")
    assert loaded.servos.coulomb == pytest.approx(load_profile(ARM).servos.coulomb)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version: 1", "format_version: 2", "format version 2.*Update"),
        ("robot: so101", "robot: omx", "for the arm type 'omx'"),
        ("max_duty: 0.5", "max_duty: 0,5", "gripper.max_duty.*decimal point"),
        ("max_duty: 0.5", "max_duty: .nan", "gripper.max_duty"),
        ("elbow_flex:", "elbow:", "lacks `joints.elbow_flex"),
        ("joints:", "joints: [", "not valid YAML"),
        ("robot: so101", "robot: so101\ntool_mass: 0.1", "`tool_mass` is repeated, in lines 3 and"),
        ("identified: false", "identified: perhaps", "`identified` is 'perhaps'"),
        ("mass_scale:", "mass_scales:", "lacks `mass_scale`"),
        ("max_duty: 0.5", "max_duty: true", "gripper.max_duty` is True"),
        (LIFTS_SCATTER, "more: 1", "lacks `joints.shoulder_lift.baseline.scatter`"),
        ("format_version: 1", "format_version: one", "`format_version` is 'one'"),
    ],
)
def test_a_damaged_profile_is_refused_by_name(tmp_path, old, new, message):
    (tmp_path / "arm.yaml").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_profile(ARM, tmp_path / "arm.yaml")


def test_a_field_with_a_default_may_be_left_out(tmp_path):
    lines = [line for line in TEXT.splitlines() if not line.startswith(("source", "identified"))]
    (tmp_path / "arm.yaml").write_text("\n".join(lines))
    loaded = load_profile(ARM, tmp_path / "arm.yaml")
    assert (loaded.source, loaded.identified) == ("", False)


def test_values_read_as_people_type_them(tmp_path):
    text = TEXT.replace("max_duty: 0.5", "max_duty: 5e-1").replace("d: false", "d: 'false'")
    text = text.replace("source: ", "source: 2026-01-05\nnote: ")
    (tmp_path / "arm.yaml").write_text(text.replace("47b8c79f0440", "123456e78901"))
    loaded = load_profile(ARM, tmp_path / "arm.yaml")
    assert (loaded.servos.max_duty[-1], loaded.identified) == (0.5, False)
    assert (loaded.source, loaded.trained_on[0]) == ("2026-01-05", "123456e78901")


def test_an_added_tool_weighs_what_a_payload_there_would():
    profile, center = load_profile(ARM), np.array([0.03, -0.02, 0.05])
    moment = tuple(np.array(profile.tool_moment) + 0.1 * center)
    fitted = RigidBody(ARM, replace(profile, tool_mass=profile.tool_mass + 0.1, tool_moment=moment))
    carried, bare = RigidBody(ARM, profile), RigidBody(ARM, profile)
    add_payload(carried.chain, 0.1, center)
    pose = ARM.home + 0.3
    assert fitted.at(pose).torque == pytest.approx(carried.at(pose).torque)
    before = bare.at(pose)
    add_payload(bare.chain, 0.1, np.zeros(3))
    extra = bare.at(pose).torque - before.torque
    assert extra == pytest.approx(0.1 * GRAVITY * before.jacobian[2], abs=1e-9)


@pytest.mark.parametrize("text", ["joints:\n\tgripper: {}", "robot:\u00a0so101\nmass_scale: 1"])
def test_blanks_that_cannot_be_seen_are_named(tmp_path, text):
    (tmp_path / "a.yaml").write_text(f"format_version: 1\n{text}", encoding="utf-8")
    with pytest.raises(InputError, match="tabs and no-break spaces"):
        load_profile(load_arm_type("so101"), tmp_path / "a.yaml")
