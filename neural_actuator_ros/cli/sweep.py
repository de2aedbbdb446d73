"""`neural-actuator sweep`: runs and records the motion that `identify` needs."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neural_actuator_ros.cli.console import confirm
from neural_actuator_ros.errors import InputError

if TYPE_CHECKING:
    from neural_actuator_ros.arm.arm_type import ArmType
    from neural_actuator_ros.behaviours.motion import Motion
    from neural_actuator_ros.behaviours.sweep import Sweep
    from neural_actuator_ros.loop.session import Session
    from neural_actuator_ros.signals import Interruption


def main(
    out: Path | None = None,
    dry_run: bool = False,
    yes: bool = False,
    port: str = "",
    calibration: str = "",
    offsets: str = "",
    robot: str = "",
    namespace: str = "",
    network: bool = False,
    force: bool = False,
) -> None:
    """Move an arm through its range, empty-handed, and record it for `identify`.

    Args:
        out: The recording: a bag, which also keeps the servos' gains, or a .csv NAD file.
        dry_run: Plan and describe the motion from the arm's pose, and move nothing.
        yes: Start without asking.
        port: The arm's serial device. Without it, the arm is the one that runs in ROS.
        calibration: With --port, the LeRobot calibration: a file or an id.
        offsets: With --port, radians to add to joints' angles, as in wrist_roll=0.12.
        robot: With --port, so100, omx or a file instead of so101; otherwise only a YAML file.
        namespace: The arm's ROS namespace.
        network: Look for the arm on other machines too.
        force: Replace the output if it exists.
    """
    if not (out or dry_run):
        raise InputError("A sweep needs --out for its recording. To only see it, pass --dry-run.")
    options = {"robot": robot, "port": port, "calibration": calibration, "offsets": offsets}
    run_sweep(
        None if dry_run else out, options, namespace, yes=yes, network=network, overwrite=force
    )
    if not dry_run:
        name = shlex.quote(str(out))
        print(f"Recorded {out}. Next: neural-actuator identify {name}")


def run_sweep(
    out: Path | None,
    options: dict[str, Any],
    namespace: str = "",
    *,
    yes: bool,
    network: bool = False,
    overwrite: bool,
) -> None:
    """Describe the sweep; and with `out` ask, move and record."""
    from neural_actuator_ros.arm.status import Code
    from neural_actuator_ros.behaviours.sweep import Sweep, check_servos, plan_sweep
    from neural_actuator_ros.cli.session import open_session
    from neural_actuator_ros.recordings.takes import check_recording_output, new_recording

    if out:
        check_recording_output(out, overwrite=overwrite)
    options = options | {"torque_on_start": False}  # Not before the user has said yes.
    with open_session("sweep", options, namespace, network=network) as (session, interruption):
        arm = session.arm
        check_servos(arm, session.statuses("hardware"))
        for status in session.problems():
            if status.codes != {Code.NO_TORQUE}:
                print(f"{status.name}: {status.message}")
        describe("sweep", arm, plan_sweep(arm, session.frame().position, *session.limits))
        if out is None:
            return
        if not yes:
            confirm("The arm will move.")
        interruption.check()
        session.take_over()
        # Planned again, because the arm may have moved meanwhile.
        sweep = Sweep(arm, plan_sweep(arm, session.frame().position, *session.limits))
        output = new_recording(out, arm, overwrite=overwrite)
        with output as bag, session.recording(bag):
            perform_shown("sweep", session, sweep, interruption)


def perform_shown(
    what: str, session: "Session", sweep: "Sweep", interruption: "Interruption"
) -> None:
    """Run a planned motion under a progress bar, or raise `InputError`."""
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(transient=True) as bar:
        task = bar.add_task("", total=sweep.motion.duration)

        def progress() -> None:
            interruption.check()
            phase = escape(sweep.motion.phase(sweep.time))
            bar.update(task, completed=sweep.time, description=phase)

        if not (outcome := session.perform(sweep, progress)):
            found = [f"{status.name}: {status.message}" for status in session.problems()]
            stopped = f"The {what} stopped after {sweep.time:.0f} s. {outcome.reason}"
            raise InputError("\n".join([stopped, *found]))


def describe(what: str, arm: "ArmType", sweep: "Motion") -> None:
    print(f"The {what} takes {sweep.duration:.0f} s and ends in the home pose. The joints move")
    for name, angles in zip(arm.joint_names, sweep.poses.T, strict=True):
        low, high = math.degrees(angles.min()), math.degrees(angles.max())
        print(f"  {name:<20} from {low:4.0f}° to {high:4.0f}°")
    print(
        "It is checked against the table and the arm itself, and against nothing else: "
        "clear the arm's reach and empty the gripper. Ctrl-C stops it.",
        flush=True,
    )
