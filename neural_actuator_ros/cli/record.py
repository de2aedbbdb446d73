"""`neural-actuator record`: guided takes, laid out as a NAD tree."""

import math
import re
from functools import partial
from pathlib import Path

from neural_actuator_ros.cli.console import confirm, keyboard
from neural_actuator_ros.errors import InputError

_MAX_PAYLOAD = 10.0  # kg; anything above was meant as grams


def main(
    out: Path,
    task: str,
    payload: float = 0.0,
    wrench: str = "",
    train: int = 8,
    validation: int = 1,
    test: int = 1,
    duration: float | None = None,
    port: str = "",
    calibration: str = "",
    offsets: str = "",
    leader_port: str = "",
    leader_calibration: str = "",
    leader_offsets: str = "",
    yes: bool = False,
    robot: str = "",
    namespace: str = "",
    network: bool = False,
    force: bool = False,
) -> None:
    """Record takes of an arm to OUT/TASK/PAYLOAD/{train,validation,test}/001.csv and on.

    Args:
        out: The root of the tree. Takes that are already there are kept and skipped.
        task: A name for the motion, such as pick_and_place.
        payload: The mass that is lifted, in kilograms. Mark it as held with the space bar.
        wrench: A real force sensor's WrenchStamped topic, to take the labels from instead.
        train: How many takes to record for training.
        validation: How many for validation.
        test: How many for testing.
        duration: End each take by itself after this time [s].
        port: The arm's serial device. Without it, the arm is the one that runs in ROS.
        calibration: With --port, the LeRobot calibration: a file or an id.
        offsets: With --port, radians to add to joints' angles, as in wrist_roll=0.12.
        leader_port: With --port, the serial device of a leader arm to follow.
        leader_calibration: The leader's LeRobot calibration.
        leader_offsets: Radians to add to the leader's angles.
        yes: Follow the leader without asking.
        robot: With --port, so100, omx or a file instead of so101; otherwise only a YAML file.
        namespace: The arm's ROS namespace.
        network: Look for the arm on other machines too.
        force: Record the takes that are already there again.
    """
    counts = {"train": train, "validation": validation, "test": test}
    if not re.fullmatch(r"\w[\w.-]*", task):
        raise InputError(f"--task is '{task}'. Name it in letters, digits, _ and -.")
    if not 0 <= payload <= _MAX_PAYLOAD:
        raise InputError(f"--payload is {payload:g}. Give it in kilograms, such as 0.3.")
    if min(counts.values()) < 0 or not 0 < sum(counts.values()) < 1000:
        raise InputError("Ask for 1 to 999 takes in all, with --train, --validation and --test.")
    if duration is not None and not duration > 0:
        raise InputError(f"--duration is {duration}. Give a time above 0 s.")
    if wrench and not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", wrench, re.ASCII):
        raise InputError(f"--wrench is '{wrench}', which is no topic name. See `ros2 topic list`.")
    folder = out / task / (f"{payload * 1000:g}g" if payload else "sensor" if wrench else "empty")
    paths = [folder / split / f"{n + 1:03}.csv" for split in counts for n in range(counts[split])]
    if not force and all(path.exists() for path in paths):
        raise InputError(f"{folder} has all these takes. Ask for more, or pass --force.")

    from neural_actuator_ros.recordings.takes import BadTake, recover_takes

    say = partial(print, flush=True)
    for report in recover_takes(paths, robot or None, labelled=bool(payload or wrench)):
        say(report)
    missing = [path for path in paths if force or not path.exists()]
    if not missing:
        say(f"{folder} is complete.")
        return
    if port and leader_port and not yes:
        confirm("The arm will move to the leader's pose, and follow it.")

    from neural_actuator_ros.cli.session import open_session
    from neural_actuator_ros.loop.takes import Takes
    from neural_actuator_ros.physics.links import GRAVITY

    options = {"robot": robot, "port": port, "calibration": calibration, "offsets": offsets}
    options |= {"leader_port": leader_port, "leader_calibration": leader_calibration}
    options["leader_offsets"] = leader_offsets
    opening = open_session("record", options, namespace, network=network, wrench=wrench)
    with opening as (session, interruption), keyboard(piped=True) as key:
        out.mkdir(parents=True, exist_ok=True)  # Fail now, not after the first take.
        weight = 0.0 if wrench else payload * GRAVITY
        takes = Takes(session, weight, key, say, interruption)
        session.offer("~/set_recording", takes.set_recording)
        session.offer("~/set_held", takes.set_held)
        marking = " Space marks the weight as held or down." if weight else ""
        say(f"Enter starts and ends a take.{marking} d discards a take, q quits.")
        say("After a power cut, e enables the arm again.")
        while missing and not interruption.requested:
            say(f"Take {paths.index(missing[0]) + 1} of {len(paths)}: press Enter to start.")
            if not takes.wait_for_start():
                break
            say("  Recording.")
            try:
                summary = takes.record(
                    missing[0],
                    duration or math.inf,
                    labelled=bool(payload or wrench),
                    overwrite=force,
                )
                say(f"  Saved {missing.pop(0)}: {summary}.")
            except BadTake as error:
                say(f"  Not saved. {error}")
    say(f"Run this again for the {len(missing)} left." if missing else f"{folder} is complete.")
