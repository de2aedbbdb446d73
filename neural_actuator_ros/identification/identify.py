"""From recordings to a profile."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.identification.fit import fit_dynamics
from neural_actuator_ros.identification.position_loop import fit_position_loop, has_i_gain
from neural_actuator_ros.identification.quality import (
    dead_joints,
    doubts,
    missing_motions,
    with_torque_noise,
)
from neural_actuator_ros.identification.windows import cut_windows
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.sensing.estimator import Estimator, estimator_for
from neural_actuator_ros.sensing.frame_check import MAX_ANGLE
from neural_actuator_ros.sensing.health.baseline import measure_baseline

_MIN_TRAVEL = 0.1  # rad
_CHECKED_ROWS = 2000
_PAST_CLAMP, _CLAMPED_ROWS = 0.04, 30  # rad, and rows
_SHORT_RANGE = 0.25  # rad by which a calibrated range can be shorter than the URDF's


class TooLittleMotion(InputError):
    """There is nothing to fit."""


@dataclass(frozen=True)
class Identification:
    """A profile, and how far to trust it.

    Attributes:
        seconds: How much of the recordings was fitted.
        error: Each joint's mean error [rad] when two seconds at a time are replayed.
        error_before: The same with the starting profile.
        missing: Motions that would improve the fit, in sentences.
        doubts: Reasons not to call the fit good, in sentences.
        scaled_by_labels: Whether a known force fixed the scale; otherwise the links' weight did.
    """

    profile: Profile
    seconds: float
    error: Array
    error_before: Array
    missing: list[str]
    doubts: list[str]
    scaled_by_labels: bool


def identify(
    recordings: Sequence[Trajectory], start: Profile | None = None, *, near_start: bool = False
) -> Identification:
    """Fit a profile, starting from the arm type's default. Unlabelled rows count as free motion.

    With `near_start`, a force that the starting profile shows is a load, and no trait of the arm.
    """
    arm = recordings[0].arm
    for recording in recordings:
        if recording.arm.name != arm.name:
            raise InputError(
                f"{recording.source} is of the {recording.arm.name} and {recordings[0].source} of "
                f"the {arm.name}. Give recordings of one arm."
            )
        if recording.goal is None:
            raise InputError(f"{recording.source} has no goals. Record the commands too.")
        if has_i_gain(recording):
            raise InputError(
                f"{recording.source} cannot be fitted: its servos have an I gain, as under "
                "ROBOTIS's driver, so their goals do not show their torque. End that driver, "
                "set the I gain to 0 (a Dynamixel does so when its power is switched off and on), "
                "and run `neural-actuator identify --port PORT`."
            )
    for recording, problem in zip(recordings, contradictions(recordings), strict=True):
        if problem:
            raise InputError(f"{recording.source} cannot be fitted. {problem}")
    sourced = [(index, part) for index, each in enumerate(recordings) for part in each.stretches()]
    stretches = [stretch for _, stretch in sourced]
    travel = [np.ptp(stretch.position[:, arm.arm_joints], axis=0).max() for stretch in stretches]
    if max(travel, default=0.0) < _MIN_TRAVEL:
        raise TooLittleMotion(
            "The recordings hold no two unbroken seconds in which the arm moves under power. "
            "Record `neural-actuator sweep`, and give that."
        )
    start = _at_recorded_settings(load_profile(arm, start), stretches)
    servos, ones = fit_position_loop(stretches, start.servos), np.ones(len(arm.joints))
    if not start.identified and not arm.servo.senses_torque:
        # Free motion shows these poorly, so they start from the benches' figures.
        servos = replace(servos, play=arm.servo.play * ones, compliance=arm.servo.compliance * ones)
    start = replace(
        start,
        servos=servos,
        baseline={},
        left_out=dead_joints(stretches),
    )
    windows = cut_windows(
        sourced, _touched(stretches, replace(start, identified=near_start)), start
    )
    has_duty = any(stretch.duty is not None for stretch in stretches)
    fit = fit_dynamics(arm, start, windows, lag_known=has_duty)
    names = ", ".join(dict.fromkeys(Path(recording.source).name for recording in recordings))
    source = f"Fitted on {windows.seconds:.0f} s of {len(recordings)} recording(s): {names}"
    seen = tuple(dict.fromkeys([*start.trained_on, *map(fingerprint, recordings)]))
    profile = with_torque_noise(arm, fit.profile, windows)
    baseline = measure_baseline(arm, profile, stretches)
    profile = replace(profile, identified=True, source=source, trained_on=seen, baseline=baseline)
    missing = missing_motions(arm, profile, windows)
    labelled = bool(windows.force.any())
    reasons = doubts(arm, replace(fit, profile=profile), load_profile(arm), has_duty)
    return Identification(
        profile, windows.seconds, fit.error, fit.error_before, missing, reasons, labelled
    )


def holding(recording: Trajectory, mass: float) -> Trajectory:
    """Label a recording in which the gripper held `mass` [kg] in the air throughout."""
    if not 0 < mass <= 5:
        raise InputError(f"A weight of {mass} is not between 0 and 5. Give it in kilograms.")
    return replace(recording, force=np.tile([0.0, 0.0, -GRAVITY * mass], (len(recording), 1)))


def contradictions(recordings: Sequence[Trajectory]) -> list[str]:
    """Return why the estimator finds each recording to contradict itself, or ""."""
    estimator, found = estimator_for(recordings[0], model="physics"), []
    for recording in recordings:
        powered = recording.torque_enabled
        part = recording if powered is None else recording[np.flatnonzero(powered.all(axis=1))]
        estimator.restart()
        problems = Counter(estimator.run(part[:_CHECKED_ROWS]).problem)
        usable = problems.pop("", 0) >= problems.total()
        found.append("" if usable else problems.most_common(1)[0][0])
    return found


def _touched(stretches: Sequence[Trajectory], start: Profile) -> list[Mask]:
    """Return where a force shows, to an estimator that may still be learning the arm."""
    estimator, found = Estimator(stretches[0].arm, start), []
    for stretch in stretches:
        estimator.reset()
        found.append(estimator.run(stretch).in_contact)
    return found


def _at_recorded_settings(start: Profile, stretches: Sequence[Trajectory]) -> Profile:
    """Restate the profile for the recorded gains and supply, which frames may later lack."""
    servos = start.servos
    gains = [stretch.p_gain for stretch in stretches if stretch.p_gain is not None]
    if any(not np.array_equal(gain, gains[0], equal_nan=True) for gain in gains):
        raise InputError("The recordings have different P gains. Give those of one setting.")
    if gains:
        servos = servos.at_p_gain(gains[0])
    voltages = [stretch.voltage for stretch in stretches if stretch.voltage is not None]
    if voltages:
        supply = np.median(np.vstack(voltages), axis=0)
        torque = servos.stall_torque * supply / servos.supply_voltage
        servos = replace(servos, supply_voltage=supply, stall_torque=torque)
    temperatures = [stretch.temperature for stretch in stretches if stretch.temperature is not None]
    if temperatures:
        usual = np.median(np.vstack(temperatures), axis=0)
        usual = np.where(np.isnan(usual), servos.temperature, usual)
        servos = replace(servos, temperature=np.clip(usual, 0.0, 100.0))
    return replace(start, servos=replace(servos, **_goal_range(stretches)))


def _goal_range(stretches: Sequence[Trajectory]) -> dict[str, Array]:
    """Return the clamps: where a joint stops short of goals that go further, again and again."""
    position = np.vstack([stretch.position for stretch in stretches])
    goal = np.vstack([stretch.goal for stretch in stretches if stretch.goal is not None])
    ends = {}
    for name, sign in (("least_goal", -1), ("most_goal", 1)):
        furthest = (sign * position).max(axis=0)
        beyond = (sign * goal > furthest + _PAST_CLAMP) & (
            sign * position > furthest - _PAST_CLAMP / 2
        )
        limit = sign * (stretches[0].arm.upper if sign > 0 else stretches[0].arm.lower)
        clamped = (beyond.sum(axis=0) > _CLAMPED_ROWS) & (furthest > limit - _SHORT_RANGE)
        clamped[stretches[0].arm.arm_joints.stop :] = False  # A jaw stops at what it holds.
        ends[name] = sign * np.where(clamped, furthest, MAX_ANGLE)
    return ends
