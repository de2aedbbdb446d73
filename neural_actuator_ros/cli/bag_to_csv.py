"""The `bag-to-csv` command."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tyro.conf import Positional


def main(
    bag: Positional[Path],
    out: Path,
    robot: str | None = None,
    namespace: str | None = None,
    mapping: str | None = None,
    command_topics: tuple[str, ...] = (),
    command_joints: tuple[str, ...] = (),
    force: bool = False,
) -> None:
    """Convert a ROS 2 bag to a NAD file, with one row a frame.

    Args:
        bag: A bag's folder, or a bare .mcap or .db3 file.
        out: The file to write: CSV, or parquet if its name ends so.
        robot: so101, omx, franka or an arm type's YAML file. By default the joint names decide.
        namespace: Which arm to take from a bag that holds several.
        mapping: Another driver's joint names, zeros and units: a YAML file, or a shipped name.
            By default mapping.yaml in the bag's folder, or else the driver that is recognised.
        command_topics: Where the goals are, if they are not found.
        command_joints: The joints of a forward position controller, in the order of its commands.
        force: Replace the output if it exists.
    """
    import numpy as np

    from neural_actuator_ros.arm.trajectory import Trajectory
    from neural_actuator_ros.outputs import check_distinct
    from neural_actuator_ros.recordings.bags.folders import METADATA, storage_files
    from neural_actuator_ros.recordings.bags.reader import iter_bag
    from neural_actuator_ros.recordings.bags.topics import MAPPING, BagChoices
    from neural_actuator_ros.recordings.load import locate
    from neural_actuator_ros.recordings.nad.columns import empty_columns
    from neural_actuator_ros.recordings.nad.file import write_nad

    bag = locate(bag)
    mappings = [bag / MAPPING, Path(mapping or MAPPING)]
    check_distinct([out], [bag / METADATA, *mappings, *storage_files(bag)])
    choices = BagChoices(namespace, mapping, command_topics, command_joints)
    chunks = iter_bag(bag, robot, every_row=True, choices=choices)
    counts: Counter[str] = Counter()
    empty: Counter[str] = Counter()
    first = last = None

    def counted() -> Iterator[Trajectory]:
        nonlocal first, last
        for last in chunks:
            first = first or last
            counts["rows"] += len(last)
            if last.force is not None:
                counts["labelled"] += int(np.isfinite(last.force).any(axis=1).sum())
            empty.update(dict.fromkeys(empty_columns(last), len(last)))
            if last.torque_enabled is None:
                yield last
                continue
            # NAD cannot say that torque is off, and the sagging arm would read as a force.
            limp = ~last.torque_enabled
            limp[:, last.arm.arm_joints.stop :] = False
            counts["limp"] += int(limp.any(axis=1).sum())
            goal, duty = (
                None if c is None else np.where(limp, np.nan, c) for c in (last.goal, last.duty)
            )
            yield replace(last, goal=goal, duty=duty)

    write_nad(counted(), out, overwrite=force)
    assert first and last
    print(
        f"Wrote {out}: {counts['rows']} rows of {last.arm.name} over "
        f"{last.time[-1] - first.time[0]:.1f} s, {counts['labelled']} of them labelled."
    )
    if lacking := [name for name, rows in empty.items() if rows == counts["rows"]]:
        print(f"The bag lacks these columns, which are nan: {', '.join(lacking)}.")
    if counts["limp"]:
        print(
            f"A servo's torque was off in {counts['limp']} rows. Its goal and duty are nan there, "
            "so that those rows give no force."
        )
