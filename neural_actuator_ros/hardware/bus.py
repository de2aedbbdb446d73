"""Registers by name over a serial port, on rustypot."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.registers import ServoModel

BAUD_RATE = 1_000_000
TIMEOUT = 0.025
"""[s]. It outlasts a USB adapter's 16 ms latency timer."""

_T = TypeVar("_T")


class BusError(Exception):
    """A reply was corrupt or missing. `servo_id` is the first servo that failed, if known."""

    def __init__(self, problem: str, servo_id: int | None = None) -> None:
        super().__init__(problem)
        self.servo_id = servo_id


class PortLost(BusError):
    """The serial device has gone."""


def patiently(action: Callable[[], _T], attempts: int = 8) -> _T:
    """Repeat a bus action until it works, for the steps that cannot wait for another cycle."""
    for _ in range(attempts - 1):
        try:
            return action()
        except PortLost:
            raise
        except BusError:
            time.sleep(0.005)  # The servos after the bad one are still answering.
    return action()


class Bus:
    """An open serial port with servos of one model."""

    def __init__(
        self, port: str, model: ServoModel, timeout: float = TIMEOUT, baud_rate: int = BAUD_RATE
    ) -> None:
        self.model = model
        try:
            import rustypot
        except ImportError as error:
            raise InputError(
                "Serial arms need the package rustypot. Run `pip install rustypot`."
            ) from error
        try:
            self._controller = getattr(rustypot, model.controller)(port, baud_rate, timeout)
        except OSError as error:
            raise InputError(f"Cannot open {port}: {_explain(port, error)}") from error

    def close(self) -> None:
        self._controller.close()

    def read(self, ids: Sequence[int], names: Sequence[str]) -> dict[str, list[int]]:
        """Read one block from all servos. Return each register's values, and "error" bytes."""
        start, length = self.model.span(names)
        replies = self._call(self._controller.sync_read_raw_data_with_error, ids, start, length)
        blocks = [bytes(data) for data, _ in replies]
        for servo_id, block in zip(ids, blocks, strict=True):
            if len(block) != length:
                raise BusError("reply of the wrong length", servo_id)
        registers = self.model.registers
        values = {name: [registers[name].decode(b, start) for b in blocks] for name in names}
        return values | {"error": [error for _, error in replies]}

    def write(self, name: str, values: Mapping[int, int]) -> None:
        """Write a RAM register of the servos with these IDs. None of them acknowledges it."""
        register = self.model.registers[name]
        if register.address < self.model.ram_start:
            raise ValueError(f"{name} is in EEPROM, which the driver never writes")
        if values:
            data = [register.encode(value) for value in values.values()]
            self._call(self._controller.sync_write_raw_data, list(values), register.address, data)

    def reboot(self, servo_id: int) -> None:
        self._call(self._controller.reboot, servo_id)

    def clear_turns(self, servo_id: int) -> None:
        """Zero the turns that a Feetech servo has counted. That also switches its torque off."""
        self._call(self._controller.reset_turn_count, servo_id)

    def scan(self) -> dict[int, int]:
        """Return the model number of every servo that answers, by ID. It takes a few seconds."""
        return dict(self._call(self._controller.scan))

    def _call(self, function: Callable[..., _T], *arguments: object) -> _T:
        try:
            return function(*arguments)
        except (RuntimeError, OSError) as error:
            servo, problem = re.findall(r"(?s)^(?:motor (\d+): )?(.*)", str(error))[0]
            if re.search("(?i)i/o error|input/output|broken pipe|no such|closed", problem):
                raise PortLost(problem) from error
            raise BusError(problem.lower(), int(servo) if servo else None) from error


def _explain(port: str, error: OSError) -> str:
    path = Path(port)
    if os.name == "nt":  # A COM port is no file to look at.
        return f"{error}. End any program that has it; `neural-actuator doctor` finds the port."
    if not path.exists():
        return "there is no such device. Plug the arm in; `neural-actuator doctor` finds its port."
    if not path.is_char_device():
        return "it is not a serial device. `neural-actuator doctor` finds the arm's port."
    if not os.access(path, os.R_OK | os.W_OK):
        return "permission denied. Run `sudo usermod -aG dialout $USER` and log in again."
    if re.search("(?i)lock|busy", str(error)):
        return "another program has it. Stop that driver first: a bus has one owner."
    return f"{error}. Check the path and the cable."
