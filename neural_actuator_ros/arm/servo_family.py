"""What the makers fix about each kind of servo, and what one servo is set to, in SI units."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class ServoFamily:
    """Resolution and limits of one kind of servo.

    Attributes:
        position_step: Encoder resolution [rad].
        velocity_step: Resolution of the reported speed [rad/s].
        duty_step: Resolution of the reported duty.
        current_step: Resolution of the reported current [A].
        stall_current: Current at full duty and 12 V with the shaft held [A].
        free_speed: Speed at full duty and 12 V with no load [rad/s].
        temperature_limit: Where the servo shuts down as delivered [°C].
        backlash: Play in which the shaft can move while the gears stand still [rad].
        dead_zone: The position error that the loop ignores [rad].
        signed_current: Whether the reported current carries the torque's sign.
        senses_torque: Whether joints measure their torque and hold their own weight.
    """

    name: str
    position_step: float
    velocity_step: float
    duty_step: float
    current_step: float
    stall_current: float
    free_speed: float
    temperature_limit: float
    backlash: float
    dead_zone: float = 0.0
    signed_current: bool = True
    senses_torque: bool = False


@dataclass(frozen=True)
class ServoInfo:
    """One servo's settings, read when the arm connects. NaN and "" are unknown.

    Attributes:
        p_gain, i_gain, d_gain: The position loop's registers, in the maker's units.
        min_voltage, max_voltage: The supply range stored in the servo [V].
        temperature_limit: Where the servo shuts down [°C].
        lower, upper: The calibrated range of the shaft [rad].
        zero_ticks: The position register's value at angle zero.
        overload_duty: Above it, a still servo starts the clock of its overload protection.
        protective_duty: Under it, that clock stops. A servo that has tripped keeps this duty.
    """

    model: str = ""
    firmware: str = ""
    p_gain: float = float("nan")
    i_gain: float = float("nan")
    d_gain: float = float("nan")
    min_voltage: float = float("nan")
    max_voltage: float = float("nan")
    temperature_limit: float = float("nan")
    lower: float = float("nan")
    upper: float = float("nan")
    zero_ticks: float = float("nan")
    overload_duty: float = float("nan")
    protective_duty: float = float("nan")


_TICK = math.tau / 4096

SERVO_FAMILIES = {
    family.name: family
    for family in (
        ServoFamily(
            "sts3215",
            _TICK,
            50 * _TICK,
            1e-3,
            0.0065,
            2.7,
            4.7,
            70.0,
            0.0115,
            _TICK,
            signed_current=False,
        ),
        ServoFamily("xm430", _TICK, 0.229 * math.tau / 60, 1 / 885, 0.00269, 2.3, 4.8, 80.0, 0.005),
        # The Panda reports neither duty, current nor temperature: those steps are nominal.
        ServoFamily("franka", 1e-6, 1e-4, 1e-6, 1e-3, 1.0, 2.2, 70.0, 1e-4, senses_torque=True),
    )
}
