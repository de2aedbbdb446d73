"""Fitting the servos' position loop to the duty that they report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import nnls

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo import ServoParameters
from neural_actuator_ros.arm.trajectory import Trajectory

_MIN_ROWS = 200
_USUAL_LAG, _LONGEST_LAG = 0.035, 0.1  # s
_LEAST_RAMP = 0.008  # s for each rad/s
_STEP_SPEED = 3.0  # rad/s, from which a goal has jumped
_LEAST_SPREAD = 0.02  # of the duty, under which a joint shows nothing of its loop
_INTEGRAL_SHARE = 0.15  # NAD's arms show under 0.1, and ROBOTIS's gains about 0.3 in simulation
_OTHER_GAIN = 0.2  # a gain this far from the expected one means another P register


def fit_position_loop(recordings: Sequence[Trajectory], servos: ServoParameters) -> ServoParameters:
    """Return `servos` with the loop of each joint that the recordings exercise."""
    with_duty = [r for r in recordings if r.duty is not None]
    if not with_duty:
        return servos
    arm = recordings[0].arm
    step, parts = arm.servo.position_step, []
    for recording in with_duty:
        assert recording.goal is not None and recording.duty is not None
        position, goal, time = recording.position, recording.goal, recording.time
        speed = np.diff(position, axis=0) / np.diff(time)[:, None]
        earlier = np.array([np.interp(time - _USUAL_LAG, time, column) for column in goal.T]).T
        goal_speed = (goal - earlier)[:-1] / _USUAL_LAG
        error = goal[:-1] - (position[:-1] + position[1:]) / 2
        parts.append((error, speed, goal_speed, recording.duty[1:]))
    error, speed, goal_speed, duty = map(np.concatenate, zip(*parts, strict=True))

    fitted, lags = np.array([servos.position_gain, servos.startup_duty, servos.velocity_gain]), []
    for joint in range(len(servos.p_gain)):
        e, v, u = error[:, joint], speed[:, joint], goal_speed[:, joint]
        # A squeezing jaw saturates, and its overload protection cuts the duty.
        rows = (np.abs(duty[:, joint]) < 0.9 * servos.max_duty[joint]) & (np.abs(u) < _STEP_SPEED)
        rows &= np.abs(e) < (0.04 if joint == arm.gripper else 0.25)
        rows &= np.abs(e) > arm.servo.dead_zone + 0.9 * step
        if np.count_nonzero(np.abs(e[rows]) > 4 * step) >= _MIN_ROWS:
            # The inner goal trails by the delay, and by the distance in which its ramp can brake.
            terms = np.array([e, np.sign(e), -v, -u, -u * np.abs(u) / 2])
            # At rest the law is exact; in motion, error and speed are hard to tell apart.
            trust = np.where((v == 0) & (u == 0), 5.0, 1.0)[rows]
            solution = _robust_fit(terms.T[rows], duty[rows, joint], trust)
            fitted[:, joint] = solution[:3]
            if joint != arm.gripper and solution[0]:
                lags.append(solution[3:] / solution[0])
    if lags:
        delay, ramp = np.clip(np.median(lags, axis=0), 0.0, _LONGEST_LAG)
        ones = np.ones_like(servos.delay)
        servos = replace(servos, delay=delay * ones, ramp=ramp * (ramp > _LEAST_RAMP) * ones)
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


def has_i_gain(recording: Trajectory) -> bool:
    """Tell whether the duty or current of two joints or more follows their summed error."""
    if not (stretches := recording.stretches()):
        return False
    shares = np.average([*map(_integral_share, stretches)], 0, [*map(len, stretches)])
    return bool((shares > _INTEGRAL_SHARE).sum() >= 2)


def _integral_share(recording: Trajectory) -> Array:
    """Return the share of each joint's changes of duty that only an I gain explains."""
    arm, time, duty = recording.arm, recording.time, recording.duty
    assert recording.goal is not None
    speed, goal_speed = (np.gradient(q, time, axis=0) for q in (recording.position, recording.goal))
    if duty is None and recording.current is not None and arm.servo.signed_current:
        duty = recording.current / arm.servo.stall_current + speed / arm.servo.free_speed
    shares = np.zeros(arm.arm_joints.stop)
    if duty is None:
        return shares
    error = recording.goal - recording.position
    integral = cumulative_trapezoid(error, time, axis=0, initial=0)
    terms = np.array([integral, error, np.sign(error), speed, goal_speed, np.ones_like(error)])
    for joint in range(len(shares)):
        rows = abs(duty[:, joint]) < arm.servo.overload_duty * 0.9
        if rows.sum() >= _MIN_ROWS and (spread := duty[rows, joint].std()) > _LEAST_SPREAD:
            gain = np.linalg.lstsq(terms[:, rows, joint].T, duty[rows, joint], rcond=None)[0][0]
            shares[joint] = gain * integral[rows, joint].std() / spread
    return shares


def _robust_fit(terms: Array, target: Array, trust: Array) -> np.ndarray:
    weight = trust
    for _ in range(5):
        solution = nnls(terms * weight[:, None], target * weight)[0]
        weight = trust / np.hypot(1, (terms @ solution - target) / 0.01)
    return solution
