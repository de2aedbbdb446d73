"""What tells one physical arm from the others of its type. Servos have no serial numbers."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neural_actuator_ros.arm.arm_type import ArmType

_ROUND = 256  # ticks; a factory or an assembly guide sets multiples of this
_DIGITS = 12
_LABEL = "; arm "


class Stored(NamedTuple):
    """What calibrating leaves in a servo [ticks]."""

    homing_offset: int
    min_position: int
    max_position: int


def arm_identity(
    arm: ArmType, servos: Sequence[Stored], offsets: Mapping[str, float] | None = None
) -> str:
    """Return a name such as `so101-3f9a0c12b7e4`, or nothing for servos that any arm might have.

    `offsets` [rad] count because a profile holds only for the angles that it was fitted on.
    """
    # New servos can all have one odd offset, so it takes two different ones.
    if len({servo.homing_offset for servo in servos if servo.homing_offset % _ROUND}) < 2:
        return ""
    numbers = [int(number) for servo in servos for number in servo]
    shifts = sorted((name, float(angle)) for name, angle in (offsets or {}).items() if angle)
    digest = hashlib.sha256(repr((numbers, shifts)).encode()).hexdigest()
    return f"{_kind(arm)}-{digest[:_DIGITS]}"


def is_identity(arm: ArmType, text: str) -> bool:
    """Return whether this names an arm of the type, and so is safe as a folder's name."""
    return bool(re.fullmatch(f"{_kind(arm)}-[0-9a-f]{{{_DIGITS}}}", text))


def with_identity(calibration: str, identity: str) -> str:
    """Return `ArmInfo.calibration`, which ends in the identity since the message has no field."""
    return calibration + _LABEL + identity if identity else calibration


def identity_in(arm: ArmType, calibration: str) -> str:
    """Return the identity at the end of `ArmInfo.calibration`, or nothing."""
    identity = calibration.rpartition(_LABEL)[2]
    return identity if is_identity(arm, identity) else ""


def _kind(arm: ArmType) -> str:
    return re.sub(r"\W", "_", arm.name, flags=re.ASCII)
