"""When a recording was made."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings.bags.folders import is_bag_folder, is_storage_file
from neural_actuator_ros.recordings.bags.storage import BagStorage

_CALENDAR = (1e9, 4e9)  # s since 1970; other times are those of a stopwatch or a simulation


class Date(NamedTuple):
    """If it is not `recorded`, it is only that of the file's last change."""

    time: datetime
    recorded: bool


def recording_date(path: Path, first: Trajectory) -> Date:
    """Take the recording's path and its first part."""
    seconds = float(first.time[0])
    if is_bag_folder(path) if path.is_dir() else is_storage_file(path):
        with ExitStack() as cleanup:
            bag = BagStorage(path, cleanup)
            starts = (next(bag.batches(topic, 1), None) for topic in bag.topics)
            seconds = min(int(start[0][0]) for start in starts if start) / 1e9
    if not (recorded := _CALENDAR[0] < seconds < _CALENDAR[1]):
        # One arm of a dataset is named by a path that does not exist.
        seconds = (path if path.exists() else path.parent).stat().st_mtime
    return Date(datetime.fromtimestamp(int(seconds), timezone.utc), recorded)


def oldest_first(dates: Sequence[Date], arguments: Sequence[int]) -> list[int]:
    """Return the order of recordings, given which of the user's `arguments` named each.

    Copying can change a file's date, so that never overrules the order of the arguments.
    """
    known = all(date.recorded for date in dates)
    return sorted(range(len(dates)), key=lambda i: (0 if known else arguments[i], dates[i].time))
