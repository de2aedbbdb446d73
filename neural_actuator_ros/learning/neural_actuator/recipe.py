"""How to train: stages of updates, each with its data, rollouts, loss weights and learning rate."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from neural_actuator_ros.arm.documents import read_document, validate
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.resources import resource
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW

_log = logging.getLogger(__name__)

FORMAT_VERSION = 1

_Count = Annotated[int, Meta(ge=0)]
_Positive = Annotated[int, Meta(ge=1)]
_Amount = Annotated[float, Meta(ge=0, le=1e30)]


@dataclass(frozen=True)
class Stage:
    """docs/recipes.md describes each setting. The defaults are the published ones."""

    updates: _Positive
    learning_rate: _Amount
    warmup: _Count = 1000
    decay: _Count = 0
    final_rate: _Amount = 0.1
    rollouts: _Count = 16
    frames: Mapping[_Count, _Positive] = field(default_factory=lambda: {0: 128})
    windows: _Count = 0
    tokens: Annotated[int, Meta(ge=2, le=WINDOW)] = WINDOW
    recorded: _Amount = 1.0
    varied: _Amount = 0.0
    random: _Amount = 0.0
    simulated_arms: _Positive = 1024
    harder: Annotated[float, Meta(ge=0.0, le=1.0)] = 0.0
    noise: _Amount = 0.15
    drift: bool = False
    jitter: bool = False
    pose_weight: _Amount = 100.0
    pose_beta: _Amount = 1.0
    gripper_weight: _Amount = 0.0
    velocity_weight: _Amount = 0.0
    force_weight: _Amount = 30.0
    contact_weight: _Amount = 5.0
    force_beta: _Amount = 1.0
    masked: bool = False
    vertical_only: bool = False
    gate_weight: _Amount = 1.0
    condition_weight: _Amount = 0.0
    loss_cap: _Amount = math.inf

    def __post_init__(self) -> None:
        if not (self.rollouts or self.windows):
            raise ValueError("A stage needs `rollouts` or `windows`")
        if not (self.recorded or self.varied or self.random):
            raise ValueError("A stage needs data: `recorded`, `varied` or `random`")
        if 0 not in self.frames:
            raise ValueError("`frames` must start at update 0")

    @property
    def pretrains(self) -> bool:
        """Whether it needs no recordings."""
        return self.recorded == self.varied == 0

    def frames_at(self, update: int) -> int:
        return self.frames[max(start for start in self.frames if start <= update)]

    def rate_at(self, update: int) -> float:
        """Rise from 1% of the peak, then follow a cosine down to `final_rate` of it."""
        if update < self.warmup:
            return self.learning_rate * (0.01 + 0.99 * update / self.warmup)
        passed = min((update - self.warmup) / max((self.decay or self.updates) - self.warmup, 1), 1)
        remaining = (1 + math.cos(math.pi * passed)) / 2
        return self.learning_rate * (self.final_rate + (1 - self.final_rate) * remaining)

    def cost_at(self, update: int) -> float:
        """Return an update's rough cost in tokens, calls and the optimizer included."""
        batches = [self.rollouts] * self.frames_at(update) * bool(self.rollouts) + [self.windows]
        return 300 + sum(100 + batch * (self.tokens + 1) for batch in batches)


@dataclass(frozen=True)
class Recipe:
    stages: tuple[Stage, ...]
    beta2: Annotated[float, Meta(ge=0, lt=1)] = 0.999
    weight_decay: _Amount = 1e-4
    averaging: Annotated[float, Meta(ge=0, lt=1)] = 0.999
    validate_every: _Positive = 100
    max_force: _Amount = 6.0

    @property
    def updates(self) -> int:
        return sum(stage.updates for stage in self.stages)

    @property
    def simulated_arms(self) -> int:
        """The stages share their simulated episodes, as many as any of them asks for."""
        return max(stage.simulated_arms for stage in self.stages)

    @property
    def harder(self) -> float:
        """The share of the simulated arms that is drawn from the ranges of other people's."""
        return max(stage.harder for stage in self.stages)

    def scaled(self, updates: int) -> "Recipe":
        """Stretch every stage alike, to about `updates` in all."""
        factor = updates / self.updates
        stages = tuple(
            replace(
                stage,
                updates=max(round(stage.updates * factor), 1),
                warmup=round(stage.warmup * factor),
                decay=round(stage.decay * factor),
                simulated_arms=max(round(stage.simulated_arms * min(factor, 1.0)), 8),
                frames={math.ceil(start * factor): count for start, count in stage.frames.items()},
            )
            for stage in self.stages
        )
        return replace(self, stages=stages)


class _Stages(Struct):
    stages: Annotated[list[dict[str, Any]], Meta(min_length=1)]
    every_stage: dict[str, Any] = {}


def load_recipe(recipe: str | Path) -> Recipe:
    """Return the recipe with a shipped name, or the one in a YAML file."""
    shipped = {path.stem: path for path in sorted(resource("config", "recipes").glob("*.yaml"))}
    path = shipped.get(str(recipe), Path(recipe))
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"Unknown recipe '{recipe}'. Use {', '.join(shipped)}, or a YAML file.")
    document = read_document(path, "recipe", FORMAT_VERSION)
    if document.pop("optimizer", "adamw") != "adamw":
        _log.warning("%s: training always uses AdamW. Remove `optimizer`.", path)
    remedy = f"Compare it with {shipped['default']}."
    listed, stages = validate(document, _Stages, path, remedy), []
    for number, entry in enumerate(listed.stages):
        entry = listed.every_stage | entry
        if not isinstance(frames := entry.get("frames", {}), dict):
            entry["frames"] = {0: frames}
        stages.append(validate(entry, Stage, path, remedy, f"stages[{number}]"))
    own = {k: v for k, v in document.items() if k not in ("format_version", "every_stage")}
    return replace(validate(own | {"stages": []}, Recipe, path, remedy), stages=tuple(stages))
