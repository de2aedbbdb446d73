"""What ros2_control merely holds is no command."""

import math

import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.hardware.handover import Handover

ARM = load_arm_type("so101")
POSITION = ARM.home + 0.4
HERE = dict(zip(ARM.joint_names, POSITION, strict=True))


def started(held):
    handover = Handover(ARM)
    handover.commands(dict.fromkeys(HERE, math.nan), POSITION)
    handover.forget()
    handover.commands(held, POSITION)
    handover.activate(ARM.joint_names, interpolated=ARM.joint_names[:-1])
    assert handover.commands(held, POSITION) == {}
    return handover


def test_only_the_joints_whose_command_changes_are_followed():
    handover = started(HERE)
    assert handover.commands(HERE | {"gripper": 1.5}, POSITION) == {"gripper": 1.5}
    assert list(handover.commands(HERE, POSITION)) == ["gripper"]


@pytest.mark.parametrize("nothing", [0.0, math.nan])
def test_a_controller_that_started_without_a_state_is_never_followed(nothing):
    handover = started(dict.fromkeys(HERE, nothing))
    assert handover.astray
    # A partial goal begins at the measured state, and takes the other joints to what was held.
    for sent in (HERE, {name: angle - 0.1 for name, angle in HERE.items()}):
        assert handover.commands(sent, POSITION) == {}


def test_a_goal_from_during_a_stop_is_forgotten():
    handover, sent = started(HERE), HERE | {"gripper": 1.5}
    handover.forget()
    assert handover.commands(sent, POSITION) == {}
    handover.forget()
    handover.activate(["gripper"], interpolated=[])
    assert handover.commands(sent, POSITION) == {}
