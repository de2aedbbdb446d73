"""An emulated STS3215. Where sources disagree about it, it does what would hurt a driver most."""

import math
from collections.abc import Mapping

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.hardware.registers import MULTI_TURN_FEEDBACK, STS3215, TICKS_PER_TURN
from neural_actuator_ros.simulation.emulator.servo import EmulatedServo

_RECENTRE = 128
_VOLTAGE, _HEAT, _OVERLOAD = 0x01, 0x04, 0x20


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
        "duty_limit": max_duty,
        "lock": 1,
    }


class FeetechServo(EmulatedServo):
    """A goal switches its torque on, and its goal register is 0 after power-up."""

    model = STS3215
    _last_writable = 256
    _overloaded_for = 0.0

    @property
    def duty_limit(self) -> float:
        protective = self["protective_torque"] / 100 if self["status"] & _OVERLOAD else 1.0
        return min(super().duty_limit, protective)

    def raise_fault(self, fault: Fault) -> None:
        if fault is Fault.OVERLOAD:
            self["status"] |= _OVERLOAD  # It keeps its protective torque.
        else:
            super().raise_fault(fault)

    def sense(self, angle: float, readings: Mapping[str, int], duration: float) -> None:
        self["status"] &= ~(_VOLTAGE | _HEAT)
        super().sense(angle, readings, duration)
        strains = abs(self["duty"]) > 10 * self["overload_torque"]
        self._overloaded_for = self._overloaded_for + duration if strains else 0.0
        if self._overloaded_for > self["overload_time"] / 100:
            self.raise_fault(Fault.OVERLOAD)

    def _position(self, ticks: int) -> int:
        ticks += self._first_offset - self["homing_offset"]
        return ticks if self["phase"] & MULTI_TURN_FEEDBACK else ticks % TICKS_PER_TURN

    def _goal(self) -> int:
        return min(max(self["goal"], self["min_position"]), self["max_position"])

    def _speed(self, distance: float) -> float:
        return abs(self["speed_limit"]) or math.inf

    def _written(self, touched: set[str], eeprom: bool, was_powered: bool) -> int:
        if "torque" in touched and self["torque"] == _RECENTRE:
            half = TICKS_PER_TURN // 2
            offset = (self["homing_offset"] + self["position"]) % TICKS_PER_TURN - half
            self["homing_offset"], self["position"], self["torque"] = max(offset, 1 - half), half, 0
            self.eeprom_writes += 1
        elif "torque" in touched and not self["torque"]:
            self["status"] &= ~_OVERLOAD
        elif "goal" in touched:
            self["torque"] = 1
        return 0
