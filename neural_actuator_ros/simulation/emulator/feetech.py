"""An emulated STS3215, after the open reimplementation of its firmware 3.10."""

import math
from collections.abc import Mapping
from types import SimpleNamespace

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.hardware.calibration import TICK
from neural_actuator_ros.hardware.registers import (
    ACCELERATION_UNIT,
    MULTI_TURN_FEEDBACK,
    STS3215,
    TICKS_PER_TURN,
)
from neural_actuator_ros.physics.command import ramp_goal
from neural_actuator_ros.simulation.emulator.servo import EmulatedServo

_RECENTRE = 128
_VOLTAGE, _ENCODER, _HEAT, _CURRENT, _OVERLOAD = 0x01, 0x02, 0x04, 0x08, 0x20
_COOLED = 5  # °C under the limit
_STALL_TRAVEL = 50  # ticks; a shaft that turns further is not overloaded
_TOP_SPEED = 3250.0  # ticks/s
_SUDDEN = 1e-4  # s to gain 1 rad/s
_FASTEST = 254  # of the acceleration register
_RAMP_STEP = 0.002  # s


def feetech_settings(is_gripper: bool, low_voltage: bool) -> dict[str, int]:
    """Return the registers of a servo that LeRobot has set up as part of a follower."""
    max_duty = 500 if is_gripper else 1000
    return {
        "firmware": 3,
        "firmware_minor": 10,
        "response_level": 1,
        "max_position": TICKS_PER_TURN - 1,
        "temperature_limit": 70,
        "max_voltage": 80 if low_voltage else 140,
        "min_voltage": 40,
        "max_duty": max_duty,
        "phase": 12,
        "shutdown": 44,
        "d_gain": 32,
        "max_current": 250 if is_gripper else 500,
        "protective_torque": 20,
        "overload_time": 200,
        "overload_torque": 25 if is_gripper else 80,
        "overcurrent_time": 200,
        "duty_limit": max_duty,
        "lock": 1,
        "max_acceleration": _FASTEST,
    }


