"""The one or two arms in a dataset: their columns and their units."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.store import identified_as
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import file_findings, file_identity
from neural_actuator_ros.hardware.calibration_files import (
    CalibrationFile,
    locate,
    read_calibration_file,
)
from neural_actuator_ros.recordings.lerobot.cut_goals import find_cut
from neural_actuator_ros.recordings.lerobot.dataset import Dataset, Episode
from neural_actuator_ros.recordings.lerobot.names import joint_columns
from neural_actuator_ros.recordings.lerobot.units import Convention, Units, find_units

logger = logging.getLogger(__name__)

SAMPLE_FRAMES = 18_000
"""How much of a dataset is looked at for its units and its profile: ten minutes."""

_SO_ARM = re.compile(r"so[-_ ]?(arm)?[-_ ]?10[01]|so_follower|lekiwi")


@dataclass(frozen=True, eq=False)
class ArmColumns:
    """Where one arm's joints are in the state and the action.

    Attributes:
        prefix: What its joints' names start with, such as `left_`.
        max_relative_target: How far from the state LeRobot let a goal lie, in the dataset's units.
    """

    arm: ArmType
    prefix: str
    state: list[int]
    action: list[int]
    units: Units
    max_relative_target: float = math.inf

    @property
    def name(self) -> str:
        return self.prefix.rstrip("_.-/") or "arm"

    @property
    def live_prefix(self) -> str:
        """The prefix in a robot of today's LeRobot, which has dropped `main_`."""
        return self.prefix.removeprefix("main_")

    def trajectory(self, episode: Episode, root: Path) -> Trajectory:
        state, action = episode.state[:, self.state], episode.action[:, self.action]
        if (cut := self.max_relative_target) < math.inf:
            action = np.clip(action, state - cut, state + cut)
        position, goal = self.units.position(state), self.units.goal(action)
        source = f"{root}, episode {episode.index}"
        return Trajectory(self.arm, episode.time, position, goal, source=source)


def find_arms(
    dataset: Dataset,
    sample: Sequence[Episode],
    robot: str | Path | ArmType | None = None,
    convention: Convention | None = None,
    calibrations: Sequence[str] = (),
    max_relative_target: float | None = None,
    offsets: Sequence[Mapping[str, float]] = (),
) -> list[ArmColumns]:
    """Return the arms in the order of their columns.

    `calibrations` are paths or LeRobot IDs, or empty for an arm that has none.
    """
    arm = arm_type_of(dataset, robot, calibrations)
    columns = joint_columns(dataset, arm)
    check_one_each("--calibration", calibrations, list(columns))
    check_one_each("--offsets", offsets, list(columns))
    files = [
        read_calibration_file(locate(n, leader=False), arm) if n else None for n in calibrations
    ]
    measured = np.concatenate([episode.state for episode in sample])
    arms = []
    for place, (prefix, (state, action)) in enumerate(columns.items()):
        file, own = files[place] if files else None, offsets[place] if offsets else {}
        if file:
            warn_of_zeros(arm, file, own)
        try:
            units = find_units(
                arm,
                measured[:, state],
                convention=convention,
                calibration=file,
                legacy_names=prefix == "main_",
            ).shifted(arm, own)
        except InputError as error:
            which = f", {prefix}*" if len(columns) > 1 else ""
            raise InputError(f"{dataset.root}{which}: {error}") from error
        motions = [(episode.state[:, state], episode.action[:, action]) for episode in sample]
        cut = max_relative_target or find_cut(motions, units)
        arms.append(ArmColumns(arm, prefix, state, action, units, cut))
        if cut < math.inf:
            logger.info("%s: taking goals as cut by max_relative_target=%g.", arms[-1].name, cut)
    return arms


def warn_of_zeros(arm: ArmType, file: CalibrationFile, offsets: Mapping[str, float]) -> None:
    for name, finding in file_findings(arm, file, offsets).items():
        logger.warning("The force may be wrong. %s, %s: %s", file.path, name, finding.text)


def check_one_each(flag: str, given: Sequence[object], prefixes: Sequence[str]) -> None:
    if given and len(given) != len(prefixes):
        order = f", in the order {', '.join(f'{p}*' for p in prefixes)}" * (len(prefixes) > 1)
        raise InputError(
            f"The dataset has {len(prefixes)} arm(s), and {flag} was given {len(given)} time(s). "
            f"Give it once for each arm{order}."
        )


def calibrated_arm_type(calibration: Path, offsets: Mapping[str, float] | None = None) -> ArmType:
    """Return an SO-101, unless `identify` or the file's folder knows the arm as an SO-100.

    Today's LeRobot keeps both arms' files in `so_follower`, and their contents are alike.
    """
    usual = load_arm_type("so101")
    known = identified_as(file_identity(usual, read_calibration_file(calibration, usual), offsets))
    return load_arm_type("so100") if (known or calibration.parent.name)[:5] == "so100" else usual


def arm_type_of(
    dataset: Dataset, robot: str | Path | ArmType | None, calibrations: Sequence[str]
) -> ArmType:
    kind = str(dataset.info.robot_type).lower()
    # Koch arms and LeRobot's OMX have the same joint names, so those prove nothing.
    if robot is None and not _SO_ARM.search(kind):
        raise InputError(
            f"{dataset.root} is of the robot type '{kind}', and only datasets of an SO-101 or "
            "an SO-100 can be read. If it is one, pass --robot so101 or --robot so100."
        )
    if robot is None and (named := re.search("10[01]", kind)):
        robot = f"so{named[0]}"
    elif robot is None:
        paths = (locate(name, leader=False) for name in calibrations)
        robot = next(map(calibrated_arm_type, paths), load_arm_type("so101"))
        logger.info(
            "The robot type '%s' stands for both the so101 and the so100. Taking the %s; "
            "--robot names the other.",
            kind,
            robot.name,
        )
    arm = load_arm_type(robot)
    if arm.servo.name != "sts3215":
        raise InputError(
            f"LeRobot's units are known only for arms with STS3215 servos, not the {arm.name}. "
            "Give a dataset of an SO-101 or an SO-100."
        )
    return arm
