from dataclasses import replace

import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.lerobot.state import ForceState
from neural_actuator_ros.loop.cycle import blank_estimate


def test_the_state_is_in_newtons_and_holds_its_last_valid_values():
    arm, blank = load_arm_type("so101"), blank_estimate(0.0, 6, "No telemetry.")
    state, shut = ForceState(arm), arm.lower
    assert state.step(blank, shut) == [0, 0, 0, 0]
    valid = replace(blank, force=np.array([1.0, 2.0, -3.0]), grip_effort=0.4, problem="")
    assert state.step(valid, shut) == pytest.approx([1, 2, -3, 5])
    assert state.step(blank, shut * np.nan) == pytest.approx([1, 2, -3, 5])