class FeetechServo(EmulatedServo):
    """Its loop follows a ramped inner goal, in ticks that go on counting past the seam.

    Attributes:
        knows_reset: Whether it answers the instruction that clears its turns. A clone may not.
        least_ramp: Its `ramp` parameter at the highest acceleration, which differs by arm.
    """

    model = STS3215
    knows_reset = True
    least_ramp = 0.0
    _last_writable = 256
    _target = _ramp_speed = _overcurrent_for = _strained_for = 0.0
    _strain_start = _strain_sign = 0
    _ticks: int | None = None

    @property
    def powered(self) -> bool:
        silenced = self["status"] & self["shutdown"] & (_VOLTAGE | _ENCODER | _HEAT)
        return self["torque"] == 1 and not silenced

    @property
    def duty_limit(self) -> float:
        tripped = self["status"] & self["shutdown"] & _OVERLOAD
        return min(super().duty_limit, self["protective_torque"] / 100 if tripped else 1.0)

    def clear_turns(self) -> None:
        """Carry out the instruction RESET, which also switches torque off."""
        self.turns, self["torque"] = 0, 0
        self["position"] %= TICKS_PER_TURN
        self._let_go()

    def restart(self) -> None:
        stored = self["max_acceleration"]  # EEPROM, though its address lies among the RAM's.
        super().restart()
        self["max_acceleration"] = stored
        self.clear_turns()

    def raise_fault(self, fault: Fault) -> None:
        self["status"] |= self.model.fault_bit(fault)
        if fault is Fault.CURRENT and self["shutdown"] & _CURRENT:
            self["torque"] = 0

    def sense(self, angle: float, readings: Mapping[str, int], duration: float) -> None:
        self["status"] &= ~_VOLTAGE
        if readings["temperature"] + _COOLED < self["temperature_limit"]:
            self["status"] &= ~_HEAT
        super().sense(angle, readings, duration)
        self._watch_current(duration)
        self._watch_stall(duration)

    def _watch_current(self, duration: float) -> None:
        if self["current"] < self["max_current"]:
            self._overcurrent_for = 0.0
            if self["torque"] == 1:
                self["status"] &= ~_CURRENT
            return
        self._overcurrent_for += duration
        if self._overcurrent_for > self["overcurrent_time"] / 100:
            self.raise_fault(Fault.CURRENT)

    def _watch_stall(self, duration: float) -> None:
        duty, position = self["duty"], self._loop_position()
        if self._strain_sign * duty < 10 * self["protective_torque"] and self._strain_sign:
            self._strain_sign = 0
            self["status"] &= ~_OVERLOAD
        if self["status"] & _OVERLOAD:
            return
        if abs(position - self._strain_start) > _STALL_TRAVEL:
            self._strain_sign = 0
        if self._strain_sign:
            # Once started, the clock runs until the duty is down to the protective one.
            self._strained_for += duration
            if self._strained_for > self["overload_time"] / 100:
                self.raise_fault(Fault.OVERLOAD)
        elif abs(duty) > 10 * self["overload_torque"]:
            self._strain_sign, self._strain_start = (1 if duty > 0 else -1), position
            self._strained_for = 0.0

    def _position(self, ticks: int) -> int:
        shift = self._first_offset - self["homing_offset"]
        before = ticks if self._ticks is None else self._ticks
        self.turns += (ticks + shift) // TICKS_PER_TURN - (before + shift) // TICKS_PER_TURN
        self._ticks = ticks
        shown = self.turns if self["phase"] & MULTI_TURN_FEEDBACK else 0
        return (ticks + shift) % TICKS_PER_TURN + shown * TICKS_PER_TURN

    def _loop_position(self) -> int:
        return self["position"] % TICKS_PER_TURN + self.turns * TICKS_PER_TURN

    def _let_go(self) -> None:
        super()._let_go()
        self._target, self._ramp_speed = self._setpoint, 0.0
        if self["torque"] != 1:
            self._strain_sign = 0
            self["status"] &= ~_OVERLOAD

    def _ramp(self, duration: float) -> None:
        counts = self["acceleration"] or self["max_acceleration"]
        top = min(abs(self["speed_limit"]) or _TOP_SPEED, _TOP_SPEED)
        # The law holds in ticks as it does in radians. The target was clamped when it was written.
        ramp = 1 / (counts * ACCELERATION_UNIT) if 0 < counts < _FASTEST else self.least_ramp * TICK
        ramp = max(ramp, _SUDDEN * TICK)  # Its speed is limited even where its acceleration is not.
        servo = SimpleNamespace(ramp=ramp, least_goal=-math.inf, most_goal=math.inf)
        inner = SimpleNamespace(goal=self._setpoint, speed=self._ramp_speed)
        steps = math.ceil(duration / _RAMP_STEP)
        for _ in range(steps):
            if inner.speed or inner.goal != self._target:
                ramp_goal(servo, inner, self._target, duration / steps, top)
        self._setpoint, self._ramp_speed = inner.goal, inner.speed

    def _written(self, touched: set[str], eeprom: bool, was_powered: bool) -> int:
        if "acceleration" in touched and self["max_acceleration"]:
            self["acceleration"] = min(self["acceleration"], self["max_acceleration"])
        if "torque" in touched and self["torque"] == _RECENTRE:
            half = TICKS_PER_TURN // 2
            offset = (self["homing_offset"] + self["position"]) % TICKS_PER_TURN - half
            self["homing_offset"], self["position"], self["torque"] = max(offset, 1 - half), half, 0
            self.eeprom_writes += 1
        if not was_powered or self["torque"] != 1:
            self._let_go()
        if "goal" in touched:
            low, high = self["min_position"], self["max_position"]
            self._target = self["goal"] if low == high else min(max(self["goal"], low), high)
            self["torque"] = 1
        return 0
