"""Force, estimated live in a LeRobot control loop."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm import store
from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import file_identity
from neural_actuator_ros.hardware.calibration_files import locate, read_calibration_file
from neural_actuator_ros.recordings.lerobot.arms import (
    calibrated_arm_type,
    check_one_each,
    warn_of_zeros,
)
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import (
    ESTIMATOR,
    LabelRecord,
    profile_path,
    read_label_record,
)
from neural_actuator_ros.recordings.lerobot.layout import SIDES
from neural_actuator_ros.recordings.lerobot.units import Convention, Units, calibrated_units
from neural_actuator_ros.sensing.estimate import Estimate
from neural_actuator_ros.sensing.estimator import Estimator

logger = logging.getLogger(__name__)


class LeRobotEstimator:
    """Estimates force from the observations and the actions of one or two SO-101s or SO-100s.

    Args:
        dataset: The folder that `neural-actuator label` wrote, to give a policy the force that it
            was trained on. It holds the units, the profile and the model's name. The robot must
            report in those units, as it must for the policy.
        calibration: The robot's LeRobot calibration, a file or an ID; for two arms, the left one's
            and the right one's. It gives the ranges, and any profile that `identify` has stored
            for that arm. It is enough without a dataset.
        units: Without a dataset: `degrees`, the default, or `range` for `use_degrees=false`.
        robot: Without a dataset: `so101` or `so100`, if the arm was never identified.

    Attributes:
        estimates: The last step's whole `Estimate` for each arm; empty before the first.
        problem: Why the last step's force is NaN; empty if it is not.
    """

    def __init__(
        self,
        dataset: str | Path | None = None,
        calibration: str | Path | Sequence[str | Path] = (),
        *,
        units: Convention | None = None,
        robot: str | None = None,
    ) -> None:
        given = [calibration] if isinstance(calibration, str | Path) else calibration
        if dataset is None:
            self._arms = _calibrated_arms(given, units or "degrees", robot)
        elif units or robot:
            raise InputError(
                "The dataset has its own units and arm. Leave `units` and `robot` out."
            )
        else:
            self._arms = _labelled_arms(Path(dataset).expanduser(), given)
        self._as_labelled = dataset is not None
        self.estimates: list[Estimate] = []
        self.problem = ""

    def step(self, observation: Mapping[str, Any], time: float) -> NDArray[np.float32]:
        """Take `robot.get_observation()` and its time [s]. Return the force in base axes [N].

        It is NaN until an action has been sent, and for a frame that cannot be used.
        """
        self.estimates = [arm.step(observation, time) for arm in self._arms]
        self.problem = next((e.problem for e in reversed(self.estimates) if e.problem), "")
        return np.concatenate([estimate.force for estimate in self.estimates], dtype=np.float32)

    def set_action(self, action: Mapping[str, Any]) -> None:
        """Take what `robot.send_action()` returned, after every call of it."""
        for arm in self._arms:
            arm.set_action(action)

    def reset(self) -> None:
        """Start a new episode. The last action stays in force, as it does in the servos.

        What was learned of the arm stays too, unless there is a dataset: `label` starts afresh.
        """
        for arm in self._arms:
            if self._as_labelled:
                arm.estimator.restart()
            else:
                arm.estimator.reset()


@dataclass
class _LiveArm:
    prefix: str
    units: Units
    estimator: Estimator
    goal: Array | None = None

    def step(self, observation: Mapping[str, Any], time: float) -> Estimate:
        position = self.units.position(self._joints(observation))
        estimate = self.estimator.step(Frame(time, position, self.goal))
        if self.goal is not None:
            return estimate
        self.estimator.restart()
        return replace(estimate, problem="No action has been sent yet. Pass each to `set_action`.")

    def set_action(self, action: Mapping[str, Any]) -> None:
        goal = self.units.goal(self._joints(action))
        self.estimator.set_goal(goal)
        self.goal = goal

    def _joints(self, values: Mapping[str, Any]) -> Array:
        names = self.estimator.joint_names
        try:
            return np.array([float(values[f"{self.prefix}{name}.pos"]) for name in names])
        except KeyError as error:
            raise InputError(
                f"There is no {error} among {', '.join(values)}. Give the robot's own dictionary."
            ) from error


def _calibrated_arms(
    calibrations: Sequence[str | Path], convention: Convention, robot: str | None
) -> list[_LiveArm]:
    if len(calibrations) not in (1, 2):
        raise InputError(
            "Give a labelled dataset, or the `calibration` of each of one or two arms."
        )
    if convention not in ("degrees", "range"):
        raise InputError(f"The units are '{convention}'. Give `degrees` or `range`.")
    arms = []
    prefixes = [f"{side}_" for side in SIDES] if len(calibrations) == 2 else [""]
    for prefix, calibration in zip(prefixes, calibrations, strict=True):
        path = locate(str(calibration), leader=False)
        arm = load_arm_type(robot or calibrated_arm_type(path))
        units, identity = _read_calibration(arm, convention, path)
        profile = store.choose_profile(arm, identity, None).announce()
        arms.append(_LiveArm(prefix, units, Estimator(arm, profile)))
    return arms


def _labelled_arms(root: Path, calibrations: Sequence[str | Path]) -> list[_LiveArm]:
    record, arms = live_record(root), []
    check_one_each("calibration", calibrations, [columns.prefix for columns in record.arms])
    for side, (columns, calibration) in enumerate(zip_longest(record.arms, calibrations)):
        arm, units, identity, path = columns.arm, columns.units, "", profile_path(root, columns)
        if calibration:
            units, identity = _read_calibration(arm, units.convention, calibration)
            path = live_profile(root, record, side, units, identity)
        profile = store.choose_profile(arm, identity, path).announce()
        if not (estimator := Estimator(arm, profile, record.model)).filters:
            raise InputError(
                f"{root} was labelled with the model '{record.model}', whose force a control loop "
                "cannot reproduce. Label it with `default` or `physics`."
            )
        arms.append(_LiveArm(columns.live_prefix, units, estimator))
    return arms


def live_record(root: Path) -> LabelRecord:
    record = read_label_record(Dataset(root))
    if record.estimator != ESTIMATOR:
        logger.warning(
            "%s was labelled by another release, whose force differs from this one's. "
            "Label it again, and train the policy again.",
            root,
        )
    return record


def live_profile(root: Path, record: LabelRecord, side: int, units: Units, identity: str) -> Path:
    """Return the profile for the calibrated arm that stands in for one of a labelled copy's.

    That is the copy's if this arm recorded it, as its jaw's travel shows, and has the same
    offsets. Otherwise it is the arm's own.
    """
    for number, setup in enumerate(record.setups):
        arm, then = setup.arms[side].arm, setup.arms[side].units
        if np.isclose(then.scale[-1], units.scale[-1]) and then.shifts(arm) == units.shifts(arm):
            return profile_path(root, setup.arms[side], number)
    if identity and (stored := store.profile_path(identity)).exists():
        return stored
    logger.warning(
        "%s does not seem to be of this arm, or not under this calibration and these offsets, so "
        "its profile may give wrong forces. Run `neural-actuator identify` on this arm.",
        root,
    )
    return profile_path(root, record.arms[side])


def _read_calibration(arm: ArmType, convention: Convention, name: str | Path) -> tuple[Units, str]:
    """Return the arm's units, and the identity under which its profile is stored."""
    file = read_calibration_file(locate(str(name), leader=False), arm)
    warn_of_zeros(arm, file, {})
    return calibrated_units(arm, convention, file), file_identity(arm, file)
