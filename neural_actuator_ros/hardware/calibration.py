"""Which ticks are which URDF angle: from the servos' registers, checked against LeRobot's file."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.identity import Stored, arm_identity
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration_files import (
    CalibrationFile,
    LegacyJoint,
    StoredRange,
    locate,
    read_calibration_file,
    usual_files,
)
from neural_actuator_ros.hardware.registers import (
    REVERSED,
    SEAM_MARGIN,
    STS3215,
    TICKS_PER_TURN,
    servo_model,
)
from neural_actuator_ros.hardware.zeros import NEVER_CALIBRATED, range_findings

TICK = math.tau / TICKS_PER_TURN
_MIDDLE, _LAST = TICKS_PER_TURN // 2, TICKS_PER_TURN - 1

Settings = Mapping[str, int]
"""One servo's registers by name."""


@dataclass(frozen=True)
class JointScale:
    """angle = direction · (ticks − zero) · 2π/4096, for ticks from `low` to `high`."""

    zero: float
    direction: int = 1
    low: int = 0
    high: int = _LAST

    def angle(self, ticks: float) -> float:
        return self.direction * (ticks - self.zero) * TICK

    def limits(self) -> tuple[float, float]:
        """Return the least and the greatest angle [rad] that a goal may have."""
        ends = max(self.low, SEAM_MARGIN), min(self.high, _LAST - SEAM_MARGIN)
        lower, upper = sorted(self.angle(ticks) for ticks in ends)
        return lower, upper


@dataclass(frozen=True)
class Calibration:
    """One scale a joint, where they came from, and what is doubtful about them by joint name."""

    scales: Sequence[JointScale]
    source: str
    findings: Mapping[str, list[Finding]] = field(default_factory=dict)
    identity: str = ""

    @property
    def without_zero(self) -> dict[str, str]:
        """For each joint whose zero is unknown, the cause and the remedy."""
        found = ((name, finding) for name, each in self.findings.items() for finding in each)
        return {name: finding.text for name, finding in found if finding.level is Level.ERROR}


def calibrate(
    arm: ArmType,
    servos: Sequence[Settings],
    calibration: str = "",
    offsets: Mapping[str, float] | None = None,
    leader: bool = False,
) -> Calibration:
    """Return the calibration of servos with these registers.

    `calibration` is a LeRobot file or ID; without one, a file that fits the servos is looked for.
    `offsets` [rad] are added to the joints' angles.
    """
    offsets = offsets or {}
    check_offsets(arm, offsets)
    if servo_model(arm) is STS3215:
        found = _feetech(arm, servos, _choose_file(arm, servos, calibration, leader), offsets)
    elif calibration:
        raise InputError(
            f"The {arm.name} takes no calibration file: its servos store their own zero. "
            "Leave the file out, and correct a joint with its offset."
        )
    else:
        scales = [_dynamixel(servo, index == arm.gripper) for index, servo in enumerate(servos)]
        found = Calibration(scales, "the servos' registers")
    shifted = [
        replace(scale, zero=scale.zero - scale.direction * offsets.get(name, 0.0) / TICK)
        for name, scale in zip(arm.joint_names, found.scales, strict=True)
    ]
    stored = [Stored(*(servo[key] for key in Stored._fields)) for servo in servos]
    source, identity = f"{found.source}, for {arm.urdf.name}", arm_identity(arm, stored, offsets)
    return replace(found, scales=shifted, source=source, identity=identity)


def check_offsets(arm: ArmType, offsets: Mapping[str, float]) -> None:
    for name, offset in offsets.items():
        if name not in arm.joint_names or not abs(offset) <= math.pi:
            raise InputError(
                f"Cannot offset '{name}' by {offset}. Give at most π radians "
                f"for any of {', '.join(arm.joint_names)}."
            )


def file_findings(
    arm: ArmType, file: CalibrationFile, offsets: Mapping[str, float]
) -> dict[str, Finding]:
    """Return what is wrong with the ranges in a file, by joint name."""
    return {
        name: finding
        for index, (name, entry) in enumerate(file.joints.items())
        if isinstance(entry, StoredRange)
        for finding in range_findings(arm, index, entry, None, bool(offsets.get(name)))
    }


def file_identity(
    arm: ArmType, file: CalibrationFile, offsets: Mapping[str, float] | None = None
) -> str:
    """Return the identity of the arm whose servos hold this file; nothing for a legacy one."""
    entries = [entry for entry in file.joints.values() if isinstance(entry, StoredRange)]
    stored = [Stored(e.homing_offset, e.min_position, e.max_position) for e in entries]
    return arm_identity(arm, stored, offsets)


