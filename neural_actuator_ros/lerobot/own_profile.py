"""Fitting a profile to demonstrations, in which nobody marked where the arm touched things."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.identification.identify import TooLittleMotion, contradictions, identify

_LEAST_SECONDS = 20.0  # in less, a touch cannot be told from a property of the arm
_MUCH_LESS = 0.6


@dataclass(frozen=True)
class OwnProfile:
    """The profile to use, a sentence on where it comes from, and any doubts about it."""

    profile: Profile
    fitted: bool
    account: str
    doubts: Sequence[str] = ()


def fit_own_profile(episodes: Sequence[Trajectory]) -> OwnProfile:
    """Return a profile fitted on the episodes, or the default if they hold too little motion."""
    arm, problems = episodes[0].arm, contradictions(episodes)
    sound = [episode for episode, problem in zip(episodes, problems, strict=True) if not problem]
    try:
        result = identify(sound or episodes)
    except TooLittleMotion:
        result = None
    if result is None or result.seconds < _LEAST_SECONDS:
        reason = f"there are under {_LEAST_SECONDS:.0f} s of motion to fit"
        return OwnProfile(load_profile(arm), False, reason)
    if result.doubts:
        # A load held through a whole episode passes for part of the arm, and leaves it deaf.
        other = identify(sound or episodes, near_start=True)
        noise, other_noise = (fit.profile.servos.torque_noise.max() for fit in (result, other))
        if other_noise < _MUCH_LESS * noise and other.seconds >= _LEAST_SECONDS:
            result = other
    error = math.degrees(result.error[arm.arm_joints].max())
    account = f"fitted on {result.seconds:.0f} s of motion, to {error:.2f}°"
    # Nobody knows that the motors were healthy, so this is no baseline for their condition.
    profile = replace(result.profile, source=f"From the dataset: {account}", baseline={})
    return OwnProfile(profile, True, account, result.doubts)
