"""Plays whole recordings of goals on a `Stepper` in one compiled loop, and reads the registers."""

import math

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo_family import ServoFamily
from neural_actuator_ros.physics.compiling import Record, blank, compiled, record
from neural_actuator_ros.physics.servo import motor_current
from neural_actuator_ros.physics.stepper import Stepper, advance_arms
from neural_actuator_ros.simulation.registers import quantise, read_registers, sagged, warmed

_LONGEST_FRAME = 0.021  # s for which the links' dynamics may be taken as constant

INPUT = record(goal=float, least_duty=float, lower=float, disturbance=float)
"""A joint's goal from one frame to the next, and the `SHAFT` fields of the same names."""
STATE = record(
    **dict.fromkeys(("position", "duty", "current", "effort", "voltage", "temperature"), float)
)
"""A joint's true values at a frame. The current is the winding's."""


def plain_inputs(stepper: Stepper, goal: Array) -> Record:
    """Return `INPUT`s that only set goals, of shape (frames, arms, joints) [rad]."""
    inputs = blank(INPUT, *goal.shape)
    inputs.goal, inputs.least_duty, inputs.lower = goal, -1.0, stepper.shafts.lower
    return inputs


def play_back(
    stepper: Stepper,
    inputs: Record,
    force_in_base: Array,
    durations: Array,
    resistance: ArrayLike,
    idle_temperature: ArrayLike,
) -> Record:
    """Return the `STATE`s of a new stepper at the moments when each frame's goals are sent.

    Args:
        force_in_base: On each tool, of shape (frames, arms, 3) [N].
        durations: From each frame to the next [s].
        resistance: Of each arm's supply [Ω].
        idle_temperature: Of each servo [°C].
    """
    states = np.zeros(inputs.shape, STATE)
    states["temperature"][0] = idle_temperature
    force, ohms = np.array(force_in_base, float, order="C"), np.full(inputs.shape[1], resistance)
    _play(stepper.records, np.asarray(inputs), force, np.array(durations, float), ohms, states)
    return states.view(np.recarray)


def channels_of(
    family: ServoFamily, time: Array, states: Record, random: np.random.Generator
) -> dict[str, Array]:
    """Return what the registers showed. The speed is counted in ticks over two frames."""
    true = {name: states[name] for name in states.dtype.names}
    earlier = np.maximum(np.arange(len(time)) - 2, 0)
    position = quantise(states.position, family.position_step)
    span = np.maximum(time - time[earlier], 1e-3)[:, None, None]
    return read_registers(
        family, true | {"velocity": (position - position[earlier]) / span}, random
    )


@compiled
def _play(
    records: tuple[Record, ...],
    inputs: Record,
    force: Array,
    durations: Array,
    resistance: Array,
    states: Record,
) -> None:
    servos, shafts = records[1], records[2]
    frames, arms, joints = inputs.shape
    goal, time = np.empty((arms, joints)), 0.0
    for row in range(frames):
        before = max(row - 1, 0)
        for arm in range(arms):
            drawn = 0.0
            for i in range(joints):
                shaft, state, given = shafts[arm, i], states[row, arm, i], inputs[row, arm, i]
                state.position, state.duty, state.effort = shaft.position, shaft.duty, shaft.motor
                state.voltage = shaft.voltage
                state.current = motor_current(
                    servos[arm, i], shaft.duty, shaft.voltage, shaft.rotor_speed
                )
                state.temperature = warmed(
                    states[before, arm, i].temperature,
                    states[0, arm, i].temperature,
                    state.current,
                    durations[before],
                )
                drawn += abs(state.current * state.duty)
                goal[arm, i], shaft.disturbance = given.goal, given.disturbance
                shaft.least_duty, shaft.lower = given.least_duty, given.lower
            for i in range(joints):
                supply = states[0, arm, i].voltage
                shaft = shafts[arm, i]
                shaft.voltage = sagged(shaft.voltage, supply, resistance[arm] * drawn)
        pieces = math.ceil(durations[row] / _LONGEST_FRAME)
        for _ in range(pieces):
            advance_arms(records, goal, force[row], time, durations[row] / pieces)
            time += durations[row] / pieces
