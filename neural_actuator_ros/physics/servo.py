"""The laws of a geared position servo: its loop, its motor and its friction.

    duty   = clip(position_gain·error ± startup_duty − velocity_gain·speed)
    motor  = stall_torque·duty·voltage / supply_voltage
    budget = (coulomb + |motor_friction·motor − load_friction·load|)·(1 + stiction·exp(−|speed|/vₛ))
    armature·acceleration = motor − viscous·speed + load − friction,  with |friction| ≤ budget
    shaft  = rotor + compliance·load ± play/2

The friction law follows Rhoban's BAM. Torques are at the output shaft, positive in the joint's
direction. The `load` is what the links exert on the shaft: gravity, inertia and contact together.
Each law takes one `SERVO` record in compiled code, or an array of them from NumPy.
"""

from dataclasses import fields

import numpy as np

from neural_actuator_ros.arm.servo import ServoParameters
from neural_actuator_ros.arm.servo_family import ServoFamily
from neural_actuator_ros.physics.compiling import Record, blank, jitable, record

_RATED_VOLTAGE = 12.0
# At 1 the gears would lock under any load, and the motor could say nothing about it.
_LOCKING = 0.9
_OF_PROFILE = [field.name for field in fields(ServoParameters)]
_OF_FAMILY = ["position_step", "dead_zone", "backlash", "stall_current", "free_speed"]

SERVO = record(**dict.fromkeys(_OF_PROFILE + _OF_FAMILY, float), senses_torque=bool)


def servo_records(parameters: ServoParameters, family: ServoFamily) -> Record:
    """Return one `SERVO` a joint, after any leading axes that the parameters have."""
    values = {name: getattr(parameters, name) for name in _OF_PROFILE}
    servos = blank(SERVO, *np.broadcast_shapes(*map(np.shape, values.values())))
    values |= {name: getattr(family, name) for name in (*_OF_FAMILY, "senses_torque")}
    for name, value in values.items():
        servos[name] = value
    return servos


@jitable
def clip(value: Record, lower: Record, upper: Record) -> Record:
    return np.minimum(np.maximum(value, lower), upper)


@jitable
def loop_duty(servo: Record, error: Record, velocity: Record) -> Record:
    """Return the duty that the position loop sets for `error` = goal − position [rad]."""
    engaged = clip((abs(error) - servo.dead_zone) / servo.position_step, 0.0, 1.0)
    push = servo.position_gain * error + np.copysign(servo.startup_duty, error)
    return clip(push * engaged - servo.velocity_gain * velocity, -servo.max_duty, servo.max_duty)


@jitable
def motor_torque(servo: Record, duty: Record, voltage: Record) -> Record:
    """Return the motor's torque at standstill [N·m]; back-EMF counts as `viscous`."""
    return servo.stall_torque * duty * voltage / servo.supply_voltage


@jitable
def warmth(servo: Record, temperature: Record) -> Record:
    """Return the share of its torque that the motor has at a temperature [°C]."""
    return 1 - servo.heat_loss * (temperature - servo.temperature)


@jitable
def gear_load(servo: Record, twist: Record, give: Record) -> Record:
    """Return the load [N·m] in gears whose shaft leads their rotor by `twist` − `give`·load [rad].

    `give` is how far the two yield to that load within a step, which makes the step implicit.
    """
    return (twist - clip(twist, -servo.play / 2, servo.play / 2)) / (servo.compliance + give)


@jitable
def gear_twist(servo: Record, load: Record) -> Record:
    """Return by how much the shaft leads the rotor under a steady load [rad]."""
    return servo.compliance * load + np.sign(load) * servo.play / 2


@jitable
def motor_current(servo: Record, duty: Record, voltage: Record, velocity: Record) -> Record:
    """Return the winding current [A]."""
    return servo.stall_current * (duty * voltage / _RATED_VOLTAGE - velocity / servo.free_speed)


@jitable
def friction_budget(servo: Record, motor: Record, load: Record, velocity: Record) -> Record:
    """Return the friction of a moving joint, and the most that can hold a still one [N·m]."""
    return sliding_friction(servo, motor, load) * stribeck(servo, velocity)


@jitable
def sliding_friction(servo: Record, motor: Record, load: Record) -> Record:
    return servo.coulomb + abs(servo.motor_friction * motor - servo.load_friction * load)


@jitable
def balancing_load(
    servo: Record, motor: Record, spare: Record, velocity: Record, slip: Record
) -> Record:
    """Return the load [N·m] at which `spare` + load = `slip` · `friction_budget`.

    `spare` is what the rotor leaves of the motor's torque. `slip` is 1 in a joint that moves up
    its angle, -1 in one that moves down, and anywhere between in a stuck one.
    """
    scale = slip * stribeck(servo, velocity)
    rest = scale * servo.coulomb - spare
    geared = scale * (servo.motor_friction * motor)
    share = clip(scale * servo.load_friction, -_LOCKING, _LOCKING)
    # One solution for each side of the budget's absolute value.
    driving, driven = (rest + geared) / (1 + share), (rest - geared) / (1 - share)
    return driven + (driving - driven) * ((driving - driven) * slip > 0)


@jitable
def stribeck(servo: Record, velocity: Record) -> Record:
    return 1 + servo.stiction * np.exp(-abs(velocity) / servo.stribeck_speed)
