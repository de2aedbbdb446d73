"""The servos' register tables, as data. A register has one name in both families."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.errors import InputError

TICKS_PER_TURN = 4096
SEAM_MARGIN = 40
"""[ticks]. Past the encoder's seam a reading jumps by a turn, and no goal can follow it."""
ACCELERATION_UNIT = 100.0
"""Of an STS3215's `acceleration` [ticks/s²]."""
VOLT = 0.1
"""Volts per count of every voltage register."""


@dataclass(frozen=True)
class Register:
    """A little-endian integer: unsigned, two's complement, or a magnitude with a sign bit."""

    address: int
    size: int = 1
    signed: bool = False
    sign_bit: int | None = None

    @property
    def end(self) -> int:
        return self.address + self.size

    def decode(self, block: bytes | bytearray, start: int = 0) -> int:
        """Return the value within a block that was read from the address `start`."""
        at = self.address - start
        if self.size == 1 and not self.signed:  # Most are, and a cycle decodes sixty.
            value = block[at]
        else:
            value = int.from_bytes(block[at : at + self.size], "little", signed=self.signed)
        if self.sign_bit is None:
            return value
        magnitude = value & ((1 << self.sign_bit) - 1)
        return -magnitude if value >> self.sign_bit & 1 else magnitude

    def encode(self, value: int) -> bytes:
        """Return the bytes for a value, or raise `OverflowError` if it does not fit."""
        if self.sign_bit is not None:
            if abs(value) >> self.sign_bit:
                raise OverflowError(f"{value} does not fit in {self.sign_bit} bits")
            value = abs(value) | (value < 0) << self.sign_bit
        return value.to_bytes(self.size, "little", signed=self.signed)


@dataclass(frozen=True, eq=False)
class ServoModel:
    """How to talk to one kind of servo.

    Attributes:
        controller: The rustypot class that speaks its protocol.
        ram_start: Addresses below this are EEPROM.
        telemetry: The registers of the block that is read in every cycle.
        state: What that block lacks, and is read when something seems to have changed.
        fault_bits: The bits of the register `status`.
        duty_sign: Turns the register `duty` into the motor's push along rising ticks.
        gain_step: Duty per tick of error, for each count of the register `p_gain`.
        position_modes: The values of `mode` in which the servo follows a position goal.
        multi_turn_modes: Those of them that have neither stored limits nor an encoder seam.
        unshaped: RAM values with which a goal acts at once, whatever another program left there.
        volatile: RAM settings that a restart loses and the driver puts back.
    """

    name: str
    number: int
    controller: str
    registers: Mapping[str, Register]
    ram_start: int
    telemetry: tuple[str, ...]
    state: tuple[str, ...]
    fault_bits: Mapping[int, Fault]
    duty_sign: int
    gain_step: float
    position_modes: tuple[int, ...]
    multi_turn_modes: tuple[int, ...]
    unshaped: Mapping[str, int]
    volatile: tuple[str, ...]

    def span(self, names: Iterable[str]) -> tuple[int, int]:
        """Return the address and length of the block that holds these registers."""
        registers = [self.registers[name] for name in names]
        start = min(register.address for register in registers)
        return start, max(register.end for register in registers) - start

    def faults(self, status: int) -> int:
        """Return the `Fault` bits that a value of the register `status` stands for."""
        return sum(fault.value for bit, fault in self.fault_bits.items() if status & bit)

    def fault_bit(self, fault: Fault) -> int:
        return next(bit for bit, known in self.fault_bits.items() if known is fault)


_MEASURED = ("goal", "position", "velocity", "duty", "current", "voltage", "temperature")

