"""Tells bags from other paths, and finds their files. It needs no `metadata.yaml`."""

import re
from pathlib import Path

import yaml

from neural_actuator_ros.arm.documents import load_yaml

METADATA = "metadata.yaml"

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
