"""How well a profile explains its recordings, and which motions they lack."""

from dataclasses import replace

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.identification.windows import STEP, Windows
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimator import Estimator

_SETTLE_ROWS = 8
_MIN_MOVING_ROWS = 300
_LEAST_NOISE = 0.03  # N·m, for what the fitted motions did not show
_SLOW, _FAST = 0.03, 0.6  # rad/s
_ENOUGH = 2.0  # s of each kind of motion
_MIN_RANGE = 0.8  # rad
_MIN_LOAD_RANGE = 0.4  # of the greatest gravity torque seen


def with_torque_noise(arm: ArmType, profile: Profile, windows: Windows) -> Profile:
    """Return the profile with the torque error that it leaves in each joint, free and moving."""
    if arm.servo.senses_torque:
        return profile
    free = np.flatnonzero(~windows.force.any(axis=(0, 2)))
    if not len(free):
        return profile
    estimator, errors = Estimator(arm, profile, "physics"), []
    time, goals = (
        np.arange(0.0, len(windows.goal), 2) * STEP,
        windows.goal[::2] + windows.goal[1::2],
    )
    for window in free:
        estimator.reset()
        position, voltage = windows.position[::2, window], windows.voltage[::2, window]
        clip = Trajectory(arm, time, position, goals[:, window] / 2, voltage=voltage)
        joints = estimator.trace(clip)[_SETTLE_ROWS:]
        moving = np.abs(joints["least_slip"] + joints["most_slip"]) > 1.9
        errors.append(np.where(moving, np.abs(joints["least"] + joints["most"]) / 2, np.nan))
    noise = profile.servos.torque_noise.copy()
    for joint, error in enumerate(np.vstack(errors).T[arm.arm_joints]):
        if np.isfinite(error).sum() >= _MIN_MOVING_ROWS:
            # The 80th percentile of a normal's size is 1.28 deviations.
            noise[joint] = np.hypot(np.nanpercentile(error, 80) / 1.28, _LEAST_NOISE)
    return replace(profile, servos=replace(profile.servos, torque_noise=noise))


def missing_motions(arm: ArmType, profile: Profile, windows: Windows) -> list[str]:
    """Return what to record for a better fit, one sentence a joint."""
    poses = windows.position[::40].reshape(-1, len(arm.joints))
    gravity = RigidBody(arm, profile).at(poses).torque
    advice = []
    for index, name in enumerate(arm.joint_names[arm.arm_joints]):
        wanted = _missing_speeds(windows.velocity[..., index])
        if np.ptp(poses[:, index]) < _MIN_RANGE:
            wanted.append("through more of its range")
        heaviest = np.abs(gravity[:, index]).max()
        carries_weight = heaviest > 0.3 * np.abs(gravity).max()
        if carries_weight and np.ptp(gravity[:, index]) < _MIN_LOAD_RANGE * heaviest:
            wanted.append("with the arm both stretched and folded")
        if wanted:
            advice.append(f"Move {name} {', '.join(wanted)}.")
    return advice


def _missing_speeds(velocity: Array) -> list[str]:
    speed = np.abs(velocity)
    kinds = {
        "in both directions": min(np.sum(velocity > _SLOW), np.sum(velocity < -_SLOW)),
        "slowly": np.sum((speed > _SLOW) & (speed < _FAST / 2)),
        "quickly": np.sum(speed > _FAST),
    }
    return [kind for kind, rows in kinds.items() if rows * STEP < _ENOUGH]
