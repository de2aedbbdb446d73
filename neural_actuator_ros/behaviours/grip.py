"""Closes the jaw on an object, with a force in newtons."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from neural_actuator_ros.arm.arm_type import Jaw
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.hardware.jaw_guard import JawGuard
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.servo import motor_torque, stribeck, warmth
from neural_actuator_ros.sensing.estimate import Estimate

_MARGIN = 1.2  # of the friction at rest, so that an empty jaw never sticks
_STUCK = 0.5  # of the stiction has set in when a jaw comes to rest
_DOUBT = 1.3  # the factor by which a profile's friction may be off
_ROUNDING = 1.2  # encoder steps more, since a goal is a whole number of them
_STILL_TIME = 0.4  # s without closing a step
_OPENING = 0.004  # rad; a jaw may still be on its way from an earlier command
_EASING_TIME = 0.6  # s
_SHUT = 0.02  # rad by which a jaw's calibration may be off
_STRETCH = 0.015  # rad of closing that give one measure of the friction
_FREE = 1.25  # of the least measure; a greater one is of the object
_SHORT, _EXCESS = 0.75, 1.5  # of the force asked for


@dataclass(frozen=True, eq=False)
class Gripped(Outcome):
    """It is `ok` if something is held.

    Attributes:
        width: Between the fingers, at the tool frame [m].
        force: With which each presses there, going by the servo's duty [N]; 0 if they are empty.
    """

    width: float = math.nan
    force: float = math.nan


class Grip(Behaviour):
    """Closes the jaw, and leaves it to the driver's guard to keep squeezing with `force` [N].

    The goal leads the jaw by what that force takes at a standstill. Back-EMF and the goals' delay
    use that up while it closes, so the force rises to its value from below, with no need to detect
    the contact in time. A light grip therefore closes slowly.
    """

    def __init__(self, model: ArmModel, force: float) -> None:
        if not (isinstance(force, float | Real) and 0 < force < math.inf):
            raise InputError(f"force is {force!r}. Give one above 0, in newtons.")
        self._jaw, self._force, self._law = _jaw(model), force, model.laws[-1]
        self._shut, self._joints = model.limits[0][-1], len(model.arm.joints)
        self._rest, self._rest_time, self._eased_at = math.inf, 0.0, math.nan
        self._coulomb = float(self._law.coulomb)
        self._stretch: list[tuple[float, float, float]] = []
        self._frictions: list[float] = []

    def attach(self, guard: JawGuard) -> None:
        """Take the guard that is to keep the grip up. The loop calls this."""
        self._guard = guard

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        if frame.duty is None:
            raise MotionRefused("This arm reports no duty, which a grip goes by. Move its jaw.")
        position, lever = frame.position[-1], self._jaw.lever(frame.position[-1])
        strength, squeeze = self._strength(frame), -float(frame.duty[-1])
        least = _MARGIN * self._closing(0.0, stuck=1.0) / strength
        least += self._law.position_gain * self._law.position_step * _ROUNDING
        duty = max(self._closing(self._force * lever) / strength, least)
        goal = np.full(self._joints, np.nan)
        if math.isnan(self._eased_at):
            self._check(duty, strength, position)
            self._eased_at = frame.time + _EASING_TIME * (self._guard.holding and squeeze > duty)
            self._guard.forget()
        if frame.time < self._eased_at:  # Friction would keep up the earlier, firmer grip.
            back = self._yielding(self._force * lever) / strength
            goal[-1] = position - math.copysign(self._guard.lead(abs(back)), back)
            return goal
        width = max(self._jaw.width(position), 0.0)
        empty = self._shut + _SHUT + self._guard.lead(least)
        lightest = self._load(least * strength) / lever
        if lightest > _EXCESS * self._force and position > empty:
            return Gripped(
                False,
                f"Nothing is held at {1e3 * width:.0f} mm, and from there friction allows no grip "
                f"under {lightest:.1f} N. Ask for more.",
                width,
                0.0,
            )
        self._measure_friction(frame.time, position, squeeze * strength)
        if not 0 <= position - self._rest < _OPENING:
            self._rest, self._rest_time = position, frame.time
        goal[-1] = max(position - self._guard.lead(duty), self._shut)
        # The shaft also stands still while the rotor crosses the gears' play.
        speed = (duty * strength - self._closing(0.0)) / max(self._law.viscous, 1e-3)
        if frame.time < self._rest_time + _STILL_TIME + 2 * self._law.play / speed:
            return goal
        if position < empty:
            return Gripped(False, "The jaw closed on nothing. Open it, and try again.", width, 0.0)
        force = max(self._load(squeeze * strength) / lever, 0.0)
        if squeeze < _SHORT * duty:
            return Gripped(
                False,
                f"The jaw makes only {force:.1f} N here: the object is too thin for more, the "
                "servo is hot, or grip_duty is too low. Ask for less.",
                width,
                force,
            )
        self._guard.hold(duty, position, empty)
        return Gripped(True, f"Holding {1e3 * width:.0f} mm with {force:.1f} N.", width, force)

    def _check(self, duty: float, strength: float, position: float) -> None:
        guard = self._guard
        cap = min(guard.grip_duty if guard.caps else 1.0, self._law.max_duty)
        if duty > cap:
            most = max(self._load(cap * strength) / self._jaw.lever(position), 0.0)
            raise MotionRefused(
                f"{self._force:g} N takes a duty of {duty:.2f}, and the jaw may use {cap:g}. Ask "
                f"for at most {math.floor(10 * most) / 10:g} N, or raise grip_duty."
            )

    def _measure_friction(self, time: float, position: float, motor: float) -> None:
        """Take it from the way in, since a profile's error in it is as large as a light grip."""
        law, stretch = self._law, self._stretch
        if not stretch and not position < self._rest < math.inf:
            return  # It has yet to set off.
        stretch.append((time, position, motor))
        if len(stretch) < 5 or (travel := stretch[0][1] - position) < _STRETCH:
            return
        speed, motor = travel / (time - stretch[0][0]), float(np.mean(stretch[1:], axis=0)[2])
        friction = (motor - law.viscous * speed) / stribeck(law, speed) - law.motor_friction * motor
        del stretch[:-1]
        if friction < _DOUBT * law.coulomb:
            self._frictions.append(max(friction, law.coulomb / _DOUBT))
            free = [each for each in self._frictions if each < _FREE * min(self._frictions)]
            self._coulomb = float(np.median(free))

    def _strength(self, frame: Frame) -> float:
        """Return the motor's torque at full duty [N·m]."""
        law = self._law
        voltage = law.supply_voltage if frame.voltage is None else frame.voltage[-1]
        heat = law.temperature if frame.temperature is None else frame.temperature[-1]
        return float(motor_torque(law, 1.0, voltage) * warmth(law, heat))

    def _closing(self, load: float, stuck: float = _STUCK) -> float:
        """Return the motor's torque under which the jaw comes to rest against a load [N·m]."""
        law, still = self._law, 1 + stuck * self._law.stiction
        friction = still * (self._coulomb + law.load_friction * load)
        return float((load + friction) / (1 - still * law.motor_friction))

    def _yielding(self, load: float) -> float:
        """Return the one under which a greater load pushes it open, down to this [N·m]."""
        law, still = self._law, 1 + self._law.stiction
        spare = load - still * (self._coulomb + law.load_friction * load)
        return float(spare / (1 + math.copysign(still * law.motor_friction, spare)))

    def _load(self, motor: float) -> float:
        idle = self._closing(0.0)
        return (motor - idle) / (self._closing(1.0) - idle)


def opened(model: ArmModel, position: Array, width: float) -> Array:
    """Return the target [rad] that opens the jaw `width` [m] further, and leaves the arm alone."""
    if not (isinstance(width, float | Real) and width > 0):
        raise InputError(f"width is {width!r}. Give one above 0, in metres.")
    jaw, target = _jaw(model), np.full(len(position), np.nan)
    angles = np.linspace(model.limits[0][-1], model.limits[1][-1])
    target[-1] = np.interp(jaw.width(position[-1]) + width, [*map(jaw.width, angles)], angles)
    return target


def _jaw(model: ArmModel) -> Jaw:
    if (arm := model.arm).jaw is None:
        raise MotionRefused(f"The {arm.name} has no jaw to grip with. Describe one in {arm.path}.")
    return arm.jaw
