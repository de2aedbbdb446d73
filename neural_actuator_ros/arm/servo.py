"""The parameters of a geared position servo. Its laws are in `physics/servo.py`."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from neural_actuator_ros.arm.frame import Array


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
        delay: From the sending of a goal to its arrival [s].
        ramp: The time in which the servo's inner goal gains 1 rad/s [s]; 0 if it jumps.
        least_goal, most_goal: The range to which the servo clamps its goals [rad].
        overload_duty: A still servo that passes it is cut back two seconds later.
        protective_duty: What it is cut back to.
        compliance: The gears' wind-up [rad/(N·m)].
        play: The angle through which the shaft turns freely between the gears' flanks [rad].
        temperature: At which `stall_torque` holds [°C].
        heat_loss: The share of that torque which each degree more costs.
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
    # A file that lacks one of these gets its `default`; for None, the servo family's typical value.
    delay: Array = field(metadata={"bounds": (0.0, 0.2), "default": 0.0})
    ramp: Array = field(metadata={"bounds": (0.0, 1.0), "default": 0.0})
    least_goal: Array = field(metadata={"bounds": (-7.0, 7.0), "default": -7.0})
    most_goal: Array = field(metadata={"bounds": (-7.0, 7.0), "default": 7.0})
    overload_duty: Array = field(metadata={"bounds": (0.01, 1.0), "default": None})
    protective_duty: Array = field(metadata={"bounds": (0.01, 1.0), "default": 0.2})
    compliance: Array = field(metadata={"bounds": (1e-6, 0.2), "default": None})
    play: Array = field(metadata={"bounds": (0.0, 0.2), "default": None})
    temperature: Array = field(metadata={"bounds": (-20.0, 100.0), "default": 35.0})
    heat_loss: Array = field(metadata={"bounds": (0.0, 0.01), "default": 0.0})

    def __getitem__(self, joints: Any) -> "ServoParameters":
        return ServoParameters(**{f.name: getattr(self, f.name)[joints] for f in fields(self)})

    def at_p_gain(self, p_gain: Array) -> "ServoParameters":
        """Return the parameters for other P gain registers; NaN keeps a joint's own."""
        p_gain = np.where(p_gain > 0, p_gain, self.p_gain)
        return replace(self, p_gain=p_gain, position_gain=self.position_gain * p_gain / self.p_gain)
