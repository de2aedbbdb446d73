"""What each kind of `train` was asked to do. It imports no torch, so that `--help` is quick."""

import math
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.splits import split_recordings
from neural_actuator_ros.outputs import check_distinct, check_folder_output
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS


def require_train_extra() -> None:
    """Call it before importing a module that imports torch."""
    if missing := [name for name in ("torch", "onnx") if find_spec(name) is None]:
        raise InputError(
            f"This command needs {' and '.join(missing)}. "
            "Install the extra with `pip install 'neural_actuator_ros[train]'`."
        )


@dataclass(frozen=True)
class Job:
    data: Positional[tuple[Path, ...]]
    """NAD files, bags or folders of them. Those in a `test` folder are never read."""
    out: Path
    """The model folder to write."""
    validation: tuple[Path, ...] = ()
    """Recordings that choose the weights, besides those in a `validation` folder."""
    robot: str | None = None
    """so101, so100, omx, franka or a YAML file, if the recordings do not show which."""
    seed: int = 0
    """Decides the first weights, the batches and any simulated data."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where to train."""
    force: bool = False
    """Overwrite an existing model, or the checkpoint of a different training."""

    def __post_init__(self) -> None:
        for name, least in (("seed", 0), ("updates", 1), ("members", 1)):
            if (value := getattr(self, name, None)) is not None and value < least:
                raise InputError(f"--{name} must be at least {least}.")

    def files(self, *other_inputs: Path | None) -> tuple[list[Path], list[Path]]:
        """Return the training and the validation files, once the output is known to be free."""
        training, validation = split_recordings(self.data, self.validation)
        inputs = [*self.data, *self.validation, *training, *validation, *other_inputs]
        check_distinct([self.out], filter(None, inputs))
        check_folder_output(self.out, SETTINGS, "model folder", overwrite=self.force)
        return training, validation

    def read(self, training: list[Path], validation: list[Path]) -> list[list[Trajectory]]:
        """Return both lists' recordings, which must be of one arm type."""
        if not training:
            raise InputError("Name the recordings to train on.")
        first = load_recording(training[0], self.robot)
        rest = [load_recording(path, first.arm) for path in (*training[1:], *validation)]
        return [[first, *rest[: len(training) - 1]], rest[len(training) - 1 :]]


@dataclass(frozen=True)
class NeuralActuatorJob(Job):
    profile: Path | None = None
    """A profile from `identify` for the simulated data; otherwise the arm type's default."""
    recipe: str = "default"
    """default, published-so101, published-omx, published-omx-force-sensor,
    published-omx-condition, published-franka, or a YAML file."""
    updates: int | None = None
    """Shorten or lengthen the recipe to this many updates."""
    size: Literal["small", "paper"] | None = None
    """The network's size; small unless --init says otherwise."""
    residual: bool = False
    """Learn only a correction to the torque that the measured effort implies."""
    coupled: bool = False
    """Apply the predicted force to the simulated arm."""
    init: str | None = None
    """Fine-tune this model, a folder or a shipped name, in place of pretraining."""


@dataclass(frozen=True)
class NextJob(Job):
    profile: Path | None = None
    """A profile from `identify`, which turns duty into torque; otherwise the arm type's default."""
    size: Literal["small", "paper"] = "small"
    """The network's size."""
    goals: bool = True
    """Read the goals of position servos. Otherwise it reads angles and speeds, which do not tell
    how much friction holds a still joint."""
    tracking_error: bool = False
    """Read angles, speeds and goal minus position, as published. On position servos this hides
    contact."""
    updates: int = 1500
    """The most updates to make."""


@dataclass(frozen=True)
class GeanJob(Job):
    loss: Literal["position", "torque"] = "position"
    """The error in position after one step, or in the torque from inverse dynamics."""
    members: int = 5
    """The networks in the ensemble."""
    size: Literal["small", "paper"] = "small"
    """Each network's size."""
    strays: float = 0.1
    """The share of examples that are displaced and taught to return, against drift in long
    simulations. 0 is the published method."""
    table_height: float | None = None
    """Leave out motion with the tool below this height in the base frame [m], as contact."""
    updates: int = 3000
    """The updates to make to each network."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.strays <= 1:
            raise InputError(f"--strays is {self.strays}. Give a share from 0 to 1.")
        if self.table_height is not None and not math.isfinite(self.table_height):
            raise InputError(f"--table-height is {self.table_height}. Give it in metres.")
