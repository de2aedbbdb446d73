"""One bus cycle of telemetry."""

import enum
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neural_actuator_ros.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Bits: TypeAlias = NDArray[np.uint16]

CHANNELS = (
    "position",
    "goal",
    "velocity",
    "duty",
    "current",
    "voltage",
    "temperature",
    "effort",
    "torque_enabled",
    "faults",
)
"""The per-joint fields of `Frame` and `Trajectory`."""

_DTYPES = {"torque_enabled": np.bool_, "faults": np.uint16}


class Fault(enum.IntFlag):
    """What a servo reports about itself, in the same bits for every servo family."""

    VOLTAGE = 1
    ENCODER = 2
    TEMPERATURE = 4
    CURRENT = 8
    OVERLOAD = 16
    RESET = 32
    """The servo restarted; set by the driver."""


@dataclass(frozen=True, init=False, eq=False)
class Frame:
    """Telemetry of all servos at one instant, in the arm type's joint order, gripper included.

    Angles are those of the servo shafts, which equal the URDF's for every revolute joint.
    A channel that the source lacks is `None`; one missing reading is NaN.

    Attributes:
        time: Acquisition time [s], from any origin.
        position: Measured angles [rad].
        goal: The goals most recently sent [rad].
        velocity: Speeds as the servos report them [rad/s].
        duty: PWM duty in -1...1, positive when the motor drives the angle up.
        current: Motor currents [A]; unsigned on Feetech servos.
        voltage: Supply at each servo [V].
        temperature: Servo temperatures [°C].
        effort: Measured joint torques [N·m], on arms that have torque sensors.
        torque_enabled: Whether each servo is powered; `None` means that all are.
        faults: `Fault` bits of each servo.
    """

    time: float
    position: Array
    goal: Array | None
    velocity: Array | None
    duty: Array | None
    current: Array | None
    voltage: Array | None
    temperature: Array | None
    effort: Array | None
    torque_enabled: Mask | None
    faults: Bits | None

    def __init__(
        self,
        time: float,
        position: ArrayLike,
        goal: ArrayLike | None = None,
        *,
        velocity: ArrayLike | None = None,
        duty: ArrayLike | None = None,
        current: ArrayLike | None = None,
        voltage: ArrayLike | None = None,
        temperature: ArrayLike | None = None,
        effort: ArrayLike | None = None,
        torque_enabled: ArrayLike | None = None,
        faults: ArrayLike | None = None,
    ) -> None:
        given = (position, goal, velocity, duty, current, voltage, temperature, effort)
        fields = self.__dict__
        try:
            fields["time"] = float(time)
        except (TypeError, ValueError) as error:
            raise InputError(f"Frame time is {time!r}. Give it as a number of seconds.") from error
        for name, value in zip(CHANNELS, (*given, torque_enabled, faults), strict=True):
            if value is None and name != "position":
                fields[name] = None
                continue
            try:
                # A copy, because control loops reuse their buffers.
                array: np.ndarray = np.array(value, dtype=_DTYPES.get(name, np.float64))
            except (TypeError, ValueError) as error:
                raise InputError(f"Frame {name} must be a list of numbers: {error}") from error
            fields[name] = array
            if array.ndim != 1 or array.shape != self.position.shape:
                raise InputError(
                    f"Frame {name} has shape {array.shape}. Give one value for each joint, "
                    "in every channel."
                )
