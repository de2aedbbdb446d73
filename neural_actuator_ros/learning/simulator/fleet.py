"""Hundreds of servo-driven arms at once, each a little off its profile, to make training data.

It follows `arm.servo` like `simulation.Simulator`, but leaves out the inertial coupling between
joints and a payload's inertia, and so is fast enough to make a million frames for each training.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.servo import (
    ServoParameters,
    friction_budget,
    loop_duty,
    motor_current,
    motor_torque,
)
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.learning.simulator.chain import Links, read_chain
from neural_actuator_ros.learning.simulator.rigid_kernel import (
    SLOTS,
    inverse_dynamics,
    mass_matrix,
    place,
)
from neural_actuator_ros.learning.simulator.spatial import ZERO, compiled
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.simulator import quantise
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm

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
_STEPS = 3  # to a frame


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


@compiled
def _link_terms(
    links: Links, tool_link: int, gravity: Array, grasp: Array, q: Array, v: Array, force: Array
) -> Array:
    """Return the links' bias torque, the external torque and each joint's own inertia."""
    size = len(links)
    placed, work = np.empty((size, SLOTS, 6)), np.empty((size, SLOTS, 6))
    terms, mass, still = np.empty((3, len(q), size)), np.empty((size, size)), np.zeros(size)
    for b in range(len(q)):
        place(links, (grasp[b, 0], grasp[b, 1], grasp[b, 2]), q[b], placed)
        inverse_dynamics(placed, (gravity[b], tool_link, ZERO), v[b], still, work, terms[0, b])
        pull = -force[b, 0], -force[b, 1], -force[b, 2]
        inverse_dynamics(placed, (0.0, tool_link, pull), still, still, work, terms[1, b])
        mass_matrix(links, placed, mass)
        for i in range(size):
            terms[2, b, i] = mass[i, i] - links[i].armature
    return terms


def play(
    script: Script, layout: Layout, profile: Profile, random: np.random.Generator
) -> list[Trajectory]:
    """Return each arm's telemetry, at the layout's period."""
    arm, family, period = layout.arm, layout.arm.servo, layout.period
    chain, step = read_chain(TorqueDrivenArm(layout, profile)), period / _STEPS
    frames, arms, joints = script.goal.shape
    servos = _randomised(profile.servos, random, arms)
    gravity = chain.gravity * random.lognormal(0.0, _MASS_SPREAD, arms)
    grasp = chain.tool_offset + random.normal(0.0, _GRASP_SPREAD, (arms, 3))
    supply = servos.supply_voltage * random.uniform(0.985, 1.025, (arms, 1))
    resistance = random.uniform(0.1, 0.6, (arms, 1)) * (not family.senses_torque)
    noise_size = servos.torque_noise * random.uniform(0.2, 1.0, (arms, 1))
    goals = quantise(script.goal, family.position_step)

    q, voltage = script.start.copy(), supply.copy()
    v, noise = np.zeros((2, arms, joints))
    log = np.empty((5, frames, arms, joints))
    for row in range(frames):
        # The row's goal has only just been sent, so this frame still ran on the one before.
        before = max(row - 1, 0)
        noise += period / _NOISE_TIME * -noise
        noise += np.sqrt(2 * period / _NOISE_TIME) * noise_size * random.normal(size=q.shape)
        bias, external, inertia = _link_terms(
            chain.links, chain.tool_link, gravity, grasp, q, v, script.force[before]
        )
        load, momentum_rate = external - bias + noise, (inertia + servos.armature) / step
        for _ in range(_STEPS):
            error = goals[before] - quantise(q, family.position_step)
            duty = loop_duty(servos, family, error, v)
            if arm.gripper is not None:
                duty[:, -1] = np.maximum(duty[:, -1], -script.jaw_limit[before])
            motor = motor_torque(servos, duty, voltage) + family.senses_torque * bias
            net, budget = momentum_rate * v + motor + load, friction_budget(servos, motor, load, v)
            v = (net - np.clip(net, -budget, budget)) / (momentum_rate + servos.viscous)
            if arm.gripper is not None:
                v[:, -1] = np.maximum(
                    v[:, -1], np.minimum(script.jaw_stop[row] - q[:, -1], 0) / step
                )
            q += step * v
        current = motor_current(family, duty, voltage, v)
        voltage = (voltage + supply - resistance * np.abs(current * duty).sum(1, keepdims=True)) / 2
        log[:, row] = q, duty, current, motor, np.broadcast_to(voltage, q.shape)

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


def _randomised(servos: ServoParameters, random: np.random.Generator, arms: int) -> ServoParameters:
    changed = {
        name: getattr(servos, name)
        * random.lognormal(0.0, spread, (arms, 1))
        * random.lognormal(0.0, spread, (arms, len(servos.p_gain)))
        for name, spread in _SPREADS.items()
    }
    return replace(servos, **changed)
