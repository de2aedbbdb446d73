"""One emulated servo's memory, and what both families do alike."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping

from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.arm.servo_family import ServoFamily
from neural_actuator_ros.hardware.calibration import TICK, JointScale
from neural_actuator_ros.hardware.registers import TICKS_PER_TURN, ServoModel

BOOT_TIME = 0.1
"""How long a restarting servo stays silent [s]."""


class EmulatedServo(ABC):
    """Registers are read and set by name: `servo["p_gain"] = 32`.

    Attributes:
        silent_for: Time until it answers again [s].
        eeprom_writes: How many writes from the bus have reached its EEPROM.
        turns: Whole turns that its loop counts beyond what its position register shows.
    """

    model: ServoModel
    _last_writable: int

    def __init__(self, family: ServoFamily, scale: JointScale, settings: Mapping[str, int]) -> None:
        """`scale` says which ticks the shaft's angles give under these settings."""
        self.memory = bytearray(256)
        self._family, self._scale = family, scale
        self._power_up = {"model": self.model.number, **settings}
        for name, value in self._power_up.items():
            self[name] = value
        self._first_offset = self["homing_offset"]
        self.silent_for = 0.0
        self.eeprom_writes = self.turns = 0
        self._setpoint = 0.0

    def __getitem__(self, name: str) -> int:
        return self.model.registers[name].decode(self.memory)

    def __setitem__(self, name: str, value: int) -> None:
        register = self.model.registers[name]
        self.memory[register.address : register.end] = register.encode(value)

    @property
    def direction(self) -> int:
        """+1 if the ticks rise with the shaft's angle."""
        return self._scale.direction

    @property
    def powered(self) -> bool:
        """Whether the loop drives the motor."""
        return bool(self["torque"])

    @property
    def error_byte(self) -> int:
        return self["status"]

    @property
    def duty_limit(self) -> float:
        return min(abs(self["duty_limit"]) * self._family.duty_step, 1.0)

    def identity(self) -> bytes:
        """Return the data of the reply to a ping."""
        return b""

    def heard_request(self) -> None:  # noqa: B027 (only a servo with a watchdog cares)
        """Take note of any instruction on the bus."""

    def write(self, address: int, data: bytes) -> int:
        """Take a write from the bus. Return the protocol's error number."""
        if address + len(data) > self._last_writable:
            return self._access_error()
        before = bytes(self.memory)
        self.memory[address : address + len(data)] = data
        touched = {
            name
            for name, register in self.model.registers.items()
            if register.address < address + len(data) and address < register.end
        }
        was_powered = bool(self.model.registers["torque"].decode(before))
        if error := self._written(touched, address < self.model.ram_start, was_powered):
            self.memory[:] = before
            return error
        self.eeprom_writes += address < self.model.ram_start
        return 0

    def restart(self) -> None:
        """Lose everything in RAM, as after a brown-out."""
        position = self["position"]
        self.memory[self.model.ram_start :] = bytes(256 - self.model.ram_start)
        for name, value in self._power_up.items():
            if self.model.registers[name].address >= self.model.ram_start:
                self[name] = value
        self["position"], self["duty_limit"] = position, self["max_duty"]
        self.silent_for, self.turns = max(self.silent_for, BOOT_TIME), 0

    @abstractmethod
    def raise_fault(self, fault: Fault) -> None:
        """Set a status bit, and do what the shutdown mask asks for."""

    def setpoint(self, angle: float, duration: float) -> float:
        """Return the angle [rad] that the loop aims at for the next `duration` [s]."""
        if not self.powered:
            return angle
        self._ramp(duration)
        return angle + self.direction * (self._setpoint - self._loop_position()) * TICK

    def sense(self, angle: float, readings: Mapping[str, int], duration: float) -> None:
        """Fill the measured registers after `duration` [s], and let the protections act."""
        self.silent_for = max(self.silent_for - duration, 0.0)
        # Not `round`, whose ties to even would skip ticks when zero lies between two.
        ticks = math.floor(self._scale.zero + self._scale.direction * angle / TICK + 0.501)
        self["position"] = self._position(ticks)
        for name, value in readings.items():
            self[name] = value
        self["moving"] = self["velocity"] != 0
        if self["temperature"] > self["temperature_limit"]:
            self.raise_fault(Fault.TEMPERATURE)
        if not self["min_voltage"] <= self["voltage"] <= self["max_voltage"]:
            self.raise_fault(Fault.VOLTAGE)
        if not self.powered:
            self._let_go()

    def _access_error(self) -> int:
        return 0

    def _loop_position(self) -> int:
        return self["position"] + self.turns * TICKS_PER_TURN

    def _let_go(self) -> None:
        self._setpoint = self._loop_position()

    @abstractmethod
    def _position(self, ticks: int) -> int:
        """Return the position register, given what it would be under the first settings."""

    @abstractmethod
    def _ramp(self, duration: float) -> None:
        """Move the setpoint towards the goal for `duration` [s]."""

    @abstractmethod
    def _written(self, touched: set[str], eeprom: bool, was_powered: bool) -> int:
        """React to a write. An error number other than 0 undoes it."""
