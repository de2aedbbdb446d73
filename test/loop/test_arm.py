"""`Arm` as a program uses it, on the simulated arm."""

import threading
import time

import numpy as np
import pytest

from neural_actuator_ros import Arm, InputError, MotionRefused, TelemetryLost


@pytest.fixture
def arm():
    with Arm("so101", max_speed=2.0) as arm:
        yield arm


def test_it_stands_still_until_moved_and_returns_on_arrival(arm):
    start = arm.position
    assert arm.estimate.valid and np.linalg.norm(arm.estimate.force) < 1.0
    assert arm.move({"shoulder_pan": 0.3}).ok
    np.testing.assert_allclose(arm.position, [0.3, *start[1:]], atol=0.06)
    assert arm.move_tool([0.2, 0.0, 0.1], speed=2.0).ok
    np.testing.assert_allclose(arm.tool_position, [0.2, 0.0, 0.1], atol=0.02)


def test_a_stop_from_another_thread_ends_a_move_until_it_is_enabled(arm):
    threading.Timer(0.3, arm.stop).start()
    with pytest.raises(MotionRefused, match="stopped"):
        assert "stopped" in arm.move({"shoulder_pan": 1.5}, speed=0.1).reason
        arm.move({"shoulder_pan": 0.1})
    arm.enable()
    assert arm.move({"shoulder_pan": 0.1}).ok


def test_settings_tare_and_payload_count_at_once(arm):
    arm.configure(force_limit=3.0)
    assert (arm.settings.force_limit, arm.settings.max_speed) == (3.0, 2.0)
    arm.set_payload(0.5)
    deadline = time.monotonic() + 30
    while not arm.estimate.force[2] > 2:  # The weight that is not there reads as a lift.
        assert time.monotonic() < deadline
        time.sleep(0.02)
    arm.tare()
    assert arm.estimate.force[2] < 1.5


def test_what_it_cannot_do_is_refused_with_the_cause(arm):
    start = arm.position
    for call, error, cause in [
        (lambda: arm.move({"shoulder_pan": 45}), MotionRefused, "in radians"),
        (lambda: arm.move_tool([200, 0, 100]), MotionRefused, "in metres"),
        (lambda: arm.move({"knee": 0}), InputError, "no joint 'knee'"),
        (lambda: arm.move([0, 0]), InputError, "6 finite numbers"),
        (lambda: arm.move([np.nan] * 6), InputError, "6 finite numbers"),
        (lambda: arm.move(start, speed=0), InputError, "above 0"),
        (lambda: arm.configure(max_sped=1), InputError, "max_speed"),
        (lambda: arm.configure(max_speed="fast"), InputError, "0.05 to 10"),
        (lambda: setattr(arm, "force_limit", 3), AttributeError, "force_limit"),
        (lambda: Arm(port=""), InputError, "port is empty"),
        (lambda: Arm(offsets={"gripper": "wide"}), InputError, "Give radians"),
    ]:
        with pytest.raises(error, match=cause):
            call()
    np.testing.assert_allclose(arm.position, start, atol=0.06)


def test_a_move_into_the_table_or_the_arm_itself_is_refused(arm):
    start = arm.position
    with pytest.raises(MotionRefused, match="into the table"):
        arm.move_tool([0.2, 0.0, -0.08])
    with pytest.raises(MotionRefused, match=r"into (shoulder|base)_link"):
        arm.move([0.0, -0.83, 1.6, 1.75, 0.0, 0.0])
    np.testing.assert_allclose(arm.position, start, atol=0.06)


def test_the_hand_may_aim_just_below_the_table_and_the_arm_may_fold(arm):
    assert arm.move_tool([0.2, 0.0, -0.015], speed=2.0).ok
    assert arm.move_tool([0.2, 0.0, 0.1], speed=2.0).ok
    assert arm.move(np.radians([0, -99, 96, 70, 0, 0]), speed=2.0).ok


def test_an_arm_on_a_stand_may_reach_below_its_base():
    with Arm("so101", table_height=-0.1) as arm:
        assert arm.move_tool([0.2, 0.0, -0.08], speed=2.0).ok


def test_a_closed_arm_gives_no_old_numbers(arm):
    arm.close()
    with pytest.raises(InputError, match="closed"):
        arm.move({"gripper": 0.5})
    with pytest.raises(TelemetryLost):
        _ = arm.position
    assert not arm.estimate.valid and np.isnan(arm.estimate.force).all()
