"""What a servo's temperature, supply and fault bits mean, and what to do about them."""

import math
import statistics
from collections import deque

from neural_actuator_ros.arm.frame import Fault, Frame
from neural_actuator_ros.arm.servo_family import ServoFamily, ServoInfo
from neural_actuator_ros.arm.status import Code, Finding, Level

_WARM_MARGIN, _HOT_MARGIN = 20.0, 10.0  # °C under the servo's limit
_SAG_SHARE = 0.8  # healthy arms dip to 0.85 of their supply under load
_MEMORY = 10.0  # s for which a brief event stays in the diagnostics
_LOW_VOLTAGE_SERVO = 9.0  # V; a stored maximum below this marks the 7.4 V variant
_HIGH_VOLTAGE_SERVO = 13.0  # V; and one above this the 12 V variant

_FAULTS = {
    Fault.VOLTAGE: "Voltage fault. Check the power supply.",
    Fault.ENCODER: "Encoder fault. Cycle the power, and replace the servo if it stays.",
    Fault.TEMPERATURE: "Overheated. Support the arm, let the servo cool, then switch torque on.",
    Fault.CURRENT: "Overcurrent. Free the joint, check its cable, then switch torque on.",
    Fault.OVERLOAD: (
        "Overload. Remove the load and support the arm, then switch torque off and on, "
        "or cycle the power."
    ),
}


class ServoWatch:
    """Follows one servo from frame to frame."""

    def __init__(self, index: int, info: ServoInfo, family: ServoFamily) -> None:
        self._index, self._info = index, info
        known = math.isfinite(info.temperature_limit)
        self._limit = info.temperature_limit if known else family.temperature_limit
        # Feetech servos now and then report one temperature that is tens of degrees off.
        self._temperatures: deque[float] = deque(maxlen=9)
        self._voltages: deque[float] = deque(maxlen=3)
        self._temperature = self._voltage = self._usual_voltage = self._sag = math.nan
        self._faults = 0
        self._time = 0.0
        self._sag_time = self._reset_time = -math.inf

    @property
    def hot(self) -> bool:
        overheated = bool(self._faults & Fault.TEMPERATURE.value)
        return overheated or self._temperature >= self._limit - _HOT_MARGIN

    def update(self, frame: Frame) -> None:
        """Filter this servo's readings in a frame, and record them."""
        temperature = voltage = math.nan
        if frame.temperature is not None:
            self._temperatures.append(frame.temperature.item(self._index))
            if len(self._temperatures) >= 3:
                temperature = statistics.median_low(self._temperatures)
        if frame.voltage is not None:
            self._voltages.append(frame.voltage.item(self._index))
            voltage = statistics.median_low(self._voltages)
        faults = 0 if frame.faults is None else int(frame.faults[self._index])
        self.record(frame.time, faults, temperature, voltage)

    def record(self, time: float, faults: int, temperature: float, voltage: float) -> None:
        """Take readings that are free of glitches [°C and V]; NaN is no reading."""
        if time < self._time:
            self._sag_time = self._reset_time = -math.inf
        self._time, self._faults = time, faults
        self._temperature, self._voltage = temperature, voltage
        if faults & Fault.RESET.value:
            self._reset_time = time
        if math.isnan(self._usual_voltage) or voltage > self._usual_voltage:
            self._usual_voltage = voltage
        if voltage < _SAG_SHARE * self._usual_voltage:
            self._sag, self._sag_time = voltage, time

    def values(self) -> dict[str, str]:
        info = self._info
        values = {"model": info.model, "firmware": info.firmware}
        if math.isfinite(self._voltage):
            values["voltage [V]"] = f"{self._voltage:.1f}"
        if math.isfinite(info.max_voltage):
            values["voltage limits [V]"] = f"{info.min_voltage:.1f} to {info.max_voltage:.1f}"
        if math.isfinite(self._temperature):
            values["temperature [°C]"] = f"{self._temperature:.0f}"
        names = [str(fault.name).lower() for fault in _FAULTS if self._faults & fault]
        values["faults"] = ", ".join(names) or "none"
        return {key: value for key, value in values.items() if value}

    def findings(self) -> list[Finding]:
        supply = self._supply_findings()
        explained = Fault.VOLTAGE.value * any(each.level is Level.ERROR for each in supply)
        found = [
            Finding(Level.ERROR, Code.SERVO_FAULT, text)
            for fault, text in _FAULTS.items()
            if self._faults & ~explained & fault
        ]
        if self._time - self._reset_time < _MEMORY:
            text = "The servo restarted, as after a brown-out. Check the supply and its cables."
            found.append(Finding(Level.WARN, Code.RESTARTED, text))
        if self._temperature >= self._limit - _WARM_MARGIN:
            text = (
                f"At {self._temperature:.0f} °C; it shuts down at {self._limit:.0f} °C. "
                "Unload it and let it cool."
            )
            found.append(Finding(Level.ERROR if self.hot else Level.WARN, Code.HOT, text))
        return found + supply

    def _supply_findings(self) -> list[Finding]:
        low, high = self._info.min_voltage, self._info.max_voltage
        if self._voltage < low or self._voltage > high:
            remedy = "Use the supply that these servos are made for."
            if high < _LOW_VOLTAGE_SERVO < self._voltage:
                remedy = "This looks like a 7.4 V servo on a 12 V supply: unplug it and use 5 V."
            elif self._voltage < low:
                remedy = f"Check that its plug is in, since USB alone gives 5 V. {remedy}"
            text = f"Supply is {self._voltage:.1f} V; the servo takes {low:.1f} to {high:.1f} V."
            return [Finding(Level.ERROR, Code.SUPPLY, f"{text} {remedy}")]
        if self._usual_voltage < _LOW_VOLTAGE_SERVO and high > _HIGH_VOLTAGE_SERVO:
            text = (
                f"Supply is {self._voltage:.1f} V, but a limit of {high:.1f} V marks a 12 V servo, "
                "which is then too weak. Read its label, and if it says 12 V, plug in 12 V."
            )
            return [Finding(Level.WARN, Code.SUPPLY, text)]
        if self._time - self._sag_time < _MEMORY:
            text = (
                f"Supply sagged from {self._usual_voltage:.1f} to {self._sag:.1f} V. "
                "Use a stronger supply or a lighter load."
            )
            return [Finding(Level.WARN, Code.SUPPLY_SAG, text)]
        return []
