"""Which frames the estimator can trust, and what is wrong with the others."""

import math

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError

MAX_GAP = 0.5  # s; after a longer one the force may be anything
_MAX_ANGLE = 7.0  # rad; past a full turn
_MAX_SPEED = 15.0  # rad/s; three times the servos' own
_MAX_JUMP = 0.15  # rad that jitter in the stamps can add to a step
_VOLTS = (3.0, 30.0)


class UnusableFrame(Exception):
    """Says why. With `forget`, earlier frames no longer describe the arm either."""

    def __init__(self, problem: str, *, forget: bool = False) -> None:
        super().__init__(problem)
        self.forget = forget


class FrameCheck:
    """Compares each frame with the last good one."""

    def __init__(self, arm: ArmType) -> None:
        self._arm = arm
        self._last: Frame | None = None

    def reset(self) -> None:
        self._last = None

    def channels(self, frame: Frame) -> tuple[Array | None, ...]:
        """Return its usable goal, duty, voltage and effort, or raise `UnusableFrame`."""
        arm = self._arm
        if len(frame.position) != len(arm.joints):
            raise InputError(
                f"The frame has {len(frame.position)} joints, and the {arm.name} has "
                f"{len(arm.joints)}. Give them in this order: {', '.join(arm.joint_names)}."
            )
        powered = frame.torque_enabled
        if powered is not None and not all(powered[arm.arm_joints].tolist()):
            limp = self._names(~powered)
            raise UnusableFrame(f"Torque is off in {limp}. Switch it on.", forget=True)
        if not _within(frame.position, -_MAX_ANGLE, _MAX_ANGLE):
            raise self._out_of_range("position", frame.position, _MAX_ANGLE, "radians")
        self._check_time(frame)
        goal = self._optional("goal", frame.goal, _MAX_ANGLE, "radians")
        duty = self._optional("duty", frame.duty, 1.05, "a share of full power, -1 to 1")
        sensed = frame.effort if arm.servo.senses_torque else None
        effort = self._optional("effort", sensed, 1e3, "N·m")
        if goal is None and duty is None and effort is None:
            raise UnusableFrame("Goal and duty are both missing or NaN. Give one for every joint.")
        voltage = frame.voltage
        if voltage is not None and not _within(voltage, *_VOLTS):
            if np.isfinite(voltage).all():
                raise UnusableFrame(f"The voltage reads {voltage.tolist()}. Give it in volts.")
            voltage = None
        self._last = frame
        return goal, duty, voltage, effort

    def goal(self, values: ArrayLike) -> Array:
        """Return goals given outside a frame, or raise `InputError`."""
        goal = Frame(0.0, values).position
        if len(goal) != len(self._arm.joints) or not _within(goal, -_MAX_ANGLE, _MAX_ANGLE):
            names = ", ".join(self._arm.joint_names)
            raise InputError(f"The goal is {goal.tolist()}. Give radians for each of {names}.")
        return goal

    def _check_time(self, frame: Frame) -> None:
        if not math.isfinite(frame.time):
            raise UnusableFrame("The time is NaN. Stamp each frame, in seconds.")
        if self._last is None:
            return
        dt = frame.time - self._last.time
        if dt < 0:
            raise UnusableFrame(f"Time ran backwards by {-dt:.3g} s. Check the clock.", forget=True)
        if dt < 1e-5:
            raise UnusableFrame("The frame repeats the last one's time. Stamp each anew.")
        if dt > MAX_GAP:
            raise UnusableFrame(
                f"A gap of {dt:.3g} s in the telemetry. Check the bus, and the time's unit [s].",
                forget=True,
            )
        step, most = frame.position - self._last.position, _MAX_SPEED * dt + _MAX_JUMP
        if not _within(step, -most, most):
            jumped = self._names(np.abs(step) > most)
            raise UnusableFrame(f"{jumped} jumped faster than a servo can. Check the calibration.")

    def _optional(self, name: str, values: Array | None, limit: float, unit: str) -> Array | None:
        if values is None or _within(values, -limit, limit):
            return values
        if np.isnan(values).any():
            return None
        raise self._out_of_range(name, values, limit, unit)

    def _out_of_range(self, name: str, values: Array, limit: float, unit: str) -> UnusableFrame:
        if np.isnan(values).any():
            missing = self._names(np.isnan(values))
            return UnusableFrame(f"The {name} of {missing} is NaN. Check that the servo answers.")
        joints = self._names(np.abs(values) > limit)
        return UnusableFrame(f"The {name} of {joints} is beyond ±{limit:g}. Give it as {unit}.")

    def _names(self, which: np.ndarray) -> str:
        return ", ".join(self._arm.joint_names[index] for index in np.flatnonzero(which))


def _within(values: Array, lower: float, upper: float) -> bool:
    # On so few values, Python is several times faster than NumPy.
    plain = values.tolist()
    return math.isfinite(sum(plain)) and lower <= min(plain) and max(plain) <= upper
