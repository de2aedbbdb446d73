"""What a profile expects a recording's arm to have done."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.stepper import Stepper
from neural_actuator_ros.sensing.networks.model_folder import ModelFolder, read_model_folder
from neural_actuator_ros.simulation.batch import gean
from neural_actuator_ros.simulation.batch.gean_arms import GeanArms
from neural_actuator_ros.simulation.batch.timing import follow_in_time
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.playback import channels_of, plain_inputs, play_back
from neural_actuator_ros.simulation.registers import IDLE_TEMPERATURE, SUPPLY_RESISTANCE

_log = logging.getLogger(__name__)

_LONGEST_STEP = 2.0  # s; by then the arm has settled


def predict(recording: Trajectory, profile: Profile | None = None) -> Trajectory:
    """Simulate from the first pose, with the goals and force labels and no other telemetry."""
    goals, durations = _schedule(recording)
    arm, time, family = recording.arm, recording.time, recording.arm.servo
    profile = load_profile(arm, profile)
    if recording.p_gain is not None:
        profile = replace(profile, servos=profile.servos.at_p_gain(recording.p_gain))
    stepper = Stepper(arm, profile, recording.position[:1])
    stepper.shafts.resolution = family.position_step
    inputs, force = plain_inputs(stepper, goals[:, None]), recording.force_or_zero()[:, None]
    resistance = SUPPLY_RESISTANCE * (not family.senses_torque)
    states = play_back(stepper, inputs, force, durations, resistance, IDLE_TEMPERATURE)
    registers = channels_of(family, time, states, np.random.default_rng(0))
    channels: dict[str, Any] = {name: values[:, 0] for name, values in registers.items()}
    if not family.senses_torque:
        channels["torque_enabled"] = np.ones(goals.shape, dtype=bool)
    channels |= {"goal": goals, "force": recording.force, "p_gain": recording.p_gain}
    return Trajectory(arm, time, **channels)


def predict_with(model: str | Path, recording: Trajectory, profile: Profile) -> Trajectory:
    """Predict by the profile's physics, or by a trained model's name or folder."""
    if model in ("default", "physics"):
        return predict(recording, profile)
    folder = read_model_folder(model, recording.arm)
    if folder.kind == gean.KIND:
        position = _follow_gean(folder, recording)
    elif folder.kind == "neural-actuator":
        position = roll_out(folder, recording, profile).position
    else:
        raise InputError(
            f"{folder.path} is a '{folder.kind}' model, which cannot drive a simulation. "
            "Give physics, or a neural-actuator or gean model."
        )
    return Trajectory(
        recording.arm, recording.time, position, recording.goal, force=recording.force
    )


def _follow_gean(folder: ModelFolder, recording: Trajectory) -> Array:
    goals, durations = _schedule(recording)
    if recording.force_or_zero().any():
        _log.warning("A gean model knows only free motion, so the force labels have no effect.")
    arms = GeanArms(recording.arm, gean.load_ensemble(folder, recording.arm))
    return follow_in_time(arms, recording.position[0], goals, np.cumsum(durations) - durations)


def _schedule(recording: Trajectory) -> tuple[Array, Array]:
    """Return each row's goals, and for how long to simulate them [s]."""
    if recording.goal is None or not np.isfinite(recording.goal).all():
        raise InputError(f"{recording.source} lacks goals. Record the commands for every joint.")
    durations = np.diff(recording.time, append=recording.time[-1])
    return recording.goal, np.minimum(durations, _LONGEST_STEP)
