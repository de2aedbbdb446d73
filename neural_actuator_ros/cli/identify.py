"""`neural-actuator identify`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tyro.conf import Positional, arg

if TYPE_CHECKING:
    from neural_actuator_ros.identification.identify import Identification

_GOOD, _FAIR = 0.4, 0.8  # degrees of replay error


def main(
    files: Positional[tuple[Path, ...]] = (),
    out: Path = Path("my_arm.yaml"),
    port: str = "",
    calibration: str = "",
    offsets: str = "",
    yes: bool = False,
    weight: Annotated[tuple[Path, float] | None, arg(metavar="FILE KG")] = None,
    profile: Path | None = None,
    robot: str | None = None,
    force: bool = False,
) -> None:
    """Fit one arm's profile to its recordings, or to a sweep that it makes now.

    Args:
        files: NAD files, bags or folders of them. `test` folders inside them are left out. Rows
            without a force label count as free motion.
        out: The profile to write.
        port: Sweep the arm on this serial device first. The sweep is kept beside the profile.
        calibration: With --port, the LeRobot calibration: a file or an id.
        offsets: With --port, radians to add to joints' angles, as in wrist_roll=0.12.
        yes: Start the sweep without asking.
        weight: One more recording, in which the gripper held this many kilograms in the air
            throughout. It fixes the force scale.
        profile: The profile to start from; otherwise the arm type's default.
        robot: so101, omx, franka or a YAML file, if the recordings do not show which.
        force: Overwrite an existing output.
    """
    from neural_actuator_ros.arm.arm_type import load_arm_type
    from neural_actuator_ros.arm.profile import load_profile, save_profile
    from neural_actuator_ros.cli.sweep import run_sweep
    from neural_actuator_ros.errors import InputError
    from neural_actuator_ros.identification.identify import holding, identify
    from neural_actuator_ros.loop.settings import DEFAULT_ROBOT
    from neural_actuator_ros.outputs import check_distinct, check_output, unused_name
    from neural_actuator_ros.recordings.load import load_recording, locate

    weighed = [locate(weight[0])] if weight else []
    paths = [p for p in _without_tests(files) if p.resolve() not in map(Path.resolve, weighed)]
    check_distinct([out], inputs=[*paths, *weighed])
    check_output(out, overwrite=force)
    recordings = [load_recording(path, robot) for path in paths]
    if weight:
        recordings.append(holding(load_recording(weight[0], robot), weight[1]))
    if port:
        arm = load_arm_type(robot or (recordings[0].arm if recordings else DEFAULT_ROBOT))
        load_profile(arm, profile)  # Refused now, not after the sweep.
        bag = unused_name(out.with_suffix(""), "sweep")
        options = {"robot": robot or arm.name, "port": port, "calibration": calibration}
        run_sweep(bag, options | {"offsets": offsets}, yes=yes, overwrite=False)
        print(f"Recorded {bag}.")
        recordings.insert(0, load_recording(bag, arm))
    if not recordings:
        raise InputError("No recording was given. Name a NAD file, a bag, a folder or --port.")
    result = identify(recordings, load_profile(recordings[0].arm, profile))
    save_profile(result.profile, out, overwrite=force)
    _report(result, recordings[0].arm.arm_joints)
    print(f"Wrote {out}. Use it with --profile, or profile:= at launch.")


def _without_tests(files: tuple[Path, ...]) -> list[Path]:
    from neural_actuator_ros.recordings.load import find_splits

    top, splits = find_splits(files)
    # Fitting on what lies directly in the folder named is asked for, whatever that is called.
    usable = [path for path, split in splits.items() if split != "test" or path.parent == top]
    if len(usable) < len(splits):
        print(f"Leaving out the {len(splits) - len(usable)} recordings in `test` folders.")
    return usable


def _report(result: "Identification", joints: slice) -> None:
    profile = result.profile
    print(f"Fitted on {result.seconds:.0f} s. Errors are of replays of two seconds at a time.\n")
    print(f"{'joint':<20}{'error before':>13}{'error':>8}{'torque noise':>15}{'zero':>8}")
    for index, name in enumerate(profile.joint_names[joints]):
        angles = (result.error_before, result.error, profile.servos.zero_offset)
        before, after, zero = (math.degrees(values[index]) for values in angles)
        noise = profile.servos.torque_noise[index]
        print(f"{name:<20}{before:12.2f}°{after:7.2f}°{noise:11.3f} N·m{zero:7.1f}°")
    print(f"\nLinks: {profile.mass_scale:.2f} times the URDF's mass", end=", ")
    print(f"and {1000 * profile.tool_mass:+.0f} g at the hand.")
    worst = math.degrees(result.error[joints].max())
    if worst < _FAIR:
        print(f"The fit is {'good' if worst < _GOOD else 'fair'}.")
    else:
        print(
            "The fit is poor. Check the calibration, and that nothing touched the arm unlabelled."
        )
    if not result.scaled_by_labels:
        print("The force scale rests on the links' weight. --weight fixes it with a known mass.")
    if result.missing:
        print("For a better fit, record `neural-actuator sweep`, or:", *result.missing, sep="\n  ")
