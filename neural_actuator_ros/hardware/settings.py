"""The driver's settings. The hardware node declares one parameter for each field."""

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from neural_actuator_ros.errors import InputError


def _setting(
    default: Any,
    description: str,
    bounds: tuple[float, float] | None = None,
    *,
    fixed: bool = False,
) -> Any:
    live = bool(bounds) and not fixed
    metadata = {"description": description, "bounds": bounds, "live": live}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class DriverSettings:
    """Each field's metadata holds its `description` and its inclusive `bounds` (or `None`).

    The limits and speeds are `live`: a running node lets them change.
    """

    rate: float = _setting(62.5, "Bus cycles a second [Hz].", (10.0, 200.0), fixed=True)
    torque_on_start: bool = _setting(True, "Power the servos at start, in the pose they are in.")
    release_on_exit: bool = _setting(
        False, "Switch torque off at exit instead of holding. The arm then falls."
    )
    max_speed: float = _setting(3.0, "Fastest change of a goal [rad/s].", (0.05, 10.0))
    approach_speed: float = _setting(
        0.5, "Speed until a joint has caught up with a new command source [rad/s].", (0.05, 3.0)
    )
    max_jump: float = _setting(
        1.0, "A command this far from an arm joint's goal is refused [rad].", (0.05, 7.0)
    )
    stall_protection: bool = _setting(True, "Back off the goal of a stalled or overheating joint.")
    stall_duty: float = _setting(
        0.5, "Duty above which an arm joint that stands still for a second is stalled.", (0.1, 1.0)
    )
    grip_duty: float = _setting(0.24, "The most duty with which the gripper squeezes.", (0.05, 1.0))
    force_limit: float = _setting(
        0.0,
        "Force at which the arm stops at an obstacle [N]. It slows the arm; 0 is off.",
        (0.0, 200.0),
    )
    force_feedback: float = _setting(
        0.0,
        "Share of the follower's contact and grip that the leader resists with; 0 is off.",
        (0.0, 1.0),
    )
    estimate_timeout: float = _setting(
        0.25, "Age at which a force estimate is stale [s].", (0.02, 5.0)
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            bounds, value = setting.metadata["bounds"], getattr(self, setting.name)
            if not bounds and value not in (True, False):
                raise InputError(f"{setting.name} is {value!r}. Give True or False.")
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if bounds and not (is_number and bounds[0] <= float(value) <= bounds[1]):
                raise InputError(
                    f"{setting.name} is {value}. Give a value from {bounds[0]} to {bounds[1]}."
                )
