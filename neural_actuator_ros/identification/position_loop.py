"""Fitting the servos' position loop to the duty that they report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo import ServoParameters
from neural_actuator_ros.arm.trajectory import Trajectory

_MIN_ROWS = 200
_OTHER_GAIN = 0.2  # a gain this far from the expected one means another P register


def fit_position_loop(recordings: Sequence[Trajectory], servos: ServoParameters) -> ServoParameters:
    """Return `servos` with the loop of each joint that the recordings exercise."""
    with_duty = [r for r in recordings if r.duty is not None]
    if not with_duty:
        return servos
    step = recordings[0].arm.servo.position_step
    errors, speeds, duties = [], [], []
    for recording in with_duty:
        assert recording.goal is not None and recording.duty is not None
        position = recording.position
        errors.append(recording.goal[:-1] - (position[:-1] + position[1:]) / 2)
        speeds.append(np.diff(position, axis=0) / np.diff(recording.time)[:, None])
        duties.append(recording.duty[1:])
    error, speed, duty = map(np.concatenate, (errors, speeds, duties))

    fitted = np.array([servos.position_gain, servos.startup_duty, servos.velocity_gain])
    for joint in range(len(servos.p_gain)):
        terms = np.array([error[:, joint], np.sign(error[:, joint]), -speed[:, joint]])
        # A squeezing jaw saturates, and its overload protection cuts the duty.
        rows = (np.abs(duty[:, joint]) < 0.9 * servos.max_duty[joint]) & (
            np.abs(error[:, joint]) < 0.25
        )
        rows &= np.abs(error[:, joint]) > recordings[0].arm.servo.dead_zone + 0.9 * step
        if joint == recordings[0].arm.gripper:
            rows &= np.abs(error[:, joint]) < 0.04
        if np.count_nonzero(np.abs(error[rows, joint]) > 4 * step) >= _MIN_ROWS:
            # At rest the law is exact; in motion, error and speed are hard to tell apart.
            resting = (speed[:, joint] == 0) & (np.gradient(error[:, joint]) == 0)
            trust = np.where(resting, 5.0, 1.0)[rows]
            fitted[:, joint] = _robust_fit(terms.T[rows], duty[rows, joint], trust)
    gain, startup, damping = fitted
    usable = gain > 0.1 * servos.position_gain
    ratio = gain / servos.position_gain
    # NAD files do not state the register. Without this, a live arm's would scale the gain twice.
    inferred = usable & (np.abs(ratio - 1) > _OTHER_GAIN) & (recordings[0].p_gain is None)
    return replace(
        servos,
        p_gain=np.where(inferred, np.round(servos.p_gain * ratio), servos.p_gain),
        position_gain=np.where(usable, gain, servos.position_gain),
        startup_duty=np.where(usable, np.clip(startup, 0.0, 0.1), servos.startup_duty),
        velocity_gain=np.where(usable, np.clip(damping, 0.0, 1.0), servos.velocity_gain),
    )


def _robust_fit(terms: Array, target: Array, trust: Array) -> np.ndarray:
    weight = trust
    for _ in range(5):
        solution = np.linalg.lstsq(terms * weight[:, None], target * weight, rcond=None)[0]
        weight = trust / np.hypot(1, (terms @ solution - target) / 0.01)
    return solution
