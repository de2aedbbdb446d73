"""What `identify` says has changed since the arm's last profile."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.history import replaced_since
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.store import profile_path
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.identification.wear import Change, keep_baseline

logger = logging.getLogger(__name__)


def named_joints(arm: ArmType, names: Sequence[str]) -> tuple[str, ...]:
    if unknown := [name for name in names if name not in (*arm.joint_names, "all")]:
        known = ", ".join(arm.joint_names)
        raise InputError(
            f"The {arm.name} has no joint '{unknown[0]}'. Name one of {known}, or all."
        )
    return arm.joint_names if "all" in names else tuple(names)


def earlier_profile(arm: ArmType, identity: str, files: Sequence[Path | None]) -> Profile | None:
    """Return the arm's stored profile, or else the first of `files` that may be this arm's."""
    for path in (profile_path(identity) if identity else None, *files):
        if path and path.is_file():
            try:
                profile = load_profile(arm, path)
            except InputError as error:  # Fitting again is the remedy for a damaged profile.
                logger.warning("No health baseline is taken from %s. %s", path, error)
                continue
            if profile.baseline and profile.identified and _may_be(profile.identity, identity):
                return profile
    return None


def carry_on(
    earlier: Profile | None, new: Profile, recordings: Sequence[Trajectory], replaced: Sequence[str]
) -> Profile:
    """Return the new profile with the earlier one's health baseline, and print what changed."""
    changes: list[Change] = []
    if earlier:
        replaced = [*replaced, *replaced_since(new.identity, earlier.fitted_at)]
        new, changes = keep_baseline(earlier, new, recordings, replaced)
        if earlier.scale_error < new.scale_error:
            print("Weigh your known mass again: its correction was for the earlier profile.")
    if changes:
        _report(changes)
    elif new.baseline:
        print("This fit is the arm's health baseline, with which its motors are compared from now.")
    return new


def _may_be(first: str, second: str) -> bool:
    return first == second or not (first and second)


def _report(changes: Sequence[Change]) -> None:
    print(f"\n{'added friction':<20}{'since the last fit':>20}{'since the baseline':>20}")
    for change in changes:
        recent = "not measured" if math.isnan(change.recent) else f"{change.recent:+.2f} N·m"
        total = f"{change.total:+.2f} N·m"
        if math.isnan(change.total):
            recent, total = "", "new baseline"
        print(f"{change.joint:<20}{recent:>20}{total:>20}{'  worn' * change.worn}")
    if worn := [change.joint for change in changes if change.worn]:
        print(
            f"Worn: {', '.join(worn)}. The new profile allows for that in the force, and the motor "
            "stays flagged.\nLook for a cable or a tight screw. If you have replaced the servo, "
            f"run `identify` again with `--replaced {' '.join(worn)}`."
        )
    else:
        print("No motor has worn since its baseline.")
