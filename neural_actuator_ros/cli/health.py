"""`neural-actuator health`."""

import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from tyro.conf import Positional, arg

from neural_actuator_ros.errors import InputError

_EXIT_STATUS = {"ok": 0, "flagged": 3, "not assessed": 4}


def main(
    files: Positional[tuple[Path, ...]] = (),
    port: str = "",
    arm: Annotated[str, arg(metavar="NAME")] = "",
    replaced: Annotated[tuple[str, ...] | None, arg(metavar="JOINT...")] = None,
    yes: bool = False,
    new_tool: bool = False,
    simulated: bool = False,
    fault: str = "",
    calibration: str = "",
    offsets: str = "",
    profile: Path | None = None,
    robot: str | None = None,
    plot: Path | None = None,
    json: bool = False,
    exit_status: bool = False,
    force: bool = False,
) -> int:
    """Check an arm's motors with --port, show the stored arms' histories, or judge recordings.

    Args:
        files: NAD files, bags, LeRobot datasets or folders of them, all of one arm. Without any,
            the stored arms are shown.
        port: Move the arm on this serial device for under a minute, and add what that measures to
            its history.
        arm: The name of an arm's history. With --port, an arm needs one if no calibration sets it
            apart, and once more after each new calibration.
        replaced: These joints, or `all`, have new servos, so their next check-up is their baseline.
            Give --port or --arm with it. Nothing moves.
        yes: Start the check-up without asking.
        new_tool: The hand's own weight has changed, as with a new camera, and is no load.
        simulated: Check the simulated arm instead of one on a port.
        fault: Faults of the simulated arm, such as 'friction 0.1 elbow_flex'.
        calibration: With --port, the LeRobot calibration: a file or an id.
        offsets: With --port, radians to add to joints' angles, as in wrist_roll=0.12.
        profile: For recordings, a profile that `identify` made while the arm was healthy;
            otherwise the recorded arm's own. A check-up needs none.
        robot: so101, so100, omx, franka or a YAML file, if the recordings do not show which. With
            --port it is so101 unless given.
        plot: Draw the trend into this image.
        json: Print JSON. All other text then goes to standard error.
        exit_status: Exit with 3 if a motor is flagged, or else with 4 if an arm joint was not
            assessed. Otherwise the status is 0 in both cases.
        force: Overwrite an existing plot.
    """
    import msgspec

    from neural_actuator_ros.outputs import check_plot

    moves = bool(port or simulated) and replaced is None
    for flag, given, suits, remedy in (
        ("port", port, not (files or simulated), "without recordings and --simulated"),
        ("simulated", simulated, not files, "without recordings"),
        ("arm", arm, not files, "without recordings"),
        (
            "replaced",
            replaced is not None,
            replaced and (port or arm),
            "joints, and --port or --arm",
        ),
        ("new-tool", new_tool, moves, "with --port"),
        ("fault", fault, simulated, "with --simulated"),
        ("calibration", calibration, port, "with --port"),
        ("offsets", offsets, port, "with --port"),
        ("profile", profile, files, "with recordings, since a check-up needs no profile"),
    ):
        if given and not suits:
            raise InputError(f"--{flag} does not fit the other arguments. Give it {remedy}.")
    if plot:
        check_plot(plot, overwrite=force)
    document: dict[str, Any]
    with redirect_stdout(sys.stderr) if json else nullcontext():
        if files:
            from neural_actuator_ros.cli.health_recordings import judge_recordings

            document = judge_recordings(files, profile, robot, plot, overwrite=force)
        else:
            from neural_actuator_ros.cli import check_up

            options = {"robot": robot or "", "port": port, "fault": fault}
            options |= {"calibration": calibration, "offsets": offsets}
            if replaced:
                arm = check_up.replace_servos(options, arm, replaced)
            elif moves:
                arm = check_up.check_up(options, arm, yes=yes, new_tool=new_tool)
            document = check_up.show_histories(arm, plot, overwrite=force)
        if plot:
            print(f"Wrote {plot}.")
    if json:  # NaN becomes null.
        print(msgspec.json.format(msgspec.json.encode({"format_version": 1, **document})).decode())
    if damaged := [entry["error"] for entry in document.get("arms", ()) if "error" in entry]:
        raise InputError("\n".join(damaged))
    return _EXIT_STATUS[document["status"]] if exit_status else 0
