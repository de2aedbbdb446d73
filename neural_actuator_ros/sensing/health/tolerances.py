"""How far a sound joint may be from its profile, and from its baseline."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.sensing.health.shared_friction import MOST_SHARED

_STALL_SHARE = 0.015
_GRAVITY_SHARE = 0.05  # of the torque that the joint bears at home
_SCATTERS = 2.5  # of the baseline's, if that is more
_JAW = 2.5  # times that: a jaw is fast, and judged in one direction only


@dataclass(frozen=True)
class Tolerances:
    """One value a joint, in N·m.

    Attributes:
        torque: The unexplained torque that counts as a fault.
        wear: The friction that the profile has taken in since the baseline, beyond what all
            joints share.
        has_baseline: Whether the joint was measured while it was sound.
    """

    torque: Array
    wear: Array
    has_baseline: Mask


def tolerances(arm: ArmType, profile: Profile) -> Tolerances:
    joints, none = arm.arm_joints, np.zeros(len(arm.joints))
    scatter, wear = (profile.baseline.get(name, none) for name in ("scatter", "wear"))
    least = _STALL_SHARE * profile.servos.stall_torque
    weight = np.abs(RigidBody(arm, profile).at(arm.home).torque)
    torque = np.maximum(least + _GRAVITY_SHARE * weight, _SCATTERS * scatter)
    torque[joints.stop :] *= _JAW
    shared = np.clip(np.median(wear[joints]), 0.0, MOST_SHARED * torque)
    measured = profile.baseline.get("measured", none + bool(profile.baseline)) > 0
    return Tolerances(torque, wear - shared, measured & profile.identified)
