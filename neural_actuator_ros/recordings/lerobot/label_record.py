"""The file in a labelled copy that says how its force was estimated, so that it can be again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.arm_type import load_arm_type, shipped_arm_names
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.recordings.lerobot.arms import ArmColumns, joint_columns
from neural_actuator_ros.recordings.lerobot.dataset import Dataset, read_json
from neural_actuator_ros.recordings.lerobot.layout import LABELS
from neural_actuator_ros.recordings.lerobot.units import Units

FORMAT_VERSION = 1
_VECTORS = ("scale", "offset", "least", "most")


@dataclass(frozen=True)
class LabelRecord:
    """`weights` are those of the phases free, pre-contact and contact."""

    arms: Sequence[ArmColumns]
    model: str
    weights: Sequence[float]

    def document(self) -> dict[str, Any]:
        arm = self.arms[0].arm
        shipped = arm.name in shipped_arm_names() and arm is load_arm_type(arm.name)
        return {
            "format_version": FORMAT_VERSION,
            "neural_actuator_ros": __version__,
            "robot": arm.name if shipped else str(arm.path),
            "model": self.model,
            "weights": list(self.weights),
            "arms": {
                columns.prefix: {"units": columns.units.convention}
                | {key: getattr(columns.units, key).tolist() for key in _VECTORS}
                for columns in self.arms
            },
        }


def profile_path(root: Path, columns: ArmColumns) -> Path:
    """Return where a labelled copy keeps an arm's profile."""
    return root / "meta" / f"force_profile_{columns.name}.yaml"


def read_label_record(dataset: Dataset) -> LabelRecord:
    path = dataset.root / LABELS
    if not path.is_file():
        raise InputError(f"{dataset.root} has no {LABELS}. Give the copy that `label` wrote.")
    document = read_json(path)
    try:
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {document['format_version']}, and this release reads "
                f"up to {FORMAT_VERSION}. Update neural_actuator_ros."
            )
        arm, arms = load_arm_type(document["robot"]), []
        for prefix, (state, action) in joint_columns(dataset, arm).items():
            entry = document["arms"][prefix]
            vectors = (np.array(entry[key], float).reshape(len(state)) for key in _VECTORS)
            arms.append(ArmColumns(arm, prefix, state, action, Units(entry["units"], *vectors)))
        return LabelRecord(arms, document["model"], document["weights"])
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, and run `label`.") from error
