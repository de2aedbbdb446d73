"""The names in a LeRobot dataset's folder, and those that `label` adds."""

from pathlib import Path

INFO = "meta/info.json"
STATS = "meta/stats.json"
STATE, ACTION = "observation.state", "action"
SIDES = ("left", "right")

LABELS = "meta/force_labels.json"
FORCE, PHASE, WEIGHT = "observation.force", "contact_phase", "sampling_weight"


def is_dataset(path: Path) -> bool:
    return (path / INFO).is_file()


def is_arm_of_dataset(path: Path) -> bool:
    """`DATASET/left` and `DATASET/right` stand for the arms of a dataset that has two."""
    return path.name in SIDES and is_dataset(path.parent)
