"""What has changed since an arm's last profile, so that a new fit does not erase a fault.

The new profile describes the arm as it is, which keeps the force right. Its baseline remembers how
much of each joint's friction has come since the arm was first identified.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile, rescaled
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.health.baseline import measure_baseline
from neural_actuator_ros.sensing.health.condition import AMONG_OTHERS, FAULTY, soundness
from neural_actuator_ros.sensing.health.tolerances import tolerances


@dataclass(frozen=True)
class Change:
    """One joint's added friction [N·m].

    Attributes:
        recent: Since the earlier profile; NaN if the recordings do not show it.
        total: Since the joint's baseline; NaN if the new profile starts its baseline.
        worn: Whether that makes a fault.
    """

    joint: str
    recent: float
    total: float
    worn: bool


def keep_baseline(
    earlier: Profile, new: Profile, recordings: Sequence[Trajectory], replaced: Collection[str]
) -> tuple[Profile, list[Change]]:
    """Return the `new` profile with the baselines of the joints that were not `replaced`."""
    arm = recordings[0].arm
    kept = tolerances(arm, earlier).has_baseline & ~np.isin(arm.joint_names, list(replaced))
    if not (kept.any() and new.baseline):
        return new, []
    # Only the links' weight is the same in both, so that settles the ratio of their scales.
    scale, none = new.mass_scale / earlier.mass_scale, np.zeros(len(arm.joints))
    before = defaultdict(lambda: none, earlier.baseline)
    stretches = [stretch for recording in recordings for stretch in recording.stretches()]
    now = measure_baseline(arm, _with_hand_of(new, earlier), stretches)
    recent = np.where(now["measured"], scale * (now["friction"] - before["friction"]), np.nan)
    wear = np.where(kept, scale * before["wear"] + np.nan_to_num(recent), 0.0)
    baseline = {
        **new.baseline,
        "measured": np.maximum(new.baseline["measured"], kept),
        "wear": wear,
        "scatter": _or_else(kept * scale * before["scatter"], new.baseline["scatter"]),
        "play": _or_else(kept * before["play"], new.baseline["play"]),
    }
    profile = replace(new, baseline=baseline)
    allowed = tolerances(arm, profile)
    worn = kept & (soundness(allowed.wear / (AMONG_OTHERS * allowed.torque)) < FAULTY)
    columns = (np.where(kept, recent, np.nan), np.where(kept, wear, np.nan), worn)
    rows = zip(arm.joint_names, *(column.tolist() for column in columns), strict=True)
    return profile, [Change(*row) for row in rows]


def _or_else(known: Array, other: Array) -> Array:
    return np.where(known > 0, known, other)


def _with_hand_of(new: Profile, earlier: Profile) -> Profile:
    """A camera that was added since would raise the friction in the gears that carry it."""
    hand = rescaled(new, earlier.mass_scale / new.mass_scale)
    return replace(earlier, tool_mass=hand.tool_mass, tool_moment=hand.tool_moment)
