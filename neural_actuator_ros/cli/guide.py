"""`neural-actuator guide`: the arm follows a hand, and can repeat what it was shown."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from neural_actuator_ros.cli.console import confirm, keyboard
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.outputs import check_distinct

if TYPE_CHECKING:
    from neural_actuator_ros.arm.frame import Frame
    from neural_actuator_ros.loop.local import LocalSession


def main(
    port: str,
    duration: float | None = None,
    record: Path | None = None,
    out: Path | None = None,
    payload: float = 0.0,
    yes: bool = False,
    robot: str = "",
    profile: str = "",
    calibration: str = "",
    offsets: str = "",
    force: bool = False,
) -> None:
    """Let the arm follow your hand, and stay where you let go. Enter ends it.

    Args:
        port: The arm's serial device.
        duration: End by itself after this time [s].
        record: Record the guiding to this bag, a new folder. Your hand's force is in it.
        out: Have the arm repeat the motion by itself, and record that, which is free of your
            hand's force, as a .csv NAD file or a bag.
        payload: The mass of a tool that the arm carries, in kilograms.
        yes: Start, and repeat, without asking.
        robot: so100, omx or a YAML file instead of so101.
        profile: A file from `identify`. By default the one stored for this arm.
        calibration: The LeRobot calibration: a file or an id.
        offsets: Radians to add to joints' angles, as in wrist_roll=0.12.
        force: Replace the outputs if they exist.
    """
    if duration is not None and not duration > 0:
        raise InputError(f"--duration is {duration}. Give a time above 0 s.")

    from neural_actuator_ros.behaviours.guide import Guide
    from neural_actuator_ros.cli.session import open_for_behaviour
    from neural_actuator_ros.recordings.bags.writer import check_bag_output, new_bag
    from neural_actuator_ros.recordings.takes import check_recording_output

    check_distinct([path for path in (record, out) if path], inputs=[])
    if record:
        check_bag_output(record, overwrite=force)
    if out:
        check_recording_output(out, overwrite=force)
    options = {"robot": robot, "port": port, "profile": profile}
    options |= {"calibration": calibration, "offsets": offsets}
    frames: list[Frame] = []
    with open_for_behaviour(options, payload) as (session, interruption, power):
        power("" if yes else "The arm will give way to any push. Keep a hand on it.")
        guide, loop, ended = Guide(session.loop.model, duration or math.inf), session.loop, False

        def progress() -> None:
            nonlocal ended
            if interruption.requested or key() == "\n":
                ended = True
                session.call(loop.cancel, guide)

        with ExitStack() as stack:
            if record:
                bag = stack.enter_context(new_bag(record, overwrite=force))
                stack.enter_context(session.recording(bag))
            if out:
                stack.enter_context(session.listening(lambda cycle: frames.append(cycle.frame)))
            key = stack.enter_context(keyboard(piped=True))
            print("Move the arm by hand. Enter ends it.", flush=True)
            outcome = session.perform(guide, progress)
        print(f"The arm holds.{f' Recorded {record}.' if record else ''}", flush=True)
        if not (outcome.ok or ended):
            raise InputError(f"The guiding stopped. {outcome.reason}")
        if out:
            interruption.check()
            _repeat(session, frames, out, interruption.check, yes=yes, overwrite=force)


def _repeat(
    session: "LocalSession",
    frames: list["Frame"],
    out: Path,
    progress: Callable[[], None],
    *,
    yes: bool,
    overwrite: bool,
) -> None:
    from neural_actuator_ros.behaviours.motion import Motion, Tracking
    from neural_actuator_ros.behaviours.repeat import there_and_back
    from neural_actuator_ros.recordings.takes import new_recording

    arm, (there, back) = session.arm, there_and_back(frames)

    def follow(motion: Motion) -> None:
        if not (outcome := session.perform(Tracking(arm, motion, arm.arm_joints), progress)):
            raise InputError(f"The repeat stopped. {outcome.reason}")

    if not yes:
        confirm("Let go of the arm. It will go back the way that it came.")
    follow(back)
    if not yes:
        confirm(f"Put things back in their places. The arm will repeat the {there.duration:.0f} s.")
    with new_recording(out, arm, overwrite=overwrite) as bag, session.recording(bag):
        follow(there)
    print(f"Recorded {out}.")
