"""Inverse kinematics: the joint angles that put the tool at a place."""

import numpy as np
from scipy.optimize import least_squares

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.physics.rigid_body import LinkState, RigidBody

_TOLERANCE = 0.001  # m
_STIFFNESS = 0.002  # m of error worth a radian of travel, so that spare joints stay put


def reach(
    arm: ArmType, body: RigidBody, place: Array, start: Array, limits: tuple[Array, Array]
) -> Array:
    """Return angles near `start` that put the tool at `place` [m, base frame]; the gripper's NaN.

    The tool's orientation is left free. Raises `MotionRefused` for a place out of reach.
    """
    joints, pose = arm.arm_joints, start.copy()
    lower, upper = (limit[joints] for limit in limits)

    def state(angles: Array) -> LinkState:
        pose[joints] = angles
        return body.at(pose)

    def errors(angles: Array) -> Array:
        travel = angles - start[joints]
        return np.concatenate([state(angles).tool_position - place, _STIFFNESS * travel])

    def jacobian(angles: Array) -> Array:
        return np.vstack([state(angles).jacobian[:, joints], _STIFFNESS * np.eye(len(angles))])

    misses = []
    # A folded or stretched arm can sit in a local minimum, which the home pose avoids.
    for guess in (start, arm.home):
        fit = least_squares(errors, np.clip(guess[joints], lower, upper), jacobian, (lower, upper))
        misses.append(float(np.linalg.norm(fit.fun[:3])))
        if misses[-1] < _TOLERANCE:
            target = np.full(len(start), np.nan)
            target[joints] = fit.x
            return target
    raise MotionRefused(
        f"{place.tolist()} is out of reach: within the joints' limits the tool stays "
        f"{min(misses):.3f} m from it. Give a nearer place, in metres in the base frame."
    )