def file_scale(arm: ArmType, index: int, entry: StoredRange | LegacyJoint) -> JointScale:
    """Return a Feetech joint's scale. Its angle rises with the ticks, whatever a file flips."""
    closed = arm.joints[index].lower / TICK  # A jaw is anchored at its closed end.
    if isinstance(entry, LegacyJoint):
        if entry.open is None:
            return JointScale(entry.zero)
        direction = 1 if entry.open > entry.zero else -1
        low, high = sorted((entry.zero, entry.open))
        return JointScale(entry.zero - direction * closed, direction, low, high)
    low, high = entry.min_position, entry.max_position
    if index != arm.gripper:
        return JointScale((low + high) / 2, 1, low, high)
    if (low, high) == (0, _LAST):
        return JointScale(_MIDDLE - closed)
    if entry.reversed:
        return JointScale(high + closed, -1, low, high)
    return JointScale(low - closed, 1, low, high)


def _dynamixel(servo: Settings, is_gripper: bool) -> JointScale:
    # The gripper's crank opens as the ticks rise only when its drive is reversed.
    direction = 1 if bool(servo["drive_mode"] & REVERSED) == is_gripper else -1
    return JointScale(_MIDDLE, direction, servo["min_position"], servo["max_position"])


def _stored(servo: Settings) -> StoredRange:
    low, high = servo["min_position"], servo["max_position"]
    return StoredRange(servo["homing_offset"], *((low, high) if low < high else (0, _LAST)))


def _has_range(servo: Settings) -> bool:
    stored = _stored(servo)
    return (stored.min_position, stored.max_position) != (0, _LAST)


def _differences(entry: StoredRange | LegacyJoint, servo: Settings, ranged: bool) -> list[str]:
    if isinstance(entry, LegacyJoint):
        return ["the servos have been calibrated anew since this legacy file"] * ranged
    return [
        f"{key} is {getattr(entry, key)} in the file and {servo[key]} in the servo"
        for key in Stored._fields
        if getattr(entry, key) != servo[key]
    ]


def _choose_file(
    arm: ArmType, servos: Sequence[Settings], calibration: str, leader: bool
) -> CalibrationFile | None:
    if calibration:
        return read_calibration_file(locate(calibration, leader), arm)
    ranged = any(map(_has_range, servos))
    best, most = None, len(servos) // 2
    for path in usual_files(leader):
        with contextlib.suppress(InputError):  # Another arm's broken file is not this arm's fault.
            file = read_calibration_file(path, arm)
            pairs = zip(file.joints.values(), servos, strict=True)
            fitting = sum(not _differences(entry, servo, ranged) for entry, servo in pairs)
            if fitting > most:
                best, most = file, fitting
    return best


def _feetech(
    arm: ArmType,
    servos: Sequence[Settings],
    file: CalibrationFile | None,
    offsets: Mapping[str, float],
) -> Calibration:
    ranged = any(map(_has_range, servos))
    scales, findings, used = [], {}, False
    mismatches: dict[bool, dict[str, list[str]]] = {False: {}, True: {}}
    for index, (name, servo) in enumerate(zip(arm.joint_names, servos, strict=True)):
        stored = _stored(servo)
        entry = file.joints[name] if file else None
        # A file's ticks mean something only under the homing offset that it was made with.
        if isinstance(entry, StoredRange):
            applies = entry.homing_offset == stored.homing_offset
        else:
            applies = entry is not None and not ranged
        used |= applies
        scale = file_scale(arm, index, chosen := entry if entry and applies else stored)
        low, high = max(scale.low, stored.min_position), min(scale.high, stored.max_position)
        scales.append(replace(scale, low=low, high=high))
        if entry and (differences := _differences(entry, servo, ranged)):
            mismatches[applies][name] = differences
        if not applies and not ranged:
            findings[name] = [NEVER_CALIBRATED]
        elif isinstance(chosen, StoredRange) and (
            found := range_findings(
                arm, index, chosen, servo.get("position"), bool(offsets.get(name))
            )
        ):
            findings[name] = found
    for applies, joints in mismatches.items():
        for name in joints:
            assert file is not None
            findings.setdefault(name, []).append(_mismatch(file, joints, applies))
    if file and used:
        source = f"{file.path} (LeRobot's {'legacy' if file.legacy else 'current'} format)"
        return Calibration(scales, source, findings)
    return Calibration(scales, "the servos' stored limits", findings)


def _mismatch(file: CalibrationFile, joints: Mapping[str, list[str]], applies: bool) -> Finding:
    """Return the same words for all these joints, since the wrong file is one cause."""
    name, differences = next(iter(joints.items()))
    example = f"in {name}, " * (len(joints) > 1 and not file.legacy) + "; ".join(differences)
    text = (
        f"Calibration mismatch with {file.path.name}: {example}. "
        f"Using the {'file' if applies else 'servo'}'s values. "
        "Check that file and port belong to this arm, or run `lerobot-calibrate`."
    )
    return Finding(Level.WARN, Code.CALIBRATION, text)
