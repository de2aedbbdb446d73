"""Trouble that shows in a servo's own readings before it does harm."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.hardware.servo_watch import ServoWatch

_BATCH_TIME = 0.5  # s
_LEAST_BATCH = 5  # frames, so that a median can outvote glitches
_TREND_BATCHES, _LEAST_TREND_TIME = 80, 15.0  # s for the latter
_LEAST_RISE = 3.0  # °C; the sensor counts whole degrees
_WARNING_TIME, _ALL_CLEAR_TIME = 180.0, 300.0  # s until the limit
_STILL = 0.03  # rad in a batch
_BEARABLE_DUTY = 0.25  # that a still motor can keep up
_STALL_HEAT = 1.5  # s at full duty beyond that; 8 s at half duty
_OTHER_SUPPLY = 0.25  # of the profile's voltage


class EarlyWarnings:
    """Gathers frames, and goes through them twice a second.

    Attributes:
        temperature: The latest of each servo, free of glitches [°C].
    """

    def __init__(self, arm: ArmType, profile: Profile, duty: Callable[[], Array]) -> None:
        """`duty` gives the latest of each servo, measured or rebuilt."""
        self._duty = duty
        joints = len(arm.joints)
        self._arm, self._usual_supply = arm, profile.servos.supply_voltage
        self._watches = [ServoWatch(i, ServoInfo(), arm.servo) for i in range(joints)]
        self._frames: list[Frame] = []
        self._trend: deque[tuple[float, Array]] = deque(maxlen=_TREND_BATCHES)
        self._unknown = self.temperature = self._supply = np.full(joints, np.nan)
        self._time_left = self._unknown
        self._heat = np.zeros(joints)
        self._heating = self._stalled = np.zeros(joints, dtype=bool)
        self._batches = 0

    def add(self, frame: Frame) -> None:
        self.catch_up()
        if self._frames and not 0 <= frame.time - self._frames[-1].time < _LEAST_TREND_TIME:
            self.flush()
            self._trend.clear()
        self._frames.append(frame)

    def catch_up(self) -> None:
        """Go through the frames so far, if they make a batch."""
        frames = self._frames
        # Frames whose clock stands still must not pile up.
        if len(frames) >= _LEAST_BATCH and (
            frames[-1].time - frames[0].time >= _BATCH_TIME or len(frames) >= 500
        ):
            self.flush()

    def flush(self) -> None:
        """Go through the frames so far."""
        if not self._frames:
            return
        frames, self._frames = self._frames, []
        time = frames[-1].time
        temperatures = _ranked([frame.temperature for frame in frames[::3] + frames[1:3]])
        if temperatures is not None:
            self.temperature = temperatures[(len(temperatures) - 1) // 2]
            self._follow_temperature(time)
        low = self._supply
        if (voltages := _ranked([frame.voltage for frame in frames])) is not None:
            low, self._supply = voltages[2], voltages[len(voltages) // 2]
        faults = [frame.faults for frame in frames if frame.faults is not None]
        bits = np.bitwise_or.reduce(faults).tolist() if faults else [0] * len(low)
        readings = (bits, self.temperature.tolist(), self._supply.tolist(), low.tolist())
        for watch, fault, temperature, usual, least in zip(self._watches, *readings, strict=True):
            for voltage in (usual, least, usual) if least < 0.9 * usual else (usual,):
                watch.record(time, fault, temperature, voltage)
        self._follow_stall(frames[0], frames[-1])

    def findings(self, joint: int) -> list[Finding]:
        found = self._watches[joint].findings()
        if self._heating[joint]:
            text = (
                f"Heating up: about {max(self._time_left[joint], 0):.0f} s until it shuts down. "
                "Lighten its load, or let it rest."
            )
            found.append(Finding(Level.WARN, Code.HEATING, text))
        if self._stalled[joint]:
            gripping = joint == self._arm.gripper
            remedy = "Open the jaw a little." if gripping else "Free it, or lighten its load."
            found.append(
                Finding(
                    Level.WARN,
                    Code.STALLED,
                    f"Straining without moving, which will burn it. {remedy}",
                )
            )
        supply, usual = self._supply[joint], self._usual_supply[joint]
        if abs(supply - usual) > _OTHER_SUPPLY * usual:
            text = (
                f"Supply is {supply:.1f} V, but the profile is for {usual:.1f} V. Check the power "
                "adapter; if it is the right one, run `neural-actuator identify` with it."
            )
            found.append(Finding(Level.WARN, Code.OTHER_SUPPLY, text))
        return found

    def values(self, joint: int) -> dict[str, str]:
        values = self._watches[joint].values()
        if math.isfinite(self._time_left[joint]):
            values["time to thermal limit [s]"] = f"{max(self._time_left[joint], 0):.0f}"
        return values

    def _follow_temperature(self, time: float) -> None:
        self._trend.append((time, self.temperature))
        self._batches += 1
        if self._batches % 4:
            return
        self._time_left = self._unknown
        span = time - self._trend[0][0]
        if span >= _LEAST_TREND_TIME:
            times, temperatures = map(np.array, zip(*self._trend, strict=True))
            times -= times.mean()
            slope = times @ temperatures / (times @ times)
            rising = (slope * span >= _LEAST_RISE) & (
                self.temperature > temperatures[len(times) // 2]
            )
            margin = self._arm.servo.temperature_limit - self.temperature
            self._time_left = margin / np.where(rising, slope, np.nan)
        self._heating = self._time_left < np.where(self._heating, _ALL_CLEAR_TIME, _WARNING_TIME)

    def _follow_stall(self, first: Frame, last: Frame) -> None:
        span = last.time - first.time
        if not span > 0:
            return
        straining = np.minimum(self._duty() ** 2, 1.0) - _BEARABLE_DUTY**2
        still = (np.abs(last.position - first.position) < _STILL) & (straining > 0)
        self._heat = np.where(
            still, self._heat + straining * span, self._heat - _STALL_HEAT * span / 2
        )
        self._heat = np.minimum(np.maximum(self._heat, 0.0), _STALL_HEAT)
        self._stalled = self._heat >= np.where(self._stalled, _STALL_HEAT / 4, _STALL_HEAT)


def _ranked(readings: list[Array | None]) -> Array | None:
    """Return each joint's readings from lowest to highest and then NaN, if there are enough."""
    present = [reading for reading in readings if reading is not None]
    return np.sort(present, axis=0) if len(present) >= 3 else None
