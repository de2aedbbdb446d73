"""How well a profile explains its recordings, and which motions they lack."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.identification.fit import Fit
from neural_actuator_ros.identification.windows import STEP, Windows
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.estimator import Estimator

_NORMAL = 1.48  # standard deviations in a median error
_CALM = 1.5  # rad/s²
_POOR = math.radians(1.0)
_NOISY = 3.0  # times the default profile's torque noise
_TOO_STIFF = 1.5  # times the default arm
_MIXED = 0.2  # of the misfit
_LEAST_ASKED, _FOLLOWING = 0.15, 0.15  # rad in a stretch, and the share of it that must be followed
_SETTLE_ROWS = 15
_MIN_MOVING_ROWS = 200
_LEAST_NOISE = 0.03  # N·m, for what the fitted motions did not show
_SLOW, _FAST = 0.03, 0.6  # rad/s
_ENOUGH = 2.0  # s of each kind of motion
_MIN_RANGE = 0.8  # rad
_MIN_LOAD_RANGE = 0.4  # of the greatest gravity torque seen


def with_torque_noise(arm: ArmType, profile: Profile, windows: Windows) -> Profile:
    """Return the profile with the torque error that it leaves in each joint, free and moving.

    That of calm motion counts: the estimator adds to it with speed, and touches must not raise it.
    """
    free = np.flatnonzero(~windows.force.any(axis=(0, 2)))
    if arm.servo.senses_torque or not len(free):
        return profile
    estimator, errors, trusts = Estimator(arm, replace(profile, identified=True), "physics"), [], []
    time, goals = (
        np.arange(0.0, len(windows.goal), 2) * STEP,
        windows.goal[::2] + windows.goal[1::2],
    )
    for window in free:
        estimator.restart()
        position, voltage = windows.position[::2, window], windows.voltage[::2, window]
        clip = Trajectory(arm, time, position, goals[:, window] / 2, voltage=voltage)
        joints = estimator.trace(clip)[_SETTLE_ROWS:].view(np.ndarray)
        moving = np.abs(joints["least_slip"] + joints["most_slip"]) > 1.9
        calm = moving & (np.abs(joints["velocity"]) < _FAST) & (joints["shake"] < _CALM)
        errors.append(np.abs(joints["external"]))
        trusts.append(calm * windows.trust[2 * _SETTLE_ROWS :: 2, window])
    noise, error, trust = profile.servos.torque_noise.copy(), np.vstack(errors), np.vstack(trusts)
    for joint in range(arm.arm_joints.stop):
        if (rows := trust[:, joint] > 0).sum() >= _MIN_MOVING_ROWS:
            order = np.argsort(error[rows, joint])
            weight = np.cumsum(trust[rows, joint][order])
            median = error[rows, joint][order[weight.searchsorted(weight[-1] / 2)]]
            noise[joint] = np.hypot(_NORMAL * median, _LEAST_NOISE)
    return replace(profile, servos=replace(profile.servos, torque_noise=noise))


def doubts(arm: ArmType, fit: Fit, usual: Profile, has_duty: bool) -> list[str]:
    """Return the reasons not to call a fit good, in sentences. `usual` is the default profile."""
    servos, joints, found = fit.profile.servos, arm.arm_joints, []
    for name in fit.profile.left_out:
        found.append(f"{name} does not follow its goals, so it is left out. Check its servo.")
    if (
        fit.error[joints].max() > _POOR
        or servos.torque_noise[joints].max() > _NOISY * usual.servos.torque_noise.max()
    ):
        found.append(
            "The servo laws explain this motion poorly. Check that the arm moved freely, and that "
            "its calibration is right."
        )
    stiffness = [
        np.median((s.stall_torque * s.position_gain)[joints]) for s in (servos, usual.servos)
    ]
    if not has_duty and stiffness[0] > _TOO_STIFF * stiffness[1] * np.median(
        servos.p_gain / usual.servos.p_gain
    ):
        found.append(
            f"The servos are stiffer than a P gain of {np.median(servos.p_gain):g} can make them. "
            "The profile suits this recording, but not telemetry with a load. Record with `sweep`."
        )
    if fit.disagreement > _MIXED:
        found.append(
            "The recordings differ from each other, as they do with two arms, supplies or gains, "
            "or with a load that is in only some. Give those of one arm, or use a profile from "
            "`neural-actuator identify --port PORT`."
        )
    return found


def dead_joints(stretches: Sequence[Trajectory]) -> tuple[str, ...]:
    """Return the arm joints that stay put while their goals are elsewhere."""
    arm, both = stretches[0].arm, [np.r_[s.goal, s.position] for s in stretches]
    asked = np.sum([np.ptp(angles, axis=0) for angles in both], axis=0)
    moved = np.sum([np.ptp(stretch.position, axis=0) for stretch in stretches], axis=0)
    dead = (asked > _LEAST_ASKED * len(stretches)) & (moved < _FOLLOWING * asked)
    return tuple(np.array(arm.joint_names)[arm.arm_joints][dead[arm.arm_joints]].tolist())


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
