"""`neural-actuator identify`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tyro.conf import Positional, arg

from neural_actuator_ros.errors import InputError

if TYPE_CHECKING:
    from neural_actuator_ros.identification.identify import Identification

_USUAL_FILE = Path("my_arm.yaml")


def main(
    files: Positional[tuple[Path, ...]] = (),
    out: Path | None = None,
    port: str = "",
    calibration: str = "",
    offsets: str = "",
    yes: bool = False,
    weight: Annotated[tuple[Path, float] | None, arg(metavar="FILE KG")] = None,
    profile: Path | None = None,
    replaced: tuple[str, ...] = (),
    robot: str | None = None,
    force: bool = False,
) -> None:
    """Fit one arm's profile to its recordings, or to a sweep that it makes now.

    Args:
        files: NAD files, bags or folders of them. `test` folders inside them are left out. Rows
            without a force label count as free motion.
        out: A file to write the profile to. Without it, the profile is stored for the recorded
            arm, or is my_arm.yaml if that arm has no identity.
        port: Sweep the arm on this serial device first, and store the profile for it.
        calibration: With --port, the LeRobot calibration: a file or an id.
        offsets: With --port, radians to add to joints' angles, as in wrist_roll=0.12.
        yes: Start the sweep without asking.
        weight: One more recording, in which the gripper held this many kilograms in the air
            throughout. It fixes the force scale.
        profile: The profile to start from; otherwise the arm type's default.
        replaced: Joints that have new servos, or `all`. Their health baseline starts anew. The
            others keep theirs, so that a new fit hides no wear.
        robot: so101, so100, omx, franka or a YAML file, if the recordings do not show which.
        force: Overwrite --out, and let a doubtful fit replace the arm's stored profile.
    """
    from neural_actuator_ros.arm.arm_type import load_arm_type
    from neural_actuator_ros.arm.history import mark_replaced, now
    from neural_actuator_ros.arm.profile import load_profile, save_profile
    from neural_actuator_ros.arm.store import arm_folder
    from neural_actuator_ros.cli.changes import carry_on, earlier_profile, named_joints
    from neural_actuator_ros.cli.sweep import run_sweep
    from neural_actuator_ros.hardware.examination import examine
    from neural_actuator_ros.identification.identify import holding, identify
    from neural_actuator_ros.loop.settings import DEFAULT_ROBOT, parse_offsets
    from neural_actuator_ros.outputs import check_distinct, check_output, unused_name
    from neural_actuator_ros.recordings.load import load_recording, locate

    weighed = [locate(weight[0])] if weight else []
    paths = [p for p in _without_tests(files) if p.resolve() not in map(Path.resolve, weighed)]
    recordings = [load_recording(path, robot) for path in paths]
    if weight:
        recordings.append(holding(load_recording(weight[0], robot), weight[1]))
    if not (recordings or port):
        raise InputError("No recording was given. Name a NAD file, a bag, a folder or --port.")
    arm = recordings[0].arm if recordings else load_arm_type(robot or DEFAULT_ROBOT)
    start, replaced = load_profile(arm, profile), named_joints(arm, replaced)
    identities = {recording.source: recording.identity for recording in recordings}
    if port:
        found = examine(port, [arm], calibration, offsets=parse_offsets(offsets))
        identities[port] = found.identity
    identity = _one_identity(identities)
    stores = bool(identities[port] if port else identity and not out)
    if out := out or (None if stores else _USUAL_FILE):
        check_distinct([out], inputs=[*paths, *weighed])
        check_output(out, overwrite=force)
    if port:
        options = {"robot": robot or arm.name, "port": port, "calibration": calibration}
        beside = out.with_suffix("") if out else arm_folder(identity) / "profile"
        bag = unused_name(beside, "sweep")
        run_sweep(bag, options | {"offsets": offsets}, yes=yes, overwrite=False)
        print(f"Recorded {bag}.")
        recordings.insert(0, load_recording(bag, arm))
    if replaced and identity:
        mark_replaced(identity, replaced)
    result = identify(recordings, start)
    _report(result, arm.arm_joints)
    earlier = earlier_profile(arm, identity, [out, profile])
    fitted = replace(result.profile, identity=identity, fitted_at=now())
    result = replace(result, profile=carry_on(earlier, fitted, recordings, replaced))
    if out:
        save_profile(result.profile, out, overwrite=force)
        print(f"Wrote {out}.{'' if stores else ' Use it with --profile, or profile:= at launch.'}")
    if stores:
        _store(result, force=force)
    elif port:
        print("No calibration sets these servos apart, so the profile cannot be found by itself.")


def _one_identity(by_source: dict[str, str]) -> str:
    sources = {identity: source for source, identity in by_source.items() if identity}
    if len(sources) > 1:
        first, second, *_ = (f"{source} ({identity})" for identity, source in sources.items())
        raise InputError(
            f"{first} and {second} are of two arms, or of two calibrations of one. "
            "Give recordings of one arm, made since it was last calibrated."
        )
    return next(iter(sources), "")


def _store(result: "Identification", *, force: bool) -> None:
    from neural_actuator_ros.arm.profile import save_profile
    from neural_actuator_ros.arm.store import profile_path, store_profile
    from neural_actuator_ros.outputs import unused_name

    path = profile_path(result.profile.identity)
    if result.doubts and path.exists() and not force:
        save_profile(result.profile, aside := unused_name(path, "doubtful"))
        print(f"This arm keeps its profile, {path}. To use the new one, copy {aside} over that.")
        return
    previous = store_profile(result.profile)
    print(f"Stored {path}. Commands now find it by themselves.")
    if previous:
        print(f"The profile that it replaces is {previous}.")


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
    if profile.left_out:
        print(f"Left out of the force estimate: {', '.join(profile.left_out)}.")
    if result.doubts:
        print("The fit is in doubt:", *result.doubts, sep="\n  ")
    else:
        print("The fit is good.")
    if not result.scaled_by_labels:
        print("The force scale rests on the links' weight. --weight fixes it with a known mass.")
    if result.missing:
        print("For a better fit, record `neural-actuator sweep`, or:", *result.missing, sep="\n  ")
