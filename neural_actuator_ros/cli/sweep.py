"""`neural-actuator sweep`: runs and records the motion that `identify` needs."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from neural_actuator_ros.cli.ros_environment import prepare_ros
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_output

if TYPE_CHECKING:
    from neural_actuator_ros.arm.arm_type import ArmType
    from neural_actuator_ros.hardware.sweep import Sweep


def main(
    out: Path | None = None,
    dry_run: bool = False,
    yes: bool = False,
    robot: str = "",
    namespace: str = "",
    network: bool = False,
    force: bool = False,
) -> None:
    """Move a running arm through its range, empty-handed, and record it for `identify`.

    Args:
        out: The recording: a bag, which also keeps the servos' gains, or a .csv NAD file.
        dry_run: Plan and describe the motion from the arm's pose, and move nothing.
        yes: Start without asking.
        robot: The arm type's YAML file, if it is not a shipped one.
        namespace: The arm's ROS namespace.
        network: Look for the arm on other machines too.
        force: Replace the output if it exists.
    """
    from neural_actuator_ros.recordings.bags.writer import check_bag_output, new_bag

    as_table = out is not None and out.suffix.lower() in (".csv", ".parquet")
    if out:
        (check_output if as_table else check_bag_output)(out, overwrite=force)
    elif not dry_run:
        raise InputError("A sweep needs --out for its recording. To only see it, pass --dry-run.")
    prepare_ros(network=network)

    from rich.markup import escape
    from rich.progress import Progress

    from neural_actuator_ros.hardware.sweep import plan_sweep
    from neural_actuator_ros.nodes.client import open_client
    from neural_actuator_ros.nodes.keyboard import confirm
    from neural_actuator_ros.nodes.messages import arm_info_values
    from neural_actuator_ros.nodes.recorder import recording
    from neural_actuator_ros.nodes.sweeping import LISTENED, Sweeper
    from neural_actuator_ros.recordings.takes import new_take

    with open_client("sweep", namespace, LISTENED) as client:
        arm, info = client.find_arm(robot)
        sweeper = Sweeper(client, arm)
        for warning in sweeper.check_servos():
            print(warning)
        limits = [arm_info_values(arm, info, name) for name in ("lower", "upper")]
        _describe(arm, plan_sweep(arm, sweeper.frame().position, *limits))
        if dry_run or out is None:
            return
        if not yes and not confirm(client, "The arm will move. Type yes to start: "):
            raise InputError("The sweep was not confirmed. Type yes, or pass --yes.")
        # Planned again, because the arm may have moved meanwhile.
        sweep = plan_sweep(arm, sweeper.take_over().position, *limits)
        sweeper.frame()  # Skips the frames that queued up during planning.
        output = new_take(out, arm, overwrite=force) if as_table else new_bag(out, overwrite=force)
        with output as bag, recording(client, bag), Progress(transient=True) as bar:
            task = bar.add_task("", total=sweep.duration)
            sweeper.run(
                sweep, lambda t: bar.update(task, completed=t, description=escape(sweep.phase(t)))
            )
    print(
        f"Recorded {out}. Next: neural-actuator identify {shlex.quote(str(out))} --out my_arm.yaml"
    )


def _describe(arm: "ArmType", sweep: "Sweep") -> None:
    print(f"The sweep takes {sweep.duration:.0f} s and ends in the home pose. The joints move")
    for name, angles in zip(arm.joint_names, sweep.poses.T, strict=True):
        low, high = math.degrees(angles.min()), math.degrees(angles.max())
        print(f"  {name:<20} from {low:4.0f}° to {high:4.0f}°")
    print(
        "It is checked against the table and the arm itself, and against nothing else: "
        "clear the arm's reach and empty the gripper. Ctrl-C stops it.",
        flush=True,
    )
