"""The laws of a geared position servo: its loop, its motor and its friction.

Every function takes arrays with joints on the last axis. Torques are at the output shaft, positive
in the joint's direction. The `load` is what the links exert on the shaft: gravity, inertia and
contact together.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo_family import ServoFamily

_RATED_VOLTAGE = 12.0
# At 1 the gears would lock under any load, and the motor could say nothing about it.
_LOCKING = 0.9


@dataclass(frozen=True, eq=False)
class ServoParameters:
    """One value a joint for each parameter.

    Attributes:
        p_gain: The P gain register at which `position_gain` holds.
        position_gain: Duty per radian of position error.
        velocity_gain: Duty taken off per rad/s.
        startup_duty: Duty added as soon as the error leaves the dead zone.
        max_duty: Where the loop saturates.
        stall_torque: Motor torque at full duty and `supply_voltage`, before friction [N·m].
        supply_voltage: The supply assumed where telemetry has none [V].
        viscous: Back-EMF and viscous friction [N·m·s/rad].
        armature: Rotor inertia at the shaft [kg·m²].
        coulomb: Friction without load [N·m].
        motor_friction: Friction per unit of motor torque.
        load_friction: Friction per unit of load.
        stiction: Extra share of friction at rest.
        stribeck_speed: Speed over which that share fades [rad/s].
        zero_offset: The URDF angle when the servo reads zero [rad].
        torque_noise: What these laws leave unexplained in a moving joint [N·m].
    """

    p_gain: Array = field(metadata={"bounds": (1e-3, 2e4)})
    position_gain: Array = field(metadata={"bounds": (1e-3, 1e3)})
    velocity_gain: Array = field(metadata={"bounds": (-1.0, 10.0)})
    startup_duty: Array = field(metadata={"bounds": (0.0, 0.2)})
    max_duty: Array = field(metadata={"bounds": (0.01, 1.0)})
    stall_torque: Array = field(metadata={"bounds": (0.01, 1e3)})
    supply_voltage: Array = field(metadata={"bounds": (3.0, 60.0)})
    viscous: Array = field(metadata={"bounds": (0.0, 1e2)})
    armature: Array = field(metadata={"bounds": (1e-4, 10.0)})
    coulomb: Array = field(metadata={"bounds": (0.0, 1e2)})
    motor_friction: Array = field(metadata={"bounds": (0.0, 0.8)})
    load_friction: Array = field(metadata={"bounds": (0.0, 0.8)})
    stiction: Array = field(metadata={"bounds": (0.0, 2.0)})
    stribeck_speed: Array = field(metadata={"bounds": (1e-3, 10.0)})
    zero_offset: Array = field(metadata={"bounds": (-np.pi, np.pi)})
    torque_noise: Array = field(metadata={"bounds": (1e-4, 1e2)})

    def __getitem__(self, joints: Any) -> "ServoParameters":
        return ServoParameters(**{f.name: getattr(self, f.name)[joints] for f in fields(self)})

    def at_p_gain(self, p_gain: Array) -> "ServoParameters":
        """Return the parameters for other P gain registers; NaN keeps a joint's own."""
        p_gain = np.where(p_gain > 0, p_gain, self.p_gain)
        return replace(self, p_gain=p_gain, position_gain=self.position_gain * p_gain / self.p_gain)


def loop_duty(servo: ServoParameters, family: ServoFamily, error: Array, velocity: Array) -> Array:
    """Return the duty that the position loop sets for `error` = goal − position [rad]."""
    engaged = (np.abs(error) - family.dead_zone) / family.position_step
    push = servo.position_gain * error + np.copysign(servo.startup_duty, error)
    duty = push * np.minimum(np.maximum(engaged, 0.0), 1.0) - servo.velocity_gain * velocity
    return np.minimum(np.maximum(duty, -servo.max_duty), servo.max_duty)


def motor_torque(servo: ServoParameters, duty: Array, voltage: Array | float | None) -> Array:
    """Return the motor's torque at standstill [N·m]; back-EMF counts as `viscous`."""
    torque = servo.stall_torque * duty
    return torque if voltage is None else torque * voltage / servo.supply_voltage


def motor_current(
    family: ServoFamily, duty: Array, voltage: Array | float, velocity: Array
) -> Array:
    """Return the winding current [A]."""
    return family.stall_current * (duty * voltage / _RATED_VOLTAGE - velocity / family.free_speed)


def friction_budget(servo: ServoParameters, motor: Array, load: Array, velocity: Array) -> Array:
    """Return the friction of a moving joint, and the most that can hold a still one [N·m]."""
    geared = np.abs(servo.motor_friction * motor - servo.load_friction * load)
    return (servo.coulomb + geared) * _stribeck(servo, velocity)


def spare_torque(
    servo: ServoParameters, motor: Array, velocity: Array, acceleration: Array
) -> Array:
    """Return what the rotor leaves of the motor's torque for dry friction and the load [N·m]."""
    return motor - servo.viscous * velocity - servo.armature * acceleration


def balancing_load(
    servo: ServoParameters, motor: Array, spare: Array, velocity: Array, slip: Array
) -> Array:
    """Return the load [N·m] at which `spare` + load = `slip` · `friction_budget`.

    `slip` is 1 in a joint that moves up its angle, -1 in one that moves down, and anywhere
    between in a stuck one.
    """
    scale = slip * _stribeck(servo, velocity)
    rest = scale * servo.coulomb - spare
    geared = scale * (servo.motor_friction * motor)
    share = np.minimum(np.maximum(scale * servo.load_friction, -_LOCKING), _LOCKING)
    # One solution for each side of the budget's absolute value.
    driving, driven = (rest + geared) / (1 + share), (rest - geared) / (1 - share)
    return np.where((driving - driven) * slip > 0, driving, driven)


def _stribeck(servo: ServoParameters, velocity: Array) -> Array:
    return 1 + servo.stiction * np.exp(-np.abs(velocity) / servo.stribeck_speed)
