"""Hundreds of servo-driven arms at once, each a little off its profile, to make training data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.servo import motor_current
from neural_actuator_ros.physics.stepper import Stepper
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.simulator import quantise

_SPREADS = {
    "stall_torque": 0.025,
    "viscous": 0.1,
    "armature": 0.15,
    "coulomb": 0.15,
    "motor_friction": 0.08,
    "load_friction": 0.08,
    "stiction": 0.4,
    "position_gain": 0.005,
    "velocity_gain": 0.3,
    "startup_duty": 0.1,
}
"""Standard deviations of the logarithms, drawn once for each arm and again for each joint."""
_MASS_SPREAD = 0.03
_GRASP_SPREAD = 0.008  # m between the tool frame and where a load acts
_NOISE_TIME = 0.5  # s for which unexplained torque persists


@dataclass(frozen=True, eq=False)
class Script:
    """What happens to each arm. Arrays start with (frames, arms), unless said otherwise.

    Attributes:
        start: The first pose, of shape (arms, joints) [rad].
        force: What acts on the tool, in base axes [N]. The recordings are given `label`.
        jaw_stop: The angle [rad] below which an object blocks the gripper.
        jaw_limit: The most duty with which the gripper closes.
        lengths: How many of the frames to keep, for each arm.
    """

    start: Array
    goal: Array
    force: Array
    label: Array
    jaw_stop: Array
    jaw_limit: Array
    lengths: NDArray[np.intp]


def play(
    script: Script, layout: Layout, profile: Profile, random: np.random.Generator
) -> list[Trajectory]:
    """Return each arm's telemetry, at the layout's period."""
    arm, family, period = layout.arm, layout.arm.servo, layout.period
    frames, arms, joints = script.goal.shape
    stepper = Stepper(arm, profile, script.start)
    chains, servos, shafts = stepper.chains, stepper.servos, stepper.shafts
    for name, spread in _SPREADS.items():
        servos[name] *= random.lognormal(0.0, spread, (arms, 1))
        servos[name] *= random.lognormal(0.0, spread, (arms, joints))
    chains.gravity *= random.lognormal(0.0, _MASS_SPREAD, arms)
    chains.tool_offset += random.normal(0.0, _GRASP_SPREAD, (arms, 3))
    shafts.voltage = supply = servos.supply_voltage * random.uniform(0.985, 1.025, (arms, 1))
    shafts.resolution = family.position_step
    resistance = random.uniform(0.1, 0.6, (arms, 1)) * (not family.senses_torque)
    noise = servos.torque_noise * random.uniform(0.2, 1.0, (arms, 1))
    noise *= np.sqrt(2 * period / _NOISE_TIME)
    goals, log = quantise(script.goal, family.position_step), np.empty((5, frames, arms, joints))
    for row in range(frames):
        # The row's goal has only just been sent, so this frame still ran on the one before.
        before = max(row - 1, 0)
        shafts.disturbance *= 1 - period / _NOISE_TIME
        shafts.disturbance += noise * random.normal(size=noise.shape)
        if arm.gripper is not None:
            shafts.least_duty[:, -1] = -script.jaw_limit[before]
            shafts.lower[:, -1] = script.jaw_stop[row]
        stepper.advance(goals[before], period, script.force[before])
        current = motor_current(servos, shafts.duty, shafts.voltage, shafts.velocity)
        sag = resistance * np.abs(current * shafts.duty).sum(1, keepdims=True)
        shafts.voltage = (shafts.voltage + supply - sag) / 2
        log[:, row] = shafts.position, shafts.duty, current, shafts.motor, shafts.voltage

    channels = _registers(layout, log, random) | {"goal": goals, "force": script.label}
    time = period * np.arange(frames)
    return [
        Trajectory(arm, time, **{name: values[:, b] for name, values in channels.items()})[:length]  # type: ignore[arg-type]
        for b, length in enumerate(script.lengths)
    ]


def _registers(layout: Layout, log: Array, random: np.random.Generator) -> dict[str, Array]:
    family, (position, duty, current, motor, voltage) = layout.arm.servo, log
    position = quantise(position, family.position_step)
    earlier = position[np.maximum(np.arange(len(position)) - 2, 0)]
    velocity = quantise((position - earlier) / (2 * layout.period), family.velocity_step)
    if family.senses_torque:
        return {"position": position, "velocity": velocity, "effort": motor.copy()}
    each = position.shape[1:]
    voltage = voltage + random.normal(0.0, 0.07, each) + random.uniform(-0.04, 0.04, voltage.shape)
    temperature = random.uniform(25, 45, (each[0], 1)) + random.normal(0.0, 3.0, each)
    return {
        "position": position,
        "velocity": velocity,
        "duty": quantise(duty, family.duty_step),
        "current": quantise(current, family.current_step),
        "voltage": voltage.round(1),
        "temperature": np.broadcast_to(temperature.round(), position.shape),
    }
