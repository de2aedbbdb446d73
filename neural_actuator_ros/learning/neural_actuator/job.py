"""What `train neural-actuator` was asked to do. It imports no torch, so that `--help` is quick."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tyro.conf import Positional

from neural_actuator_ros.errors import InputError


@dataclass(frozen=True)
class Job:
    data: Positional[tuple[Path, ...]]
    """NAD files, bags or folders of them. Those in a `validation` folder choose the weights, and
    those in a `test` folder are never read. With none, the network is only pretrained."""
    out: Path
    """The model folder to write."""
    validation: tuple[Path, ...] = ()
    """More recordings on which to choose the weights. With none at all, the last are kept."""
    robot: str | None = None
    """so101, omx, franka or a YAML file, if the recordings do not show which."""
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
    seed: int = 0
    """Decides the first weights, the simulated data and the batches."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where to train."""
    force: bool = False
    """Overwrite an existing model, or the checkpoint of a different training."""

    def __post_init__(self) -> None:
        if self.seed < 0 or (self.updates is not None and self.updates < 1):
            raise InputError("--seed must be at least 0, and --updates at least 1.")

    def continuing(self, residual: bool, coupled: bool, size_matches: bool) -> "Job":
        """Take over the design of the model that training starts from."""
        if (self.size and not size_matches) or self.residual > residual or self.coupled > coupled:
            raise InputError(
                f"{self.init} was built with another --size, --residual or --coupled. "
                "Leave those out with --init."
            )
        return replace(self, residual=residual, coupled=coupled)
