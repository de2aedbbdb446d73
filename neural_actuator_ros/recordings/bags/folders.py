"""Where bags lie: their files, and the names that they have until they are finished.

`NAME.unfinished` is a bag that is being written, or whose recorder died: it stands for `NAME`.
`NAME.aside` is one that was kept from taking that name: it is read only when it is named itself.
"""

import logging
import os
import re
from pathlib import Path

import yaml

from neural_actuator_ros.arm.documents import load_yaml
from neural_actuator_ros.outputs import unused_name
from neural_actuator_ros.recordings.bags.mcap_file import McapFile

logger = logging.getLogger(__name__)

METADATA = "metadata.yaml"
UNFINISHED, ASIDE = "unfinished", "aside"
LOCK = "recording.lock"
"""The file in an unfinished bag that its recorder holds while it lives."""

_SUFFIX = re.compile(rf"(?P<name>.+)\.(?P<state>{UNFINISHED}|{ASIDE})(-\d+)?")
_STORAGE = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def is_storage_file(path: Path) -> bool:
    return path.name.lower().endswith(_STORAGE) and not path.name.startswith(".")


def storage_files(bag: Path) -> list[Path]:
    """Return a bag's files in recording order: none if `bag` is not one."""
    if not bag.is_dir():
        return [bag] if is_storage_file(bag) else []
    names = {path.name for path in bag.iterdir() if is_storage_file(path)}
    # Playing a compressed bag, or killing its recorder, leaves a file in both forms.
    names -= {f"{name}.zstd" for name in names}
    listed = {name.removesuffix(".zstd"): place for place, name in enumerate(_listed_files(bag))}

    def order(name: str) -> tuple[int, list[str]]:
        numbers_padded = [part.zfill(20) for part in re.split(r"(\d+)", name)]
        return listed.get(name.removesuffix(".zstd"), len(listed)), numbers_padded

    return [bag / name for name in sorted(names, key=order)]


def missing_files(bag: Path) -> list[str]:
    """Return the files that a bag's metadata lists and its folder lacks."""
    present = {path.name.removesuffix(".zstd") for path in storage_files(bag)}
    return [name for name in _listed_files(bag) if name.removesuffix(".zstd") not in present]


def is_bag_folder(folder: Path) -> bool:
    """Tell one bag from a folder in which bare files of several are kept."""
    files = storage_files(folder)
    if not files or (folder / METADATA).exists():
        return bool(files)
    stems = {re.sub(r"^\d+_|(_\d+)?\..*$", "", path.name) for path in files}
    return len(stems) == 1 and not any(path.is_dir() for path in folder.iterdir())


def _listed_files(bag: Path) -> list[str]:
    try:
        document = load_yaml((bag / METADATA).read_bytes())
        paths = document["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(path).name for path in paths]
    except (OSError, KeyError, TypeError, ValueError, yaml.YAMLError):
        return []


def is_held_back(bag: Path) -> bool:
    """Tell a bag that is set aside or empty, or a take that was never judged, from a usable one."""
    if not (match := _SUFFIX.fullmatch(bag.name)):
        return False
    is_take = match["name"].lower().endswith((".csv", ".parquet"))
    return match["state"] == ASIDE or is_take or not has_frames(bag)


def unfinished_bags(path: Path) -> list[Path]:
    """Return the unfinished recordings of `path` that hold a frame, the newest first."""
    try:
        names = os.listdir(path.parent)  # noqa: PTH208 - a Path for each of thousands is slow
    except OSError:
        return []
    drafts = []
    for name in names:
        if name.rstrip("-0123456789") == f"{path.name}.{UNFINISHED}":
            drafts.append(path.parent / name)
        elif name.startswith(f".{path.name}.partial-"):  # Where release 0.1.0 left bags and takes.
            staging = path.parent / name
            drafts += [staging / path.name, *staging.glob(".bag.partial-*/bag")]
    return sorted(filter(has_frames, drafts), key=_written, reverse=True)


def newest_recording(path: Path) -> Path:
    """Return `path`, or the unfinished bag that was to replace it, and say which.

    A finished NAD file always counts: a take is judged before it may replace one.
    """
    if path.is_file() or not (drafts := unfinished_bags(path)):
        return path
    if not path.exists():
        logger.warning("%s was never finished; reading what is saved in %s.", path, drafts[0])
    elif _written(path) <= _written(drafts[0]):
        logger.warning(
            "The newest recording to %s was never finished; reading what is saved in %s. "
            "Rename or delete that to read the older one.",
            path,
            drafts[0],
        )
    else:
        logger.warning("Reading %s, and not the unfinished recording %s.", path, drafts[0])
        return path
    return drafts[0]


def has_frames(bag: Path) -> bool:
    """Return whether a frame of the arm has reached the disk, in a bag of our own recorder."""
    from neural_actuator_ros.recordings.bags.message_types import JOINT_STATE, SERVO_TELEMETRY

    for file in map(McapFile, storage_files(bag) if bag.is_dir() else ()):
        topics = {kind: topic for topic, kind in file.topics.items()}
        if any(file.messages(topics.get(SERVO_TELEMETRY) or topics.get(JOINT_STATE, ""))):
            return True
    return False


def is_being_written(bag: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(bag / LOCK, blocking=False):
            return False
    except Timeout:
        return True


def set_aside(bag: Path, path: Path) -> Path:
    """Keep a bag that is not to become `path`, and return where."""
    return bag.rename(unused_name(path, ASIDE))


def _written(bag: Path) -> float:
    return max((file.stat().st_mtime for file in storage_files(bag)), default=0.0)
