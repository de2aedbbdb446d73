"""How to train: stages of updates, each with its data, rollouts, loss weights and learning rate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from neural_actuator_ros.arm.documents import read_document
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.resources import resource
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Stage:
    """docs/training.md describes each setting. The defaults are the published ones."""

    updates: int
    learning_rate: float
    warmup: int = 1000
    decay: int = 0
    final_rate: float = 0.1
    rollouts: int = 16
    frames: Mapping[int, int] = field(default_factory=lambda: {0: 128})
    windows: int = 0
    tokens: int = WINDOW
    recorded: float = 1.0
    varied: float = 0.0
    random: float = 0.0
    simulated_arms: int = 1024
    noise: float = 0.15
    drift: bool = False
    jitter: bool = False
    pose_weight: float = 100.0
    pose_beta: float = 1.0
    gripper_weight: float = 0.0
    velocity_weight: float = 0.0
    force_weight: float = 30.0
    contact_weight: float = 5.0
    force_beta: float = 1.0
    masked: bool = False
    vertical_only: bool = False
    gate_weight: float = 1.0
    condition_weight: float = 0.0
    loss_cap: float = math.inf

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
    optimizer: str = "adamw"
    beta2: float = 0.999
    weight_decay: float = 1e-4
    averaging: float = 0.999
    validate_every: int = 100
    max_force: float = 6.0

    @property
    def updates(self) -> int:
        return sum(stage.updates for stage in self.stages)

    @property
    def simulated_arms(self) -> int:
        """The stages share their simulated episodes, as many as any of them asks for."""
        return max(stage.simulated_arms for stage in self.stages)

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


def load_recipe(recipe: str | Path) -> Recipe:
    """Return the recipe with a shipped name, or the one in a YAML file."""
    shipped = {path.stem: path for path in sorted(resource("config", "recipes").glob("*.yaml"))}
    path = shipped.get(str(recipe), Path(recipe))
    if path.suffix not in (".yaml", ".yml"):
        raise InputError(f"Unknown recipe '{recipe}'. Use {', '.join(shipped)}, or a YAML file.")
    document = read_document(path, "recipe", FORMAT_VERSION)
    del document["format_version"]
    try:
        common = document.pop("every_stage", {})
        stages = tuple(Stage(**_typed(Stage, common | entry)) for entry in document.pop("stages"))
        result = Recipe(stages, **_typed(Recipe, document))
        _check(result)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a valid recipe ({error}). Compare it with {shipped['default']}."
        ) from error
    return result


def _typed(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    types: dict[str, Any] = {entry.name: entry.type for entry in fields(kind)}
    typed: dict[str, Any] = {}
    for name, value in values.items():
        if name not in types:
            raise ValueError(f"there is no setting `{name}`")
        if name == "frames":
            steps = value if isinstance(value, dict) else {0: value}
            typed[name] = {int(start): int(count) for start, count in steps.items()}
        elif types[name] in (bool, str):
            if not isinstance(value, types[name]):
                raise ValueError(f"`{name}` cannot be {value!r}")
            typed[name] = value
        elif 0 <= float(value) < math.inf:
            typed[name] = types[name](float(value))
        else:
            raise ValueError(f"`{name}` must be a number of at least 0")
    return typed


def _check(recipe: Recipe) -> None:
    stages = recipe.stages
    rules = {
        "`optimizer` must be adamw or soap": recipe.optimizer in ("adamw", "soap"),
        "`beta2` and `averaging` must be under 1": max(recipe.beta2, recipe.averaging) < 1,
        "`validate_every` and `simulated_arms` must be at least 1": bool(
            recipe.validate_every and recipe.simulated_arms
        ),
        "it needs stages, each with `updates`": stages and all(s.updates for s in stages),
        "a stage needs `rollouts` or `windows`": all(s.rollouts or s.windows for s in stages),
        "a stage needs data": all(s.recorded or s.varied or s.random for s in stages),
        "`tokens` must be from 2 to 9": all(2 <= s.tokens <= WINDOW for s in stages),
        "`frames` must start at update 0, and be at least 1": all(
            0 in s.frames and min(s.frames.values()) > 0 for s in stages
        ),
    }
    for rule, holds in rules.items():
        if not holds:
            raise ValueError(rule)
