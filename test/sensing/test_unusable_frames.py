import numpy as np
import pytest

from neural_actuator_ros import Estimator, Frame, InputError
from neural_actuator_ros.arm.arm_type import load_arm_type

HOME = load_arm_type("so101").home
NAN = np.where(np.arange(6) == 2, np.nan, HOME)


def running():
    estimator = Estimator("so101")
    assert all(estimator.step(Frame(time, HOME, HOME)).valid for time in (0.98, 1.0))
    return estimator


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"position": NAN}, "position of elbow_flex is NaN"),
        ({"position": np.degrees(HOME)}, "radians"),
        ({"position": HOME + 2}, "jumped"),
        ({"goal": None}, "Goal and duty"),
        ({"goal": NAN}, "Goal and duty"),
        ({"goal": np.full(6, np.inf)}, "radians"),
        ({"duty": np.full(6, 120)}, "-1 to 1"),
        ({"voltage": np.full(6, 122)}, "volts"),
        ({"torque_enabled": np.arange(6) != 1}, "Torque is off in shoulder_lift"),
        ({"time": np.nan}, "time is NaN"),
        ({"time": 1.0}, "repeats"),
        ({"time": 0.5}, "backwards"),
        ({"time": 3.0}, "gap of 2 s"),
    ],
)
def test_a_bad_frame_gives_nan_and_a_reason_and_the_next_one_works(change, problem):
    estimator = running()
    estimate = estimator.step(Frame(**{"time": 1.02, "position": HOME, "goal": HOME, **change}))
    assert problem in estimate.problem
    assert np.isnan([*estimate.force, *estimate.sigma, estimate.contact_probability]).all()
    assert not estimate.valid
    with pytest.raises(InputError, match="no valid estimate"):
        estimator.zero()
    assert np.isfinite(estimator.step(Frame(1.04, HOME, HOME)).force).all()


def test_changing_an_estimate_does_not_change_the_next():
    touched, untouched = running(), running()
    for time in (1.02, 1.04):
        found, expected = (e.step(Frame(time, HOME, HOME + 0.2)) for e in (touched, untouched))
        for name, values in vars(found).items():
            np.testing.assert_array_equal(values, getattr(expected, name), name)
            if isinstance(values, np.ndarray):
                values[:] = 9.0


def test_a_missing_duty_or_voltage_is_made_up_for():
    estimate = running().step(Frame(1.02, HOME, HOME, duty=NAN, voltage=NAN + 12))
    assert estimate.force == pytest.approx(running().step(Frame(1.02, HOME, HOME)).force)


@pytest.mark.parametrize("robot", ["so101", "omx"])
def test_wild_telemetry_never_gives_a_valid_nan(robot):
    estimator, random = Estimator(robot), np.random.default_rng(0)
    time, position = 0.0, estimator.arm.home
    for _ in range(400):
        time += random.choice([2e-5, 1e-3, 0.016, 0.45])
        position = np.clip(position + random.uniform(-0.14, 0.14, len(position)), -3, 3)
        estimate = estimator.step(Frame(time, position, duty=random.uniform(-1, 1, len(position))))
        numbers = [*estimate.force, *estimate.sigma, estimate.contact_probability]
        assert not estimate.valid or np.isfinite(numbers).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Estimator("so102"), "so101, franka, omx"),
        (lambda: Estimator("so101", model="best"), "default, physics"),
        (lambda: Estimator("so101", profile="nowhere.yaml"), "nowhere.yaml"),
        (lambda: Estimator("so101", p_gain=[16, 16]), "6 numbers"),
        (lambda: running().step(Frame(2.0, HOME[:5], HOME[:5])), "shoulder_pan, shoulder_lift"),
        (lambda: Frame(0.0, HOME, HOME[:5]), "one value for each joint"),
        (lambda: Frame(None, HOME), "number of seconds"),
        (lambda: running().set_payload(300), "kg"),
        (lambda: running().set_payload(0.3, (0, 0, 40)), "metres"),
        (lambda: running().set_goal(NAN), "radians"),
    ],
)
def test_misuse_is_refused_with_the_remedy(call, message):
    with pytest.raises(InputError, match=message):
        call()
