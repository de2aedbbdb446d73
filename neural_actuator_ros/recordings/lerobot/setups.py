"""Telling apart the arms whose datasets were merged into one.

A jaw reads 0 to 100 over the encoder steps of its own calibration, so the spacing of its values
changes wherever the arm does. It also does where one arm was calibrated anew, and its zeros moved.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.hardware.calibration_files import locate, read_calibration_file
from neural_actuator_ros.recordings.lerobot.arms import (
    SAMPLE_FRAMES,
    ArmColumns,
    arm_type_of,
    check_one_each,
    find_arms,
)
from neural_actuator_ros.recordings.lerobot.dataset import Dataset, Episode
from neural_actuator_ros.recordings.lerobot.names import joint_columns
from neural_actuator_ros.recordings.lerobot.units import (
    Convention,
    jaw_travel_in_file,
    jaw_travel_shown,
    on_jaw_steps,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """The one or two physical arms that recorded some episodes.

    Attributes:
        episodes: Their indices. A dataset's first setup lists none, and has all that are left.
    """

    arms: Sequence[ArmColumns]
    episodes: frozenset[int] = frozenset()


def setup_of(setups: Sequence[Setup], episode: Episode) -> int:
    return next((n for n, setup in enumerate(setups) if episode.index in setup.episodes), 0)


def find_setups(
    dataset: Dataset,
    robot: str | Path | ArmType | None = None,
    convention: Convention | None = None,
    calibrations: Sequence[str] = (),
    max_relative_target: float | None = None,
    offsets: Sequence[Mapping[str, float]] = (),
) -> Iterator[tuple[Setup, list[Episode]]]:
    """Yield each setup with a sample of its episodes, the one with the most frames first."""
    arm = arm_type_of(dataset, robot, calibrations)
    columns = joint_columns(dataset, arm)
    check_one_each("--calibration", calibrations, list(columns))
    jaws = [state[-1] for state, _ in columns.values()]
    groups = _by_jaw_travel(dataset, jaws) if arm.gripper is not None else {}
    if len(groups) < 2:
        sample = dataset.sample(SAMPLE_FRAMES)
        arms = find_arms(
            dataset, sample, arm, convention, calibrations, max_relative_target, offsets
        )
        yield Setup(arms), sample
        return
    logger.info("The episodes come from %d arms or calibrations.", len(groups))
    files = [read_calibration_file(locate(name, leader=False), arm) for name in calibrations]
    ranked = sorted(groups, key=lambda travels: -sum(groups[travels].values()))
    for travels in ranked:
        own = [
            name if jaw_travel_in_file(file) == travel else ""
            for name, file, travel in zip(calibrations, files, travels, strict=False)
        ]
        sample = dataset.sample(SAMPLE_FRAMES, groups[travels])
        arms = find_arms(dataset, sample, arm, convention, own, max_relative_target, offsets)
        yield Setup(arms, frozenset(groups[travels] if travels != ranked[0] else ())), sample


def _by_jaw_travel(dataset: Dataset, jaws: list[int]) -> dict[tuple[int, ...], dict[int, int]]:
    """Return the episodes' lengths by index, for each set of the jaws' travels [steps]."""
    groups: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    travels, unknown = [0] * len(jaws), {}
    for episode in dataset.episodes():
        for side, values in enumerate(episode.state[:, jaws].T):
            if not (travels[side] and on_jaw_steps(values, travels[side])):
                # A jaw that hardly moves still tells which of the known arms it may be.
                known = (key[side] for key in groups if on_jaw_steps(values, key[side]))
                travels[side] = next(known, 0) or jaw_travel_shown(values) or travels[side]
        unknown[episode.index] = len(episode)
        if all(travels):
            groups[tuple(travels)] |= unknown
            unknown = {}
    return groups
