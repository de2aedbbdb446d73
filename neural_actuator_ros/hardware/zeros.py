"""Whether the range that a calibration recorded can give a joint's zero."""

import math

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.hardware.calibration_files import MULTI_TURN, StoredRange
from neural_actuator_ros.hardware.registers import TICKS_PER_TURN

# Real ranges span 87 to 122% of the URDF's, and none but a rolling wrist's more than 241°.
_ROLLS, _WHOLE_TURN = math.radians(300), math.radians(330)
_SHORT, _TOO_SHORT = 0.8, 0.6  # of a joint's travel
_BEYOND = 0.6  # rad past the end of its range, where no joint can stand

_AGAIN = (
    "Cycle the arm's power, and run `lerobot-calibrate`: start with each joint in the middle of "
    "its travel, and then move it to both ends."
)
NEVER_CALIBRATED = Finding(
    Level.ERROR,
    Code.CALIBRATION,
    "Not calibrated, so the zero is unknown. Run `lerobot-calibrate`, or if you have a "
    "calibration file in LeRobot's legacy format, name it as `calibration`.",
)


def range_findings(
    arm: ArmType, index: int, entry: StoredRange, ticks: int | None, has_offset: bool
) -> list[Finding]:
    """Judge a joint's range, and the position in which it now stands. An error means no zero.

    With `has_offset`, the user has set the zero of a range that is short on purpose.
    """
    joint, tick = arm.joints[index], math.tau / TICKS_PER_TURN
    low, high, travel = entry.min_position, entry.max_position, joint.upper - joint.lower
    span = (high - low) * tick
    # Only a jaw's closed end counts, and a leader's trigger travels less.
    share = span / travel * (2 if index == arm.gripper else 1)
    if ticks is None or not 0 <= ticks < TICKS_PER_TURN:  # That has a finding of its own.
        ticks = (low + high) // 2
    outside = abs(ticks - (low + high) / 2) * tick - max(span, travel) / 2
    level = Level.ERROR
    if low < 0 or high >= TICKS_PER_TURN:
        text = f"The recorded range leaves 0 to 4095, so the zero is unknown. {MULTI_TURN}"
    elif travel > _ROLLS:  # Its zero is the pose that it was held in, whatever its range.
        return []
    elif span > _WHOLE_TURN:
        text = (
            "The recorded range is a whole turn, which the joint cannot make, so the zero is "
            "unknown. The encoder passed its seam during calibration, or the servo is new. "
            + _AGAIN
        )
    elif share < _SHORT and not has_offset:
        level = Level.ERROR if share < _TOO_SHORT else Level.WARN
        text = (
            "The recorded range is far shorter than the joint's travel, so the zero is "
            f"{'unknown' if level is Level.ERROR else 'doubtful'}. {_AGAIN} "
            "If you shortened it on purpose, give the joint an offset."
        )
    elif outside > _BEYOND:
        text = (
            "The joint reads far beyond its recorded range, so the zero is unknown. "
            f"Its horn or its servo may have been refitted. {_AGAIN}"
        )
    else:
        return []
    return [Finding(level, Code.CALIBRATION, text)]
