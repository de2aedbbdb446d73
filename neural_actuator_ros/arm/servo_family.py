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
        backlash: How far a shaft must turn before its gears are taken to be moving [rad].
        play, compliance, overload_duty: Typical values of those `ServoParameters`.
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
    play: float
    compliance: float
    overload_duty: float = 1.0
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
    "sts3215": ServoFamily(
        name="sts3215",
        position_step=_TICK,
        velocity_step=50 * _TICK,
        duty_step=1e-3,
        current_step=0.0065,
        stall_current=2.7,
        free_speed=4.7,
        temperature_limit=70.0,
        backlash=0.0115,
        play=9 * _TICK,
        compliance=12 * _TICK,
        overload_duty=0.8,
        dead_zone=_TICK,
        signed_current=False,
    ),
    "xm430": ServoFamily(
        name="xm430",
        position_step=_TICK,
        velocity_step=0.229 * math.tau / 60,
        duty_step=1 / 885,
        current_step=0.00269,
        stall_current=2.3,
        free_speed=4.8,
        temperature_limit=80.0,
        backlash=0.005,
        play=3 * _TICK,
        compliance=6 * _TICK,
    ),
    # The Panda reports neither duty, current nor temperature: those steps are nominal.
    "franka": ServoFamily(
        name="franka",
        position_step=1e-6,
        velocity_step=1e-4,
        duty_step=1e-6,
        current_step=1e-3,
        stall_current=1.0,
        free_speed=2.2,
        temperature_limit=70.0,
        backlash=1e-4,
        play=0.0,
        compliance=1e-4,
        senses_torque=True,
    ),
}
