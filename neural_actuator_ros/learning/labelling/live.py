"""The force of a labelled dataset, estimated live in a LeRobot control loop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import profile_path, read_label_record
from neural_actuator_ros.sensing.estimate import Estimate
from neural_actuator_ros.sensing.estimator import Estimator


class LeRobotEstimator:
    """Gives a policy the `observation.force` that it was trained on.

    The robot must report in the dataset's units, as it must for the policy.

    Args:
        dataset: The folder that `neural-actuator label` wrote. It holds the units, the profile
            and the model's name.

    Attributes:
        estimates: The last step's `Estimate` for each arm; `problem` says why a force is NaN.
    """

    def __init__(self, dataset: str | Path) -> None:
        root = Path(dataset).expanduser()
        record = read_label_record(Dataset(root))
        self._arms = record.arms
        self._estimators = [
            Estimator(columns.arm, profile_path(root, columns), record.model)
            for columns in record.arms
        ]
        self._goals: list[Array | None] = [None] * len(record.arms)
        self.estimates: list[Estimate] = []

    def step(self, observation: Mapping[str, Any], time: float) -> NDArray[np.float32]:
        """Take `robot.get_observation()` and its time [s]. Return the force in base axes [N].

        It is NaN until an action has been sent, and for a frame that cannot be used.
        """
        self.estimates = [
            estimator.step(Frame(time, columns.units.position(_joints(observation, columns)), goal))
            for columns, estimator, goal in zip(
                self._arms, self._estimators, self._goals, strict=True
            )
        ]
        return np.concatenate([estimate.force for estimate in self.estimates]).astype(np.float32)

    def set_action(self, action: Mapping[str, Any]) -> None:
        """Take what `robot.send_action()` returned, after every call of it."""
        for place, columns in enumerate(self._arms):
            self._goals[place] = goal = columns.units.goal(_joints(action, columns))
            self._estimators[place].set_goal(goal)

    def reset(self) -> None:
        """Start a new episode. The last action stays in force, as it does in the servos."""
        for estimator in self._estimators:
            estimator.reset()


def _joints(values: Mapping[str, Any], columns: ArmColumns) -> Array:
    prefix = columns.prefix.removeprefix("main_")  # LeRobot has dropped this one.
    try:
        return np.array([float(values[f"{prefix}{name}.pos"]) for name in columns.arm.joint_names])
    except KeyError as error:
        raise InputError(
            f"There is no {error} among {', '.join(values)}. Give the robot's own dictionary."
        ) from error