STS3215 = ServoModel(
    name="STS3215",
    number=777,
    controller="Sts3215PyController",
    registers={
        "firmware": Register(0),
        "firmware_minor": Register(1),
        "model": Register(3, 2),
        "id": Register(5),
        "baud": Register(6),
        "return_delay": Register(7),
        "response_level": Register(8),
        "min_position": Register(9, 2),
        "max_position": Register(11, 2),
        "temperature_limit": Register(13),
        "max_voltage": Register(14),
        "min_voltage": Register(15),
        "max_duty": Register(16, 2),
        "phase": Register(18),
        "shutdown": Register(19),
        "p_gain": Register(21),
        "d_gain": Register(22),
        "i_gain": Register(23),
        "max_current": Register(28, 2),
        "homing_offset": Register(31, 2, sign_bit=11),
        "mode": Register(33),
        "protective_torque": Register(34),
        "overload_time": Register(35),
        "overload_torque": Register(36),
        "overcurrent_time": Register(38),
        "torque": Register(40),
        "acceleration": Register(41),
        "goal": Register(42, 2, sign_bit=15),
        "goal_time": Register(44, 2),
        "speed_limit": Register(46, 2, sign_bit=15),
        "duty_limit": Register(48, 2),
        "lock": Register(55),
        "position": Register(56, 2, sign_bit=15),
        "velocity": Register(58, 2, sign_bit=15),
        "duty": Register(60, 2, sign_bit=10),
        "voltage": Register(62),
        "temperature": Register(63),
        "status": Register(65),
        "moving": Register(66),
        "current": Register(69, 2),
        "max_acceleration": Register(85),
    },
    ram_start=40,
    # A goal may power a limp servo, so its torque state is worth the longer block.
    telemetry=(*_MEASURED, "torque", "acceleration", "status"),
    state=(),
    fault_bits={
        0x01: Fault.VOLTAGE,
        0x02: Fault.ENCODER,
        0x04: Fault.TEMPERATURE,
        0x08: Fault.CURRENT,
        0x20: Fault.OVERLOAD,
    },
    duty_sign=-1,
    gain_step=1 / (4 * 1000),
    position_modes=(0,),
    multi_turn_modes=(),
    unshaped={"acceleration": 254, "goal_time": 0, "speed_limit": 0},
    volatile=("duty_limit",),
)

XM430 = ServoModel(
    name="XM430-W350",
    number=1020,
    controller="Xl430PyController",
    registers={
        "model": Register(0, 2),
        "firmware": Register(6),
        "id": Register(7),
        "baud": Register(8),
        "return_delay": Register(9),
        "drive_mode": Register(10),
        "mode": Register(11),
        "homing_offset": Register(20, 4, signed=True),
        "temperature_limit": Register(31),
        "max_voltage": Register(32, 2),
        "min_voltage": Register(34, 2),
        "max_duty": Register(36, 2),
        "max_current": Register(38, 2),
        "max_position": Register(48, 4),
        "min_position": Register(52, 4),
        "startup": Register(60),
        "shutdown": Register(63),
        "torque": Register(64),
        "response_level": Register(68),
        "status": Register(70),
        "d_gain": Register(80, 2),
        "i_gain": Register(82, 2),
        "p_gain": Register(84, 2),
        "watchdog": Register(98, signed=True),
        "duty_limit": Register(100, 2, signed=True),
        "current_limit": Register(102, 2, signed=True),
        "acceleration": Register(108, 4),
        "speed_limit": Register(112, 4),
        "goal": Register(116, 4, signed=True),
        "clock": Register(120, 2),
        "moving": Register(122),
        "duty": Register(124, 2, signed=True),
        "current": Register(126, 2, signed=True),
        "velocity": Register(128, 4, signed=True),
        "position": Register(132, 4, signed=True),
        "voltage": Register(144, 2),
        "temperature": Register(146),
    },
    ram_start=64,
    telemetry=(*_MEASURED, "clock"),
    state=("torque", "status", "watchdog"),
    fault_bits={
        0x01: Fault.VOLTAGE,
        0x04: Fault.TEMPERATURE,
        0x08: Fault.ENCODER,
        0x10: Fault.CURRENT,
        0x20: Fault.OVERLOAD,
    },
    duty_sign=1,
    gain_step=1 / (128 * 885),
    position_modes=(3, 4, 5),
    multi_turn_modes=(4, 5),
    unshaped={"acceleration": 0, "speed_limit": 0},
    volatile=("p_gain", "i_gain", "d_gain", "duty_limit", "current_limit"),
)

# Bits of the XM430's `drive_mode`, its current-limited `mode`, and the STS3215's `phase`.
REVERSED, TIME_BASED = 0x01, 0x04
CURRENT_BASED_POSITION = 5
MULTI_TURN_FEEDBACK = 0x10

SERVO_MODELS = {"sts3215": STS3215, "xm430": XM430}


def servo_model(arm: ArmType) -> ServoModel:
    if arm.servo.name not in SERVO_MODELS:
        raise InputError(
            f"The arm type '{arm.name}' has no serial servo bus. "
            f"Use an arm with {' or '.join(SERVO_MODELS)} servos, such as so101 or omx."
        )
    return SERVO_MODELS[arm.servo.name]
