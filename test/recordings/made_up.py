"""Made-up recordings whose registers are whole numbers, as a real arm's are."""

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.recordings.nad.columns import decode, nad_columns

CHANNELS = ("time", "position", "goal", "velocity", "duty", "current", "voltage", "temperature")


def table(robot="so101", rows=40, seed=0, decimals=6):
    """Return NAD columns. `decimals=None` leaves all 17 digits."""
    arm, random = load_arm_type(robot), np.random.default_rng(seed)
    columns = {"timestamp": 0.015 + 0.016 * np.arange(rows) + random.uniform(0, 0.002, rows)}
    for column in nad_columns(arm):
        low, high = {"voltage": (11, 13), "temperature": (30, 50), "force": (-5, 5)}.get(
            column.channel, (-0.8, 0.8)
        )
        values = random.uniform(low, high, rows) / column.scale
        is_register = abs(column.scale) <= 0.1 or column.channel == "temperature"
        columns[column.name] = np.round(values) + 0.0 if is_register else values
    columns["force_x"][:] = columns["force_y"][:] = columns["force_z"][: rows // 2] = -999
    return {k: v if decimals is None else np.round(v, decimals) for k, v in columns.items()}


def trajectory(robot="so101", rows=40, seed=0):
    arm, columns = load_arm_type(robot), table(robot, rows, seed)
    return Trajectory(arm, columns["timestamp"], columns=columns, **decode(arm, columns))


def text(columns):
    rows = np.column_stack(list(columns.values())).tolist()
    lines = [",".join(repr(value).removesuffix(".0") for value in row) for row in rows]
    return "\n".join([",".join(columns), *lines, ""])


def read(path, robot=None, labels=True):
    return load_recording(path, robot, labels=labels, every_row=True)


def assert_same(found, expected, names=(*CHANNELS, "effort", "force")):
    assert found.arm.name == expected.arm.name
    for name in names:
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
