"""What has happened to each of the user's arms: its check-ups, and the servos that were replaced.

Each entry is a JSON file of its own in `arms/NAME/history`, which is written once and never
changed. The files are numbered, so a clock that was set wrongly cannot reorder them.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated, Any

import msgspec
from filelock import FileLock

from neural_actuator_ros.arm.documents import between, read_json, validate
from neural_actuator_ros.arm.store import arm_folder, arms_folder
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import atomic_output

FORMAT_VERSION = 1

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_FILE = re.compile(r"(\d+)-(check-up|replacement)\.json")
_Positive: Any = between(1e-9, 1e3)
_Number: Any = between(-1e3, 1e3)


class Measures(msgspec.Struct, frozen=True):
    """One joint in one check-up, at its output shaft.

    Attributes:
        friction: Dry friction, as a mean over the loads of the URDF's links [N·m].
        strength: The motor's torque at full duty and 12 V, before friction [N·m].
        play: The angle through which the shaft turns freely [rad].
        spring: The gears' wind-up [rad/(N·m)]; `None` in a joint that bears too little to show it.
        bump: The most extra friction at any one angle [N·m].
        bump_angle: That angle [rad].
        temperature: The servo's mean [°C].
        strength_sigma, play_sigma, bump_sigma: Their scatter, as a share, in rad and in N·m.
    """

    friction: _Positive
    strength: _Positive
    play: _Number
    spring: _Positive | None
    bump: _Number
    bump_angle: _Number
    temperature: _Number
    strength_sigma: _Positive
    play_sigma: _Positive
    bump_sigma: _Positive


class _Entry(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    time: Annotated[datetime, msgspec.Meta(tz=True)]


class CheckUp(_Entry, frozen=True, tag="check-up"):
    """What one check-up measured. Verdicts are not stored, so later releases can judge better.

    Attributes:
        identity: That of the arm's calibration at the time; empty if it has none.
        method: Check-ups can be compared only if they have the same.
        voltage: The mean supply [V].
        hand_mass: What the hand weighed beyond the URDF's [kg].
        lag: How much later than its angle a servo reports its duty [s].
    """

    robot: str
    identity: str
    method: int
    voltage: _Positive
    hand_mass: _Number
    lag: _Number
    joints: Annotated[dict[str, Measures], msgspec.Meta(min_length=1)]


class Replacement(_Entry, frozen=True, tag="replacement"):
    """The user's word that these joints have new servos, which ends their baselines."""

    joints: tuple[str, ...]


Entry = CheckUp | Replacement


def now() -> datetime:
    return datetime.now(timezone.utc)


def stored_arms() -> list[str]:
    """Return the names of the arms that have a history."""
    folders = arms_folder().glob("*/history")
    names = (folder.parent.name for folder in folders)
    return sorted(name for name in names if _NAME.fullmatch(name) and _files(name))


def history_name(identity: str) -> str:
    """Return the name under which the arm with this identity has, or would get, its history."""
    note = identity and _folder(identity).with_name("name")
    return note.read_text(encoding="utf-8").strip() if note and note.exists() else identity


def read_history(name: str, kind: str = "") -> list[Entry]:
    """Return an arm's entries, oldest first, or raise `InputError` if one is damaged.

    None is passed over, since the next check-up would silently become the baseline.
    """
    remedy = "Restore it from a backup, or move it out of its folder to go on without it."
    entries: list[Entry] = []
    for _, path in _files(name):
        if path.stem.endswith(kind):
            try:
                document = read_json(path, "history entry", FORMAT_VERSION)
            except InputError as error:
                if "Update neural_actuator_ros" in str(error):
                    raise
                raise InputError(f"{path} is damaged, or cannot be read. {remedy}") from error
            entries.append(validate(document, Entry, path, remedy))  # type: ignore[arg-type]
    return entries


def append(name: str, entry: Entry) -> Path:
    """Add an entry to an arm's history, and return its file."""
    (folder := _folder(name)).mkdir(parents=True, exist_ok=True)
    document = {"format_version": FORMAT_VERSION, **msgspec.to_builtins(entry)}
    with FileLock(folder / ".lock"):
        number = max((number for number, _ in _files(name)), default=0) + 1
        path = folder / f"{number:04d}-{document['kind']}.json"
        with atomic_output(path) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    if isinstance(entry, CheckUp) and entry.identity and history_name(entry.identity) != name:
        with atomic_output(arm_folder(entry.identity) / "name", overwrite=True) as draft:
            draft.write_text(f"{name}\n", encoding="utf-8")
    return path


def mark_replaced(arm: str, joints: Iterable[str]) -> None:
    """Note that these joints have new servos. `arm` is an identity, or the name of a history."""
    append(history_name(arm), Replacement(time=now(), joints=tuple(dict.fromkeys(joints))))


def replaced_since(arm: str, time: datetime | None = None) -> set[str]:
    """Return the joints that were marked as replaced after a time with a zone, or else ever."""
    entries = read_history(history_name(arm), "replacement") if arm else []
    return {joint for e in entries if time is None or e.time > time for joint in e.joints}


def _folder(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"'{name}' cannot be an arm's name. Use up to 64 letters from A to Z, digits, - and _, "
            "as in left-arm."
        )
    return arm_folder(name) / "history"


def _files(name: str) -> list[tuple[int, Path]]:
    matches = ((_FILE.fullmatch(path.name), path) for path in _folder(name).glob("*.json"))
    return sorted((int(match[1]), path) for match, path in matches if match)
