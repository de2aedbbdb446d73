"""The `bag-to-csv` command."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tyro.conf import Positional

if TYPE_CHECKING:
    from neural_actuator_ros.arm.trajectory import Trajectory


def main(
    bag: Positional[Path],
    out: Path,
    robot: str | None = None,
    namespace: str | None = None,
    command_joints: tuple[str, ...] = (),
    force: bool = False,
) -> None:
    """Convert a ROS 2 bag to a NAD file, with one row a frame.

    Args:
        bag: A bag's folder, or a bare .mcap or .db3 file.
        out: The file to write: CSV, or parquet if its name ends so.
        robot: so101, omx, franka or an arm type's YAML file. By default the joint names decide.
        namespace: Which arm to take from a bag that holds several.
        command_joints: The joints of a forward position controller, in the order of its commands.
        force: Replace the output if it exists.
    """
    from neural_actuator_ros.outputs import check_distinct
    from neural_actuator_ros.recordings.bags.folders import METADATA, storage_files
    from neural_actuator_ros.recordings.bags.reader import iter_bag
    from neural_actuator_ros.recordings.load import locate
    from neural_actuator_ros.recordings.nad.file import write_nad

    bag = locate(bag)
    check_distinct([out], [bag / METADATA, *storage_files(bag)])
    chunks = iter_bag(
        bag, robot, every_row=True, namespace=namespace, command_joints=command_joints
    )
    summary = _Summary()
    write_nad(summary.watch(chunks), out, force)
    print(f"Wrote {out}: {summary}")


class _Summary:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._arm = ""
        self._times: list[float] = []
        self._lacking: list[str] | None = None

    def watch(self, chunks: Iterable["Trajectory"]) -> Iterator["Trajectory"]:
        import numpy as np

        from neural_actuator_ros.recordings.nad.columns import empty_columns

        for chunk in chunks:
            self._arm = chunk.arm.name
            self._times = [*(self._times[:1] or chunk.time[:1]), chunk.time[-1]]
            self._counts["rows"] += len(chunk)
            if chunk.force is not None:
                self._counts["labelled"] += int(np.isfinite(chunk.force).any(axis=1).sum())
            if chunk.torque_enabled is not None:
                self._counts["limp"] += int((~chunk.torque_enabled).any(axis=1).sum())
            empty = empty_columns(chunk)
            earlier = empty if self._lacking is None else self._lacking
            self._lacking = [name for name in earlier if name in empty]
            yield chunk

    def __str__(self) -> str:
        lines = [
            f"{self._counts['rows']} rows of {self._arm} over "
            f"{self._times[1] - self._times[0]:.1f} s, {self._counts['labelled']} of them labelled."
        ]
        if self._lacking:
            lines.append(f"The bag lacks these columns, which are nan: {', '.join(self._lacking)}.")
        if self._counts["limp"]:
            lines.append(
                f"A servo's torque was off in {self._counts['limp']} rows. NAD cannot show that: "
                "give other commands the bag itself."
            )
        return "\n".join(lines)
