"""The force of a labelled dataset, estimated live in a LeRobot control loop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import profile_path, read_label_record
from neural_actuator_ros.sensing.frame_check import FrameCheck, UnusableFrame
from neural_actuator_ros.sensing.mechanics import Mechanics
from neural_actuator_ros.sensing.models import load_force_model
from neural_actuator_ros.sensing.physics import PhysicsModel


class LeRobotEstimator:
    """Gives a policy the `observation.force` that it was trained on.

    The robot must report in the dataset's units, as it must for the policy.

    Args:
        dataset: The folder that `neural-actuator label` wrote. It holds the units, the profile
            and the model's name.

    Attributes:
        problem: Why the last step's force is NaN; empty if it is not.
    """

    def __init__(self, dataset: str | Path) -> None:
        root = Path(dataset).expanduser()
        record = read_label_record(Dataset(root))
        self._arms = [_LiveArm(root, columns, record.model) for columns in record.arms]
        self.problem = ""

    def step(self, observation: Mapping[str, Any], time: float) -> NDArray[np.float32]:
        """Take `robot.get_observation()` and its time [s]. Return the force in base axes [N].

        It is NaN until an action has been sent, and for a frame that cannot be used.
        """
        force, self.problem = np.full((len(self._arms), 3), np.nan, np.float32), ""
        for place, arm in enumerate(self._arms):
            try:
                force[place] = arm.step(observation, time)
            except UnusableFrame as unusable:
                self.problem = str(unusable)
                if unusable.forget:
                    arm.reset()
        return force.ravel()

    def set_action(self, action: Mapping[str, Any]) -> None:
        """Take what `robot.send_action()` returned, after every call of it."""
        for arm in self._arms:
            arm.set_action(action)

    def reset(self) -> None:
        """Start a new episode. The last action stays in force, as it does in the servos."""
        for arm in self._arms:
            arm.reset()


class _LiveArm:
    """Not an `Estimator`, whose condition monitor would make the force differ from `label`'s."""

    def __init__(self, root: Path, columns: ArmColumns, model: str) -> None:
        method = load_force_model(model, columns.arm)
        if not isinstance(method, PhysicsModel):
            raise InputError(
                f"{root} was labelled with the model '{model}', whose force a control loop cannot "
                "reproduce. Label it with `default` or `physics`."
            )
        profile = load_profile(columns.arm, profile_path(root, columns))
        self._columns, self._method = columns, method
        self._check, self._mechanics = FrameCheck(columns.arm), Mechanics(columns.arm, profile)
        self._goal: Array | None = None

    def step(self, observation: Mapping[str, Any], time: float) -> Array:
        position = self._columns.units.position(_joints(observation, self._columns))
        if self._goal is None:
            raise UnusableFrame("No action has been sent yet. Pass each one to `set_action`.")
        channels = self._check.channels(Frame(time, position, self._goal))
        self._mechanics.update(time, position, *channels)
        return self._method.update(self._mechanics)[0]

    def set_action(self, action: Mapping[str, Any]) -> None:
        self._goal = self._check.goal(self._columns.units.goal(_joints(action, self._columns)))
        self._mechanics.set_goal(self._goal)

    def reset(self) -> None:
        for part in (self._check, self._mechanics, self._method):
            part.reset()


def _joints(values: Mapping[str, Any], columns: ArmColumns) -> Array:
    prefix = columns.prefix.removeprefix("main_")  # LeRobot has dropped this one.
    try:
        return np.array([float(values[f"{prefix}{name}.pos"]) for name in columns.arm.joint_names])
    except KeyError as error:
        raise InputError(
            f"There is no {error} among {', '.join(values)}. Give the robot's own dictionary."
        ) from error
