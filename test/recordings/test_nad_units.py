"""Units that only the physics gives away, in files of a moving arm."""

from dataclasses import replace

import made_up
import numpy as np
import pytest
from other_drivers import carrying

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.nad.columns import encode


def read(tmp_path, robot, start, change, take=None):
    columns = encode(take or carrying(robot))
    columns |= {name: change(v) for name, v in columns.items() if name.startswith(start)}
    (tmp_path / "take.csv").write_text(made_up.text({k: v.round(6) for k, v in columns.items()}))
    return made_up.read(tmp_path / "take.csv")


@pytest.mark.parametrize(
    ("robot", "start", "change", "cause"),
    [
        ("so101", "load", lambda v: v / 10, "load1 .*percent. Convert it to thousandths"),
        ("so101", "load", lambda v: np.round(v / 10), "load1 .*percent"),
        ("omx", "pwm", lambda v: v / 8.85, "pwm1 .*percent"),
        ("so101", ("pos6", "goal_pos6"), lambda v: 1.28583984375 * v - 0.174533, "pos6 .*radians"),
        ("so101", "temp", lambda v: np.round(1.8 * v + 32), "temp1 .*°F. Convert it to °C"),
        ("omx", "temp", lambda v: 0 * v + 75.2, "temp1 .*°F"),
    ],
)
def test_a_wrong_unit_is_named(tmp_path, robot, start, change, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, robot, start, change)


def test_one_overheated_servo_is_read(tmp_path):
    assert read(tmp_path, "so101", "temp2", lambda v: 0 * v + 85).temperature.max() == 85


def test_an_idle_arm_that_rests_short_of_one_goal_is_read(tmp_path):
    take = carrying("so101")
    goal = take.position + np.array([0, 0.2, 0, 0, 0, 0])
    resting = replace(take, goal=goal, duty=np.full_like(goal, 0.02))
    assert read(tmp_path, "so101", "load", lambda v: v, resting).duty.max() == 0.02
