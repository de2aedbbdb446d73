"""What a profile expects a recording's arm to have done."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.model_folder import read_model_folder
from neural_actuator_ros.simulation.network_rollout import roll_out
from neural_actuator_ros.simulation.simulator import Simulator

_LONGEST_STEP = 2.0  # s; by then the arm has settled


def predict(recording: Trajectory, profile: Profile | None = None) -> Trajectory:
    """Simulate from the first pose, with the goals and force labels and no other telemetry."""
    if recording.goal is None or not np.isfinite(recording.goal).all():
        raise InputError(f"{recording.source} lacks goals. Record the commands for every joint.")
    simulator = Simulator(recording.arm, profile, position=recording.position[0])
    if recording.p_gain is not None:
        simulator.p_gain = recording.p_gain
    durations = np.minimum(np.diff(recording.time, append=recording.time[-1]), _LONGEST_STEP)
    frames = []
    rows = zip(recording.time, recording.goal, recording.force_or_zero(), durations, strict=True)
    for time, simulator.goal, simulator.force_in_base, duration in rows:
        frames.append(simulator.frame(time))
        simulator.advance(duration)
    predicted = Trajectory.from_frames(recording.arm, frames, recording.force)
    return replace(predicted, p_gain=recording.p_gain)


def predict_with(model: str | Path, recording: Trajectory, profile: Profile) -> Trajectory:
    """Predict by the profile's physics, or by a trained model's name or folder."""
    if model in ("default", "physics"):
        return predict(recording, profile)
    folder = read_model_folder(model, recording.arm)
    if folder.kind != "neural-actuator":
        raise InputError(
            f"{folder.path} is a '{folder.kind}' model, which cannot drive a simulation. "
            "Give physics or a neural-actuator model."
        )
    position = roll_out(folder, recording, profile).position
    return Trajectory(
        recording.arm, recording.time, position, recording.goal, force=recording.force
    )
