"""A simulated servo's heat and supply, and how its true values show in its registers."""

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo_family import ServoFamily
from neural_actuator_ros.physics.compiling import Record, jitable

IDLE_TEMPERATURE = 32.0  # °C
SUPPLY_RESISTANCE = 0.3  # Ω
_HEATING = 0.25  # °C/s per A²: a jaw stalled at half duty passes 50 °C within a minute
_COOLING_TIME = 600.0  # s
_VOLTAGE_NOISE = 0.04  # V


@jitable
def warmed(temperature: Record, idle: Record, current: Record, duration: float) -> Record:
    """Return the temperature [°C] after `duration` [s] with a winding current [A]."""
    return temperature + (_HEATING * current**2 - (temperature - idle) / _COOLING_TIME) * duration


@jitable
def sagged(voltage: float, supply: float, drop: float) -> float:
    """Return the next frame's voltage, under a load that costs the supply `drop` [V]."""
    # Halfway each frame, as capacitors would; at once, a weak supply would oscillate.
    return (voltage + max(supply - drop, 0.0)) / 2


def read_registers(
    family: ServoFamily, true: dict[str, Array], random: np.random.Generator
) -> dict[str, Array]:
    """Return the channels that these servos report, given the true values of all by name."""
    position = quantise(true["position"], family.position_step)
    velocity = quantise(true["velocity"], family.velocity_step)
    if family.senses_torque:
        return {"position": position, "velocity": velocity, "effort": true["effort"].copy()}
    # An unsigned current is that of the supply, which flows only while the bridge is on.
    current = true["current"] if family.signed_current else np.abs(true["current"] * true["duty"])
    return {
        "position": position,
        "velocity": velocity,
        "duty": quantise(true["duty"], family.duty_step),
        "current": quantise(current, family.current_step),
        "voltage": (true["voltage"] + random.normal(0.0, _VOLTAGE_NOISE, position.shape)).round(1),
        "temperature": true["temperature"].round(),
    }


def quantise(values: Array, step: float) -> Array:
    return np.rint(values / step) * step
