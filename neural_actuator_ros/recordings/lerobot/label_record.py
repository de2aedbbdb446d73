"""The file in a labelled copy that says how its force was estimated, so that it can be again."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.arm_type import load_arm_type, shipped_arm_names
from neural_actuator_ros.arm.documents import read_json, validate
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.layout import LABELS
from neural_actuator_ros.recordings.lerobot.names import joint_columns
from neural_actuator_ros.recordings.lerobot.setups import Setup
from neural_actuator_ros.recordings.lerobot.units import Convention, Units

FORMAT_VERSION = 1
ESTIMATOR = 2
"""Goes up whenever the same frames come to give a clearly different force."""
_VECTORS = ("scale", "offset", "least", "most")


class _Arm(Struct):
    units: Convention
    scale: list[float]
    offset: list[float]
    least: list[float]
    most: list[float]
    max_relative_target: float | None = None


class _Other(Struct):
    episodes: list[int]
    arms: dict[str, _Arm]


class _File(Struct):
    robot: str
    model: str
    weights: tuple[float, float, float]
    arms: dict[str, _Arm]
    estimator: int = 1
    into_state: bool = False
    other_setups: list[_Other] = []


@dataclass(frozen=True)
class LabelRecord:
    """`weights` are those of the phases free, pre-contact and contact.

    With `into_state`, the force is in `observation.state` and has no feature of its own.
    """

    setups: Sequence[Setup]
    model: str
    weights: Sequence[float]
    estimator: int = ESTIMATOR
    into_state: bool = False

    @property
    def arms(self) -> Sequence[ArmColumns]:
        """Those that recorded most of the frames."""
        return self.setups[0].arms

    def document(self) -> dict[str, Any]:
        arm = self.arms[0].arm
        shipped = arm.name in shipped_arm_names() and arm is load_arm_type(arm.name)
        return {
            "format_version": FORMAT_VERSION,
            "neural_actuator_ros": __version__,
            "robot": arm.name if shipped else str(arm.path),
            "model": self.model,
            "estimator": self.estimator,
            "into_state": self.into_state,
            "weights": list(self.weights),
            "arms": _entries(self.arms),
            "other_setups": [
                {"episodes": sorted(setup.episodes), "arms": _entries(setup.arms)}
                for setup in self.setups[1:]
            ],
        }


def _entries(arms: Sequence[ArmColumns]) -> dict[str, Any]:
    return {
        columns.prefix: {"units": columns.units.convention}
        | {key: getattr(columns.units, key).tolist() for key in _VECTORS}
        | {"max_relative_target": cut if (cut := columns.max_relative_target) < math.inf else None}
        for columns in arms
    }


def profile_path(root: Path, columns: ArmColumns, setup: int = 0) -> Path:
    """Return where a labelled copy keeps an arm's profile."""
    return root / "meta" / f"force_profile_{columns.name}{f'_{setup + 1}' if setup else ''}.yaml"


def read_label_record(dataset: Dataset) -> LabelRecord:
    path = dataset.root / LABELS
    if not path.is_file():
        raise InputError(f"{dataset.root} has no {LABELS}. Give the copy that `label` wrote.")
    remedy = "Delete it, and run `label`."
    file = validate(read_json(path, "label record", FORMAT_VERSION), _File, path, remedy)
    arm = load_arm_type(file.robot)

    def arms(entries: Mapping[str, _Arm]) -> Iterator[ArmColumns]:
        for prefix, (state, action) in joint_columns(dataset, arm).items():
            entry = entries.get(prefix)
            if not entry or any(len(getattr(entry, key)) != len(state) for key in _VECTORS):
                raise InputError(f"{path} lacks units for the joints {prefix}*. {remedy}")
            units = Units(entry.units, *(np.array(getattr(entry, key)) for key in _VECTORS))
            cut = entry.max_relative_target or math.inf
            yield ArmColumns(arm, prefix, state, action, units, cut)

    entries = [_Other([], file.arms), *file.other_setups]
    setups = [Setup(list(arms(entry.arms)), frozenset(entry.episodes)) for entry in entries]
    return LabelRecord(setups, file.model, file.weights, file.estimator, file.into_state)
