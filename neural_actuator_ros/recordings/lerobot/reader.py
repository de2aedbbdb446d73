"""One arm of a dataset as a recording: its episodes one after another, with gaps between."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import read_label_record
from neural_actuator_ros.recordings.lerobot.layout import LABELS, is_dataset
from neural_actuator_ros.recordings.lerobot.setups import find_setups, setup_of
from neural_actuator_ros.recordings.screening import Findings, screen

logger = logging.getLogger(__name__)

_PAUSE = 1.0  # s between episodes; long enough that everything takes it for a break


def iter_dataset(
    path: Path, robot: str | Path | ArmType | None = None, *, every_row: bool = False
) -> Iterator[Trajectory]:
    """Yield an episode at a time. Force from `label` is an estimate, so it is not read."""
    side = None if is_dataset(path) else path.name
    dataset = Dataset(path.parent if side else path)
    if (dataset.root / LABELS).exists():
        setups = list(read_label_record(dataset).setups)
    else:
        setups = [setup for setup, _ in find_setups(dataset, robot)]
    if len(setups) > 1:
        logger.warning(
            "%s was recorded by %d arms or calibrations, and one profile cannot suit them all. "
            "`label` fits one to each.",
            dataset.root,
            len(setups),
        )
    chosen, start = [_choose(setup.arms, side, dataset.root) for setup in setups], 0.0
    for episode in dataset.episodes():
        whole = chosen[setup_of(setups, episode)].trajectory(episode, path)
        block = (np.arange(len(whole)), replace(whole, time=whole.time - whole.time[0] + start))
        for chunk in screen([block], Findings(whole.source, "frame"), every_row=every_row):
            yield chunk
            start = float(np.ceil(chunk.time[-1])) + _PAUSE


def _choose(arms: Sequence[ArmColumns], side: str | None, root: Path) -> ArmColumns:
    chosen = [columns for columns in arms if side is None or columns.name.startswith(side)]
    if len(chosen) == 1:
        return chosen[0]
    if len(arms) == 1:
        raise InputError(f"{root} has one arm. Give it without /{side}.")
    raise InputError(f"{root} has {len(arms)} arms. Give {root / 'left'} or {root / 'right'}.")
