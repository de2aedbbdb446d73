import numpy as np
import pytest

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.frame import Fault, Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.hardware.causes import by_cause
from neural_actuator_ros.sensing.health.early_warnings import EarlyWarnings

ARM = load_arm_type("so101")
ELBOW = np.arange(6) == 2


def watch(seconds, *, rate=50, duty=lambda t: 0.1, **elbow):
    """Return (time, text) of the elbow's warnings, given its channels as functions of time."""
    warnings, seen = EarlyWarnings(ARM, load_profile(ARM), lambda: ELBOW * duty(time)), []
    usual = {"position": 0.0, "temperature": 33.0, "voltage": 12.2, "faults": 0}
    for time in np.arange(seconds * rate) / rate:
        channels = {
            name: np.where(ELBOW, elbow[name](time) if name in elbow else value, value)
            for name, value in usual.items()
        }
        warnings.add(Frame(time, **channels))
        assert not warnings.findings(1)
        seen += [(time, finding.text) for finding in warnings.findings(2)]
    return seen


@pytest.mark.parametrize("rate", [5, 50])
def test_single_sample_glitches_raise_nothing(rate):
    def glitchy(usual, wrong):
        return lambda t: wrong if round(t * rate) % 9 == 0 else usual

    assert watch(20, rate=rate, temperature=glitchy(33, 92)) == []
    assert watch(5, rate=rate, voltage=lambda t: 5.0 if t == 2 else 12.2) == []


def test_the_time_to_the_thermal_limit_comes_before_the_servo_is_hot():
    time, text = watch(25, temperature=lambda t: round(33 + 0.3 * t))[0]
    left = float(text.split("about ")[1].split()[0])
    assert left == pytest.approx((70 - 33) / 0.3 - time, rel=0.15)


def test_slow_warming_raises_nothing():
    assert watch(60, rate=20, temperature=lambda t: round(33 + 0.05 * t)) == []


def test_a_sustained_stall_is_reported_until_it_ends():
    seen = watch(10, duty=lambda t: 0.9 if t < 5 else 0.0)
    assert all("Straining without moving" in text for _, text in seen)
    assert 1.5 < seen[0][0] < 3.5
    assert 5 < seen[-1][0] < 8


def test_hard_work_and_a_gentle_hold_are_no_stall():
    assert watch(10, duty=lambda t: 0.9, position=lambda t: 0.2 * t) == []
    assert watch(30, rate=20, duty=lambda t: 0.24) == []


def test_a_brief_sag_is_remembered():
    seen = watch(4, voltage=lambda t: 9.0 if 1.1 < t < 1.2 else 12.2)
    assert "sagged from 12.2 to 9.0 V" in seen[-1][1]
    assert seen[-1][0] > 3


def test_a_supply_unlike_the_profiles_is_named():
    assert "Supply is 5.0 V, but the profile is for 12" in watch(2, voltage=lambda t: 5.0)[-1][1]


def test_another_supply_is_one_message_however_each_servo_reads_it():
    warnings = EarlyWarnings(ARM, load_profile(ARM), lambda: np.zeros(6))
    for time in np.arange(100) / 50:
        warnings.add(Frame(time, np.zeros(6), voltage=np.linspace(4.7, 5.2, 6)))
    statuses = [
        Status(name, Level.WARN, "", findings=tuple(warnings.findings(joint)))
        for joint, name in enumerate(ARM.joint_names)
    ]
    causes = by_cause(statuses, ARM.joint_names)
    assert [cause.name for cause in causes if "profile is for" in cause.message] == ["all joints"]


def test_a_reset_in_one_frame_is_noticed():
    assert "restarted" in watch(3, faults=lambda t: Fault.RESET.value * (t == 1.2))[-1][1]


def test_missing_readings_raise_nothing():
    nothing = {name: lambda t: np.nan for name in ("temperature", "voltage", "position", "duty")}
    assert watch(20, rate=20, **nothing) == []
