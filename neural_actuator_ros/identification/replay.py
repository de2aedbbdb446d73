"""A fast replay of many windows under many parameter sets, each joint on its own."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.identification.windows import POSE_STRIDE, STEP, Windows
from neural_actuator_ros.physics.compiling import Record, compiled
from neural_actuator_ros.physics.stepper import shafts_at, step_shaft


def replay_error(windows: Windows, servos: Record, load: Array, inertia: Array) -> Array:
    """Return replayed minus recorded positions [rad], of shape (poses - 1, sets, windows, joints).

    `servos` has the shape (sets, joints), and `load` (poses, sets, windows, joints).
    """
    errors, load = np.empty((len(load) - 1, *load.shape[1:])), np.ascontiguousarray(load)
    channels = windows.position, windows.velocity, windows.goal, windows.voltage

    def replay(chosen: Array) -> None:
        shafts = shafts_at(servos, np.zeros(servos.shape))
        _replay(chosen, servos, shafts, *channels, load, inertia, errors)

    with ThreadPoolExecutor() as pool:
        list(pool.map(replay, np.array_split(np.arange(load.shape[2]), os.cpu_count() or 1)))
    return errors


@compiled
def _replay(
    chosen: Array,
    servos: Record,
    shafts: Record,
    position: Array,
    velocity: Array,
    goal: Array,
    voltage: Array,
    load: Array,
    inertia: Array,
    errors: Array,
) -> None:
    sets, joints = servos.shape
    for window in chosen:
        for row in range(len(errors) * POSE_STRIDE):
            pose = row // POSE_STRIDE
            # Innermost, so that the processor overlaps the sets' independent steps.
            for i in range(joints):
                for k in range(sets):
                    shaft = shafts[k, i]
                    if not row:
                        shaft.position, shaft.velocity = (
                            position[0, window, i],
                            velocity[0, window, i],
                        )
                    shaft.voltage, torque = voltage[row, window, i], load[pose, k, window, i]
                    step_shaft(servos[k, i], shaft, goal[row, window, i], torque, inertia[i], STEP)
                    errors[pose, k, window, i] = shaft.position - position[row + 1, window, i]
