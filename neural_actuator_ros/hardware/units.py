"""Register values to SI units and back: the one place where the bus's units end."""

import math
from collections.abc import Mapping

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.hardware.calibration import TICK, Calibration, JointScale
from neural_actuator_ros.hardware.registers import (
    STS3215,
    TICKS_PER_TURN,
    VOLT,
    ServoModel,
    servo_model,
)
from neural_actuator_ros.hardware.servo_chain import Sample


def velocity_unit(arm: ArmType) -> float:
    """Return rad/s per count. An STS3215 counts ticks a second, though only in fifties."""
    return TICK if servo_model(arm) is STS3215 else arm.servo.velocity_step


class Units:
    """Converts for one calibrated arm."""

    def __init__(self, arm: ArmType, calibration: Calibration) -> None:
        self._family, self._model = arm.servo, servo_model(arm)
        self._velocity_unit = velocity_unit(arm)
        self._calibrated_zero = np.array([scale.zero for scale in calibration.scales], dtype=float)
        self._zero = self._calibrated_zero.copy()
        self.direction = np.array([scale.direction for scale in calibration.scales])

    def choose_turn(self, sample: Sample, indices: list[int]) -> None:
        """Count these joints' angles within half a turn of zero, and their goals likewise."""
        turns = np.round((sample["position"] - self._calibrated_zero) / TICKS_PER_TURN)
        self._zero[indices] = (self._calibrated_zero + turns * TICKS_PER_TURN)[indices]

    def past_seam(self, index: int) -> bool:
        """Return whether the encoder's seam lies between this joint and its zero."""
        return abs(self._zero[index] - self._calibrated_zero[index]) > TICKS_PER_TURN / 2

    def ticks(self, angles: Array) -> list[int]:
        return np.rint(self._zero + self.direction * angles / TICK).astype(int).tolist()

    def frame(self, time: float, sample: Sample) -> Frame:
        family, direction = self._family, self.direction
        powered = np.array(sample["torque"]) != 0
        position = direction * (sample["position"] - self._zero) * TICK
        current_sign = direction if family.signed_current else np.abs(direction)
        return Frame(
            time,
            position,
            # A limp servo's goal register is a leftover.
            np.where(powered, direction * (sample["goal"] - self._zero) * TICK, position),
            velocity=direction * sample["velocity"] * self._velocity_unit,
            duty=direction * sample["duty"] * self._model.duty_sign * family.duty_step,
            current=current_sign * sample["current"] * family.current_step,
            voltage=[round(count * VOLT, 1) for count in sample["voltage"]],
            temperature=sample["temperature"],
            torque_enabled=powered,
            faults=self.faults(sample),
        )

    def faults(self, sample: Sample) -> list[int]:
        # A Feetech reply repeats its status bits in the error byte, and either may come first.
        errors = sample["error"] if self._model is STS3215 else sample["status"]
        bits = [status | error for status, error in zip(sample["status"], errors, strict=True)]
        return [self._model.faults(status) if status else 0 for status in bits]


def servo_info(model: ServoModel, servo: Mapping[str, int], scale: JointScale) -> ServoInfo:
    lower, upper = scale.limits()
    version = [servo[key] for key in ("firmware", "firmware_minor") if key in servo]
    return ServoInfo(
        model=model.name if servo["model"] == model.number else str(servo["model"]),
        firmware=".".join(map(str, version)),
        p_gain=float(servo["p_gain"]),
        i_gain=float(servo["i_gain"]),
        d_gain=float(servo["d_gain"]),
        min_voltage=round(servo["min_voltage"] * VOLT, 1),
        max_voltage=round(servo["max_voltage"] * VOLT, 1),
        temperature_limit=float(servo["temperature_limit"]),
        lower=lower,
        upper=upper,
        zero_ticks=float(scale.zero),
        overload_duty=servo.get("overload_torque", math.nan) / 100,
        protective_duty=servo.get("protective_torque", math.nan) / 100,
    )
