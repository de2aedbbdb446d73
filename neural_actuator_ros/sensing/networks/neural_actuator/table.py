"""Telemetry as the table of NAD columns that the network reads, the same live and offline."""

from dataclasses import replace

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.servo import loop_duty, motor_current, servo_records
from neural_actuator_ros.recordings.nad.columns import Column, nad_columns
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout

_OPTIONAL = ("voltage", "temperature", None)
"""Channels that may stay NaN: the network then takes them at their mean in training."""


class TableReader:
    """Fills a layout's columns from a trajectory, and rebuilds what the trajectory lacks."""

    def __init__(self, layout: Layout) -> None:
        self._layout, arm = layout, layout.arm
        known = {column.name: column for column in nad_columns(arm)}
        self._targets = layout.indices("target1..N") if layout.target else []
        known.update({layout.columns[i]: Column(layout.columns[i]) for i in self._targets})
        if unknown := [name for name in layout.columns if name not in known]:
            raise InputError(
                f"The NeuralActuator network reads the NAD column {unknown[0]}, which {arm.path} "
                "does not define. Copy the `nad` section of the shipped arm with these servos."
            )
        self.columns = [known[name] for name in layout.columns]
        self._scale = np.array([column.scale for column in self.columns])
        self._offset = np.array([column.offset for column in self.columns])
        self._needed = np.array([column.channel not in _OPTIONAL for column in self.columns])
        self._groups: dict[tuple[str, bool], tuple[list[int], list[int]]] = {}
        for place, column in enumerate(self.columns):
            if column.channel:
                places, joints = self._groups.setdefault((column.channel, column.derived), ([], []))
                places.append(place)
                joints.append(column.index)
        self._body = RigidBody(arm) if arm.servo.senses_torque else None

    def read(self, trajectory: Trajectory, servos: Record, *, causal: bool = False) -> Array:
        """Return the table, one row a frame. `causal` forbids the Franka's look ahead."""
        table = self._convert(trajectory)
        if np.isnan(table[:, self._needed]).any():
            trajectory = _rebuild(trajectory, servos)
            table = self._convert(trajectory)
            if (lacking := np.isnan(table).any(axis=0) & self._needed).any():
                raise InputError(
                    f"The NeuralActuator network needs {self.columns[lacking.argmax()].name} in "
                    f"every frame, and {trajectory.source} lacks it. Record the goals with the "
                    "positions, or use another model."
                )
        if self._body:
            self._fill_franka(table, _rebuild(trajectory, servos), self._body)
        if self._targets:
            table[:, self._targets] = self._target(table, causal)
        return table

    def shaft_angles(self, pose: Array) -> Array:
        """Convert the simulator's coordinates to the servos' angles [rad]."""
        places = self._layout.position_columns
        values = pose * self._layout.joints.position_scale
        values = values * self._scale[places] + self._offset[places]
        derived = [self.columns[place].derived for place in places]
        return np.where(derived, self._layout.arm.from_urdf(values), values)

    def _convert(self, trajectory: Trajectory) -> Array:
        table = np.full((len(trajectory), len(self.columns)), np.nan)
        for (name, derived), (places, joints) in self._groups.items():
            if (values := getattr(trajectory, name)) is not None:
                table[:, places] = (trajectory.arm.to_urdf(values) if derived else values)[
                    :, joints
                ]
        if trajectory.columns:
            for place, column in enumerate(self.columns):
                if column.channel is None and column.name in trajectory.columns:
                    table[:, place] = trajectory.columns[column.name]
        return (table - self._offset) / self._scale

    def _fill_franka(self, table: Array, trajectory: Trajectory, body: RigidBody) -> None:
        """Stand in for the Franka's columns that a `Frame` has no channel for."""
        indices = self._layout.indices
        stand_ins = {"motor_pos": trajectory.position, "motor_vel": trajectory.velocity}
        if np.isnan(table[:, indices("tau_d1..N")]).any():
            if trajectory.effort is None:
                raise InputError(
                    f"The NeuralActuator network needs the joint torques, and {trajectory.source} "
                    "lacks them. Record them, or use another model."
                )
            still = np.zeros_like(trajectory.position)
            stand_ins["tau_d"] = (
                trajectory.effort - body.at(trajectory.position, still, still).torque
            )
        for name, values in stand_ins.items():
            places = indices(f"{name}1..N")
            table[:, places] = _where_missing(table[:, places], values)

    def _target(self, table: Array, causal: bool) -> Array:
        layout = self._layout
        assert layout.target
        frames, gain = layout.target.frames, layout.target.gain
        position = table[:, layout.position_columns]
        if causal:
            return gain * (position + frames * layout.period * table[:, layout.velocity_columns])
        return gain * position[np.minimum(np.arange(len(table)) + frames, len(table) - 1)]


def _rebuild(trajectory: Trajectory, servos: Record) -> Trajectory:
    """Fill in speed, duty and current by the servo laws, from each row and the one before."""
    position, time = trajectory.position, trajectory.time
    servos = servo_records(servos, trajectory.arm.servo)
    before = np.maximum(np.arange(len(time)) - 1, 0)
    speed = (position - position[before]) / np.maximum(time - time[before], 1e-3)[:, None]
    velocity = _where_missing(trajectory.velocity, speed)
    duty = trajectory.duty
    if trajectory.goal is not None:
        # A row's goal has only just been sent, so the one before is still in force.
        error = trajectory.goal[before] - position
        duty = _where_missing(duty, loop_duty(servos, error, velocity))
    current = trajectory.current
    if duty is not None:
        voltage = _where_missing(trajectory.voltage, servos.supply_voltage)
        current = _where_missing(current, motor_current(servos, duty, voltage, velocity))
    return replace(trajectory, velocity=velocity, duty=duty, current=current)


def _where_missing(values: Array | None, stand_in: Array | None) -> Array:
    assert stand_in is not None
    return stand_in if values is None else np.where(np.isnan(values), stand_in, values)


def published_rows(layout: Layout, rows: int) -> slice:
    """Select the rows of a NAD file that the published training and evaluation keep."""
    head, tail = layout.trim
    return slice(int(rows * head), int(rows * (1 - tail)))
