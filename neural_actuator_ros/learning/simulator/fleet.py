"""Hundreds of servo-driven arms at once, each one different, to make training data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics.model import load_chain
from neural_actuator_ros.physics.servo import servo_records, warmth
from neural_actuator_ros.physics.stepper import Stepper
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.harder import draw_profile, has_ranges
from neural_actuator_ros.simulation.playback import channels_of, plain_inputs, play_back
from neural_actuator_ros.simulation.registers import quantise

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
_VOLTMETER_SPREAD = 0.07  # V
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
    script: Script,
    layout: Layout,
    profile: Profile,
    random: np.random.Generator,
    harder_share: float = 0.0,
) -> list[Trajectory]:
    """Return each arm's telemetry, at the layout's period.

    The arms lie close to the profile, but for a share that differs as other people's arms do.
    """
    arm, family, period = layout.arm, layout.arm.servo, layout.period
    frames, arms, joints = script.goal.shape
    stepper = Stepper(arm, profile, script.start)
    chains, servos, shafts = stepper.chains, stepper.servos, stepper.shafts
    for name, spread in _SPREADS.items():
        servos[name] *= random.lognormal(0.0, spread, (arms, 1))
        servos[name] *= random.lognormal(0.0, spread, (arms, joints))
    for index in np.flatnonzero(random.random(arms) < harder_share * has_ranges(arm)).tolist():
        drawn = draw_profile(arm, profile, random)
        chains[index], servos[index] = load_chain(arm, drawn), servo_records(drawn.servos, family)
    chains.gravity *= random.lognormal(0.0, _MASS_SPREAD, arms)
    chains.tool_offset += random.normal(0.0, _GRASP_SPREAD, (arms, 3))
    temperature = random.uniform(25, 50, (arms, 1)) + random.normal(0.0, 3.0, (arms, joints))
    servos.stall_torque *= warmth(servos, temperature)
    shafts.voltage = servos.supply_voltage * random.uniform(0.985, 1.025, (arms, 1))
    shafts.resolution = family.position_step
    resistance = random.uniform(0.1, 0.6, arms) * (not family.senses_torque)

    # A first frame is added, in which the gears settle and take up the first goal.
    rows, goals = np.maximum(np.arange(-1, frames), 0), quantise(script.goal, family.position_step)
    inputs = plain_inputs(stepper, goals[rows])
    noise = servos.torque_noise * random.uniform(0.2, 1.0, (arms, 1))
    kicks = noise * np.sqrt(2 * period / _NOISE_TIME) * random.normal(size=inputs.shape)
    inputs.disturbance = lfilter([1.0], [1.0, period / _NOISE_TIME - 1], kicks, axis=0)
    if arm.gripper is not None:
        inputs.least_duty[..., -1] = -script.jaw_limit[rows]
        inputs.lower[:-1, :, -1] = script.jaw_stop
    durations, time = np.full(len(rows), period), period * np.arange(frames, dtype=np.float64)
    states = play_back(stepper, inputs, script.force[rows], durations, resistance, temperature)[1:]
    states.voltage += random.normal(0.0, _VOLTMETER_SPREAD, (arms, joints))

    channels = channels_of(family, time, states, random) | {"goal": goals, "force": script.label}
    recordings = []
    for index, length in enumerate(script.lengths):
        own: dict[str, Any] = {name: values[:, index] for name, values in channels.items()}
        recordings.append(Trajectory(arm, time, p_gain=servos.p_gain[index], **own)[:length])
    return recordings
