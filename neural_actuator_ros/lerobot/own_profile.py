"""Fitting a profile to demonstrations, in which nobody marked where the arm touched things."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.identification.identify import TooLittleMotion, identify


@dataclass(frozen=True)
class OwnProfile:
    """The profile to use, a sentence on where it comes from, and any doubts about it."""

    profile: Profile
    fitted: bool
    account: str
    doubts: Sequence[str] = ()


def fit_own_profile(episodes: Sequence[Trajectory]) -> OwnProfile:
    """Return a profile fitted on the episodes, or the default if the arm hardly moves in them."""
    arm = episodes[0].arm
    try:
        result = identify(episodes)
    except TooLittleMotion:
        return OwnProfile(load_profile(arm), False, "the arm hardly moves")
    error = math.degrees(result.error[arm.arm_joints].max())
    account = f"fitted on {result.seconds:.0f} s of motion, to {error:.2f}°"
    # Nobody knows that the motors were healthy, so this is no baseline for their condition.
    profile = replace(result.profile, source=f"From the dataset: {account}", baseline={})
    return OwnProfile(profile, True, account, result.doubts)
