"""What a policy's training asks of the force that a robot gives it."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec import Struct
from safetensors.numpy import load_file

from neural_actuator_ros.arm.documents import read_json, validate
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.lerobot.state import NAMES
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.lerobot.label_record import read_label_record
from neural_actuator_ros.recordings.lerobot.layout import LABELS, STATE, is_dataset
from neural_actuator_ros.recordings.lerobot.statistics import NO_SPREAD

logger = logging.getLogger(__name__)

POLICY_FILES = ("train_config.json", "policy_preprocessor*_normalizer_processor.safetensors")
_JOINTS = 6


class _Dataset(Struct):
    repo_id: str
    root: str | None = None


class _Config(Struct):
    dataset: _Dataset


@dataclass(frozen=True)
class Training:
    """For one arm.

    Attributes:
        copy: The dataset, if it was `label` that put the force into its state.
        side: The arm's place among the dataset's arms.
        bounds: The least and the most that the policy may be given of each of `NAMES` [N].
    """

    copy: Path | None = None
    side: int = 0
    bounds: Array = field(default_factory=lambda: np.outer([-np.inf, np.inf], np.ones(len(NAMES))))


def find_training(
    policy: Path | None, dataset: Path | None, home: Path, side: int = 0, sides: int = 1
) -> Training:
    """`dataset` is by default the one that the `policy` names; LeRobot keeps those in `home`."""
    if policy and not dataset:
        dataset = _dataset_of(policy, home)
    training = Training(dataset if dataset and _has_labels(dataset, sides) else None, side)
    for path in policy.glob(POLICY_FILES[1]) if policy else ():
        statistics = load_file(path)
        spread, *ends = (statistics.get(f"{STATE}.{n}", np.empty(0)) for n in ("std", "min", "max"))
        if len(spread) == len(ends[0]) == sides * (_JOINTS + len(NAMES)):
            own = sides * _JOINTS + side * len(NAMES) + np.arange(len(NAMES))
            # The policy divides by the spread, so it would get the first squeeze as millions.
            flat = np.take(spread, own) < NO_SPREAD
            training.bounds[:, flat] = np.take(ends, own[flat], axis=1)
    return training


def _has_labels(root: Path, sides: int) -> bool:
    dataset = Dataset(root)
    if not (root / LABELS).exists():
        return False
    record = read_label_record(dataset)
    if len(record.arms) != sides:
        raise InputError(
            f"{root} has {len(record.arms)} arm(s), and this robot {sides}. Give its own dataset."
        )
    return record.into_state


def _dataset_of(policy: Path, home: Path) -> Path | None:
    if (path := policy / POLICY_FILES[0]).exists():
        document = read_json(path, "training's configuration")
        named = validate(document, _Config, path, "Give --robot.training_dataset.").dataset
        root = Path(named.root or home / named.repo_id).expanduser()
        # It may have been trained on another computer, where the dataset lay elsewhere.
        for place in (root, home / named.repo_id, Path(root.name)):
            if is_dataset(place):
                return place
    logger.warning(
        "Cannot find the dataset that %s was trained on. If `label` put the force into it, give "
        "its folder as --robot.training_dataset, or the force will differ from that in training.",
        policy,
    )
    return None
