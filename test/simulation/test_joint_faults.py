import pytest

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.faults import JointFaults

JOINTS = ("pan", "lift")


def test_faults_are_read_from_text():
    faults = JointFaults.parse("friction lift 0.3, slip pan -0.5", JOINTS)
    assert faults.friction.tolist() == [0, 0.3]
    assert faults.slip.tolist() == [-0.5, 0]
    assert not JointFaults.parse("", JOINTS).friction.any()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rust pan 1", "friction, weakness"),
        ("friction knee 1", "pan, lift"),
        ("friction pan", "KIND JOINT SIZE"),
        ("weakness pan 30", "0 to 1"),
        ("backlash pan nan", "0 to 0.5"),
        ("slip pan far", "-1.5 to 1.5"),
    ],
)
def test_a_bad_fault_is_explained(text, words):
    with pytest.raises(InputError, match=words):
        JointFaults.parse(text, JOINTS)
