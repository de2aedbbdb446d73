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
                    servo, shaft = servos[k, i], shafts[k, i]
                    late = servo.delay / STEP
                    newer, share = row - int(late), late % 1
                    arrived = goal[max(newer, 0), window, i] * (1 - share)
                    arrived += goal[max(newer - 1, 0), window, i] * share
                    if not row:
                        shaft.position, shaft.load = position[0, window, i], np.nan
                        shaft.firmware.speed = shaft.velocity = velocity[0, window, i]
                        shaft.firmware.goal, shaft.firmware.strain = arrived, 0.0
                    shaft.voltage = voltage[row, window, i]
                    step_shaft(servo, shaft, arrived, load[pose, k, window, i], inertia[i], STEP)
                    errors[pose, k, window, i] = shaft.position - position[row + 1, window, i]
