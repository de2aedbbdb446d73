"""Fitting a profile to demonstrations, in which nobody marked where the arm touched things.

`identify` takes what it is given for free motion, and would put a payload into the hand's mass. So
it gets only frames that are free by the jaw, by the pose and by the force estimate alike.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from neural_actuator_ros.arm.frame import Mask
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.physics.rigid_body import tool_height
from neural_actuator_ros.sensing.estimator import estimate_episodes

_SQUEEZE = 0.04  # rad by which the jaw stays open past its goal
_SQUEEZE_TIME = 0.1  # s either way; a closing jaw lags for less
_TABLE = 0.02  # m of tool height under which the fingers may be on the table
_STOP = 0.1  # rad from a joint's limit, where a folded arm rests on itself
_MARGIN = 0.3  # s kept clear of anything suspect
# A force up to this size may be the profile's own error: another arm's, then the first fit's [N].
_TOLERATED = (1.5, 0.7)
_MOVING = 0.05  # rad/s
_LEAST_MOTION, _MOST_SECONDS = 30.0, 180.0  # s
_POOR = math.radians(1.0)


@dataclass(frozen=True)
class OwnProfile:
    """The profile to use, and a sentence on where it comes from."""

    profile: Profile
    fitted: bool
    account: str


def fit_own_profile(episodes: Sequence[Trajectory]) -> OwnProfile:
    """Return a profile fitted on the episodes' free motion, or else the default."""
    arm = episodes[0].arm
    profile = default = load_profile(arm)
    suspect = [_may_touch(episode) for episode in episodes]
    for tolerated in _TOLERATED:
        estimates = estimate_episodes(episodes, profile, "physics")
        stretches = []
        for episode, touching, estimate in zip(episodes, suspect, estimates, strict=True):
            unsafe = touching | ~(np.linalg.norm(estimate.force, axis=1) < tolerated)
            stretches += episode.stretches(~maximum_filter1d(unsafe, _width(episode, _MARGIN)))
        stretches.sort(key=lambda stretch: -_motion(stretch) / len(stretch))
        if (motion := sum(map(_motion, stretches))) < _LEAST_MOTION:
            found = f"only {motion:.0f} s of motion are safely free, of {_LEAST_MOTION:.0f} needed"
            return OwnProfile(default, False, found)
        before = np.cumsum([0.0, *(np.ptp(stretch.time) for stretch in stretches)])
        result = identify(stretches[: np.searchsorted(before, _MOST_SECONDS)], profile)
        profile = result.profile
    error = result.error[arm.arm_joints].max()
    account = f"fitted on {result.seconds:.0f} s of free motion, to {math.degrees(error):.2f}°"
    if error > _POOR:
        return OwnProfile(default, False, f"its own was {account}, which is poor")
    # Nobody knows that the motors were healthy, so this is no baseline for their condition.
    profile = replace(profile, source=f"From the dataset: {account}", baseline={})
    return OwnProfile(profile, True, account)


def _may_touch(episode: Trajectory) -> Mask:
    arm, position = episode.arm, np.nan_to_num(episode.position)
    suspect = tool_height(replace(episode, position=position)) < _TABLE
    # The wrist's roll has no stop, and no common zero.
    stopped = (position < arm.lower + _STOP) | (position > arm.upper - _STOP)
    suspect |= stopped[:, : arm.arm_joints.stop - 1].any(axis=1)
    if arm.gripper is not None and episode.goal is not None:
        lagging = (position - episode.goal)[:, arm.gripper] > _SQUEEZE
        suspect |= minimum_filter1d(lagging, _width(episode, _SQUEEZE_TIME))
    return suspect


def _motion(stretch: Trajectory) -> float:
    """Return for how long [s] any joint moves."""
    steps = np.diff(stretch.time)
    travel = np.abs(np.diff(stretch.position[:, stretch.arm.arm_joints], axis=0)).max(axis=1)
    return float(steps[travel > _MOVING * steps].sum())


def _width(episode: Trajectory, either_side: float) -> int:
    return 2 * round(either_side / max(1e-3, episode.period)) + 1
