"""An emulated XM430-W350."""

import math
from collections.abc import Mapping

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.hardware.calibration import TICK
from neural_actuator_ros.hardware.registers import (
    CURRENT_BASED_POSITION,
    REVERSED,
    TICKS_PER_TURN,
    TIME_BASED,
    XM430,
)
from neural_actuator_ros.simulation.emulator.servo import EmulatedServo

_FAILURE, _RANGE, _LIMIT, _ACCESS, _ALERT = 1, 4, 6, 7, 0x80
_GOAL_VALUES = {"duty_limit", "current_limit", "acceleration", "speed_limit", "goal"}
_WATCHDOG_UNIT = 0.02  # s
_TORQUE_ON_BY_GOAL, _STARTUP_TORQUE = 0x08, 0x01  # bits of `drive_mode` and of `startup`


def dynamixel_settings(is_gripper: bool) -> dict[str, int]:
    """Return the registers after power-up of a servo that ROBOTIS's driver has once set up."""
    return {
        "firmware": 48,
        "baud": 3,
        "drive_mode": TIME_BASED | (REVERSED if is_gripper else 0),
        "mode": CURRENT_BASED_POSITION if is_gripper else 3,
        "temperature_limit": 80,
        "max_voltage": 160,
        "min_voltage": 95,
        "max_duty": 885,
        "max_current": 1193,
        "max_position": TICKS_PER_TURN - 1,
        "shutdown": 52,
        "response_level": 2,
        "duty_limit": 885,
        "current_limit": 1193,
    }


class DynamixelServo(EmulatedServo):
    """Its faults stay until a reboot, and its watchdog stops it and locks the goals."""

    model = XM430
    _last_writable = 120
    _clock = _quiet_for = 0.0
    _dropped_ticks = 0

    @property
    def direction(self) -> int:
        flipped = (self["drive_mode"] ^ self._power_up["drive_mode"]) & REVERSED
        return -self._scale.direction if flipped else self._scale.direction

    @property
    def error_byte(self) -> int:
        return _ALERT if self["status"] else 0

    @property
    def duty_limit(self) -> float:
        if self["mode"] != CURRENT_BASED_POSITION:
            return super().duty_limit
        # Exact at a standstill, which is where a gripper meets its limit.
        share = abs(self["current_limit"]) * self._family.current_step / self._family.stall_current
        return min(super().duty_limit, share)

    def identity(self) -> bytes:
        return bytes([*self.memory[:2], self["firmware"]])

    def heard_request(self) -> None:
        self._quiet_for = 0.0

    def restart(self) -> None:
        super().restart()
        self._clock = 0.0
        self._drop_turns()
        self["goal"], self["torque"] = self["position"], self["startup"] & _STARTUP_TORQUE

    def raise_fault(self, fault: Fault) -> None:
        self["status"] |= self.model.fault_bit(fault)
        if self["status"] & self["shutdown"]:
            self["torque"] = 0

    def sense(self, angle: float, readings: Mapping[str, int], duration: float) -> None:
        super().sense(angle, readings, duration)
        self._clock += duration
        self._quiet_for += duration
        self["clock"] = round(1000 * self._clock) % 32768
        if self["torque"] and 0 < self["watchdog"] * _WATCHDOG_UNIT < self._quiet_for:
            self["watchdog"] = -1

    def _access_error(self) -> int:
        return _ACCESS

    def _position(self, ticks: int) -> int:
        if self.direction != self._scale.direction:
            ticks = TICKS_PER_TURN - ticks
        return ticks + self["homing_offset"] - self._first_offset - self._dropped_ticks

    def _drop_turns(self) -> None:
        """Bring the position, which is continuous while torque is off, within one turn."""
        whole = (self["position"] - self["homing_offset"]) // TICKS_PER_TURN * TICKS_PER_TURN
        self._dropped_ticks += whole
        self["position"] -= whole
        self._let_go()

    def _ramp(self, duration: float) -> None:
        if self["watchdog"] >= 0:
            distance = self["goal"] - self._setpoint
            reach = self._speed(abs(distance)) * duration
            self._setpoint += min(max(distance, -reach), reach)

    def _speed(self, distance: float) -> float:
        if not self["speed_limit"]:
            return math.inf
        if self["drive_mode"] & TIME_BASED:
            # Each new goal restarts the profile, so a stream of them is followed with this lag.
            return distance / (self["speed_limit"] / 1000)
        return self["speed_limit"] * self._family.velocity_step / TICK

    def _written(self, touched: set[str], eeprom: bool, was_powered: bool) -> int:
        if (eeprom and was_powered) or "status" in touched:
            return _ACCESS
        if touched & _GOAL_VALUES and self["watchdog"] < 0:
            return _RANGE
        limited = "goal" in touched and self["mode"] not in self.model.multi_turn_modes
        if limited and not self["min_position"] <= self["goal"] <= self["max_position"]:
            return _LIMIT
        if "duty_limit" in touched and abs(self["duty_limit"]) > self["max_duty"]:
            return _LIMIT
        if "goal" in touched and self["drive_mode"] & _TORQUE_ON_BY_GOAL:
            self["torque"] = 1
        if self["torque"] and self["status"] & self["shutdown"]:
            return _FAILURE
        if self["torque"] and not was_powered and self["mode"] not in self.model.multi_turn_modes:
            self._drop_turns()
        return 0
