import pytest

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.faults import JointFaults

JOINTS = ("pan", "lift")


def test_faults_are_read_from_text():
    faults = JointFaults.parse("friction 0.3 lift, slip -0.5 pan", JOINTS)
    assert faults.friction.tolist() == [0, 0.3]
    assert faults.slip.tolist() == [-0.5, 0]
    assert not JointFaults.parse("", JOINTS).friction.any()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rust 1 pan", "friction, weakness"),
        ("friction 1 knee", "pan, lift"),
        ("friction pan", "KIND SIZE JOINT"),
        ("weakness 30 pan", "0 to 1"),
        ("backlash nan pan", "0 to 0.5"),
        ("slip far pan", "-1.5 to 1.5"),
    ],
)
def test_a_bad_fault_is_explained(text, words):
    with pytest.raises(InputError, match=words):
        JointFaults.parse(text, JOINTS)
