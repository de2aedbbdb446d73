"""What `train gean` was asked to do. It imports no torch, so that `--help` is quick."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from neural_actuator_ros.errors import InputError


@dataclass(frozen=True)
class Job:
    data: Positional[tuple[Path, ...]]
    """NAD files, bags or folders of them, with positions and goals. Rows near a force label are
    left out."""
    out: Path
    """The model folder to write."""
    validation: tuple[Path, ...] = ()
    """Recordings that choose the weights, besides those in a `validation` folder. With none, a
    fifth of the data is set aside."""
    robot: str | None = None
    """so101, omx, franka or a YAML file, if the recordings do not show which."""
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
    updates: int = 1000
    """The updates to make to each network."""
    seed: int = 0
    """Decides the first weights and the batches."""
    force: bool = False
    """Overwrite an existing model."""

    def __post_init__(self) -> None:
        if self.seed < 0 or min(self.updates, self.members) < 1:
            raise InputError("--seed must be at least 0, and --updates and --members at least 1.")
        if not 0 <= self.strays <= 1:
            raise InputError(f"--strays is {self.strays}. Give a share from 0 to 1.")
        if self.table_height is not None and not math.isfinite(self.table_height):
            raise InputError(f"--table-height is {self.table_height}. Give it in metres.")
