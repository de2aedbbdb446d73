"""Judges a recorded take, and turns its bag into a NAD file."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Fault, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_output
from neural_actuator_ros.recordings.bags.folders import is_being_written, set_aside, unfinished_bags
from neural_actuator_ros.recordings.bags.reader import iter_bag
from neural_actuator_ros.recordings.bags.writer import BagWriter, check_bag_output, new_bag
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.recordings.screening import concatenate

logger = logging.getLogger(__name__)

_MIN_FRAMES = 10
_MAX_SILENCE = 1.0  # s


class BadTake(InputError):
    """The take is not saved, and is to be made again. The message says why."""


def judge_take(take: Trajectory, *, labelled: bool) -> None:
    """Raise `BadTake` for what a NAD file could not show, or for labels that are missing."""
    if len(take) < _MIN_FRAMES:
        raise BadTake("That was too short to keep.")
    answered = np.isfinite(take.position)
    troubles: dict[str, Mask] = {}
    if take.faults is not None:
        for fault in Fault:
            name = str(fault.name).lower()
            what = "restarted" if fault is Fault.RESET else f"reported a fault ({name})"
            troubles[what] = take.faults & fault.value != 0
            if fault is Fault.OVERLOAD and take.arm.gripper is not None:
                troubles[what][:, take.arm.gripper] = False  # With LeRobot's settings, a firm grip.
    if take.torque_enabled is not None:
        troubles["was limp"] = ~take.torque_enabled & answered
    time = take.time[:, None] - take.time[0]
    heard = np.maximum.accumulate(np.where(answered, time, 0.0))
    troubles["stopped answering"] = time[1:] - heard[:-1] > _MAX_SILENCE
    for what, frames in troubles.items():
        if frames.any():
            row, joint = np.argwhere(frames)[0]
            raise BadTake(
                f"The servo of {take.arm.joint_names[joint]} {what} at {time[row, 0]:.1f} s. "
                "See the diagnostics, then record this again."
            )
    if labelled and not labelled_frames(take):
        raise BadTake(
            "No frame has a label: the weight was never marked as held, or the sensor was silent."
        )


def labelled_frames(take: Trajectory) -> int:
    return 0 if take.force is None else int(np.isfinite(take.force).any(axis=1).sum())


def save_take(
    bag: Path, path: Path, robot: str | ArmType | None, *, labelled: bool, overwrite: bool
) -> Trajectory:
    """Replace a take's bag by the NAD file `path`; or set it aside and raise `BadTake`."""
    try:
        take = concatenate(iter_bag(bag, robot, every_row=True))
        judge_take(take, labelled=labelled)
    except InputError as error:
        raise BadTake(f"{error} What was recorded is in {set_aside(bag, path)}.") from error
    try:
        write_nad(take, path, overwrite)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. What was recorded is in {bag}. "
            "Free some space, then convert it with `bag-to-csv`."
        ) from error
    shutil.rmtree(bag)
    return take


@contextmanager
def new_take(path: Path, arm: ArmType, *, overwrite: bool) -> Iterator[BagWriter]:
    """Record the unlabelled NAD file `path`. After an error, only its bag is kept."""
    writer = BagWriter(path)
    try:
        with writer:
            yield writer
    except BaseException:
        if writer.draft.exists():
            logger.warning("What was recorded until then is in %s.", set_aside(writer.draft, path))
        raise
    save_take(writer.draft, path, arm, labelled=False, overwrite=overwrite)


def check_recording_output(path: Path, *, overwrite: bool) -> None:
    (check_output if _is_table(path) else check_bag_output)(path, overwrite=overwrite)


def new_recording(
    path: Path, arm: ArmType, *, overwrite: bool
) -> AbstractContextManager[BagWriter]:
    """Record an unlabelled NAD file or a bag, as the name of `path` says."""
    if _is_table(path):
        return new_take(path, arm, overwrite=overwrite)
    return new_bag(path, overwrite=overwrite)


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".parquet")


def recover_takes(paths: Iterable[Path], robot: str | None, *, labelled: bool) -> Iterator[str]:
    """Save the takes that an earlier run left unfinished, and yield a report of each."""
    for path in paths:
        for bag in unfinished_bags(path):
            if is_being_written(bag):
                raise InputError(
                    f"Another `record` is writing {path}. End it, or name another task."
                )
            if path.exists():
                yield f"Kept {path}. A take that was cut short is in {set_aside(bag, path)}."
                continue
            try:
                take = save_take(bag, path, robot, labelled=labelled, overwrite=False)
            except BadTake as error:
                yield f"{path} was cut short, and is not saved. {error}"
            else:
                yield (
                    f"Recovered {path}: {take.time[-1] - take.time[0]:.1f} s of a take that was "
                    "cut short. To record it again, delete it."
                )
