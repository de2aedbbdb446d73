"""What `train next` was asked to do. It imports no torch, so that `--help` is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from neural_actuator_ros.errors import InputError


@dataclass(frozen=True)
class Job:
    data: Positional[tuple[Path, ...]]
    """Contact-free NAD files, bags or folders of them. Rows near a force label are left out."""
    out: Path
    """The model folder to write."""
    validation: tuple[Path, ...] = ()
    """Recordings that choose the weights and the contact threshold, besides those in a
    `validation` folder. With none, every fifth recording is set aside, or a fifth of a few."""
    robot: str | None = None
    """so101, omx, franka or a YAML file, if the recordings do not show which."""
    profile: Path | None = None
    """A profile from `identify`, which turns duty into torque; otherwise the arm type's default."""
    size: Literal["small", "paper"] = "small"
    """The network's size."""
    tracking_error: bool = False
    """Also read goal minus position, as published. On position servos this hides contact."""
    updates: int = 600
    """The most updates to make."""
    seed: int = 0
    """Decides the first weights and the batches."""
    force: bool = False
    """Overwrite an existing model."""

    def __post_init__(self) -> None:
        if self.seed < 0 or self.updates < 1:
            raise InputError("--seed must be at least 0, and --updates at least 1.")
