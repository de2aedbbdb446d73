"""The force of a labelled dataset, estimated live in a LeRobot control loop."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm import store
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import file_identity
from neural_actuator_ros.hardware.calibration_files import locate, read_calibration_file
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns, check_one_each
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import (
    ESTIMATOR,
    profile_path,
    read_label_record,
)
from neural_actuator_ros.recordings.lerobot.units import calibrated_units
from neural_actuator_ros.sensing.estimator import Estimator

logger = logging.getLogger(__name__)


class LeRobotEstimator:
    """Gives a policy the `observation.force` that it was trained on.

    The robot must report in the dataset's units, as it must for the policy.

    Args:
        dataset: The folder that `neural-actuator label` wrote. It holds the units, the profile
            and the model's name.
        calibration: The robot's LeRobot calibration, a file or an ID; for two arms, one each. It
            then gives the ranges, and any profile that `identify` has stored for that arm.

    Attributes:
        problem: Why the last step's force is NaN; empty if it is not.
    """

    def __init__(
        self, dataset: str | Path, calibration: str | Path | Sequence[str | Path] = ()
    ) -> None:
        root = Path(dataset).expanduser()
        record = read_label_record(Dataset(root))
        if record.estimator != ESTIMATOR:
            logger.warning(
                "%s was labelled by another release, whose force differs from this one's. "
                "Label it again, and train the policy again.",
                root,
            )
        given = [calibration] if isinstance(calibration, str | Path) else calibration
        check_one_each("calibration", given, [columns.prefix for columns in record.arms])
        self._arms = [
            _LiveArm(root, columns, record.model, file)
            for columns, file in zip_longest(record.arms, given)
        ]
        self.problem = ""

    def step(self, observation: Mapping[str, Any], time: float) -> NDArray[np.float32]:
        """Take `robot.get_observation()` and its time [s]. Return the force in base axes [N].

        It is NaN until an action has been sent, and for a frame that cannot be used.
        """
        force, self.problem = np.full((len(self._arms), 3), np.nan, np.float32), ""
        for place, arm in enumerate(self._arms):
            force[place], problem = arm.step(observation, time)
            self.problem = problem or self.problem
        return force.ravel()

    def set_action(self, action: Mapping[str, Any]) -> None:
        """Take what `robot.send_action()` returned, after every call of it."""
        for arm in self._arms:
            arm.set_action(action)

    def reset(self) -> None:
        """Start a new episode. The last action stays in force, as it does in the servos."""
        for arm in self._arms:
            arm.estimator.restart()


class _LiveArm:
    def __init__(
        self, root: Path, columns: ArmColumns, model: str, calibration: str | Path | None
    ) -> None:
        arm, identity, profile = columns.arm, "", profile_path(root, columns)
        if calibration:
            file = read_calibration_file(locate(str(calibration), leader=False), arm)
            columns = replace(columns, units=calibrated_units(arm, columns.units.convention, file))
            if (identity := file_identity(arm, file)) and store.profile_path(identity).exists():
                profile = store.profile_path(identity)
        self.estimator = Estimator(
            arm, store.choose_profile(arm, identity, profile).announce(), model
        )
        if not self.estimator.filters:
            raise InputError(
                f"{root} was labelled with the model '{model}', whose force a control loop cannot "
                "reproduce. Label it with `default` or `physics`."
            )
        self._columns = columns
        self._goal: Array | None = None

    def step(self, observation: Mapping[str, Any], time: float) -> tuple[Array | float, str]:
        position = self._columns.units.position(_joints(observation, self._columns))
        if self._goal is None:
            return np.nan, "No action has been sent yet. Pass each one to `set_action`."
        estimate = self.estimator.step(Frame(time, position, self._goal))
        return estimate.force, estimate.problem

    def set_action(self, action: Mapping[str, Any]) -> None:
        goal = self._columns.units.goal(_joints(action, self._columns))
        self.estimator.set_goal(goal)
        self._goal = goal


def _joints(values: Mapping[str, Any], columns: ArmColumns) -> Array:
    prefix = columns.prefix.removeprefix("main_")  # LeRobot has dropped this one.
    try:
        return np.array([float(values[f"{prefix}{name}.pos"]) for name in columns.arm.joint_names])
    except KeyError as error:
        raise InputError(
            f"There is no {error} among {', '.join(values)}. Give the robot's own dictionary."
        ) from error
