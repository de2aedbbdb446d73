import pytest

from neural_actuator_ros import Estimator, Frame, InputError
from neural_actuator_ros.arm.arm_type import load_arm_type

ARM = load_arm_type("so101")


def copy(folder, old="", new=""):
    text = ARM.path.read_text().replace("name: so101", "name: mine")
    text = text.replace("../../urdf/so101.urdf", str(ARM.urdf)).replace("../profiles/", "")
    (folder / "mine.yaml").write_text(text.replace(old, new))
    profile = ARM.default_profile.read_text().replace("robot: so101", "robot: mine")
    (folder / "so101.yaml").write_text(profile)
    return folder / "mine.yaml"


def test_a_renamed_copy_estimates_as_its_original(tmp_path):
    frame = Frame(0.0, ARM.home, ARM.home + 0.2)
    mine, original = (Estimator(arm, model="physics").step(frame) for arm in (copy(tmp_path), ARM))
    assert mine.force == pytest.approx(original.force)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("home: 0.8", "home: 45", "wrist_flex is 45.*radians"),
        ("id: 2", "id: 1", "share an `id`"),
        ("period: 0.016", "period: 16", "seconds"),
        ("joints:", "joints: []\nformer:", "`joints` is .*length >= 1"),
        ("name: elbow_flex", "name: elbow", "no joint 'elbow'"),
        ("servo: sts3215", "servo: sg90", "sts3215"),
    ],
)
def test_a_mistake_is_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_arm_type(copy(tmp_path, old, new))
