"""Where training episodes come from: files, and the simulated fleet."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.neural_actuator.episodes import Episode
from neural_actuator_ros.learning.neural_actuator.recipe import Recipe
from neural_actuator_ros.learning.simulator.fleet import play
from neural_actuator_ros.learning.simulator.scripts import random_script, varied_script
from neural_actuator_ros.recordings.fingerprint import fingerprint
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW, Layout
from neural_actuator_ros.sensing.networks.neural_actuator.rate import at_network_rate
from neural_actuator_ros.sensing.networks.neural_actuator.table import TableReader, published_rows

_MAX_GAP = 0.25  # s
_FLEET = 256  # arms at a time, which bounds the memory


def read_files(
    paths: Sequence[Path], degraded: Collection[Path], layout: Layout, profile: Profile
) -> tuple[list[Trajectory], list[Episode], list[str]]:
    """Return the files' unbroken, powered stretches, the same as episodes, and fingerprints."""
    reader, stretches, episodes, prints = TableReader(layout), [], [], []
    for path in paths:
        recording = load_recording(path, layout.arm)
        prints.append(fingerprint(recording))
        recording = recording[published_rows(layout, len(recording))]
        if recording.torque_enabled is not None:
            recording = recording[np.all(recording.torque_enabled, axis=1)]
        gaps = np.flatnonzero(np.diff(recording.time) > _MAX_GAP) + 1
        parts = [rows for rows in np.split(np.arange(len(recording)), gaps) if len(rows) > WINDOW]
        if not parts:
            raise InputError(f"{path} has no ten frames in a row with torque on. Leave it out.")
        for rows in parts:
            stretches.append(stretch := at_network_rate(recording[rows], layout))
            episodes.append(_episode(stretch, reader, profile, float(path not in degraded)))
    return stretches, episodes, prints


def simulate_episodes(
    layout: Layout,
    profile: Profile,
    recipe: Recipe,
    recordings: Sequence[Trajectory],
    seed: int,
    *,
    varied: bool,
) -> list[Episode]:
    """Return variations of the recordings, or else random motions with loads like theirs."""
    random = np.random.default_rng([seed, varied, 1])
    labels = np.concatenate([np.zeros((1, 3)), *(r.force_or_zero() for r in recordings)])
    max_force = max(recipe.max_force, 1.2 * float(np.linalg.norm(labels, axis=1).max()))
    reader, episodes = TableReader(layout), []
    for first in range(0, recipe.simulated_arms, _FLEET):
        arms = min(_FLEET, recipe.simulated_arms - first)
        if varied:
            chosen = [recordings[i] for i in random.permutation(len(recordings))[:arms]]
            script = varied_script(layout, chosen, arms, max_force, random)
        else:
            script = random_script(layout, arms, max_force, bool(labels[:, :2].any()), random)
        played = play(script, layout, profile, random, recipe.harder)
        episodes += [_episode(trajectory, reader, profile) for trajectory in played]
    return episodes


def _episode(
    trajectory: Trajectory, reader: TableReader, profile: Profile, condition: float = np.nan
) -> Episode:
    servos = profile.servos
    if trajectory.p_gain is not None:
        servos = servos.at_p_gain(trajectory.p_gain)
    force = np.full((len(trajectory), 3), np.nan) if trajectory.force is None else trajectory.force
    return Episode(reader.read(trajectory, servos), force.copy(), condition)
