"""The `doctor` command."""

import shlex
import sys
from typing import TYPE_CHECKING

from neural_actuator_ros.errors import InputError

if TYPE_CHECKING:
    from neural_actuator_ros.arm.status import Status
    from neural_actuator_ros.hardware.examination import Examination

_COLUMNS = {
    "id": "ID",
    "model": "model",
    "firmware": "firmware",
    "voltage [V]": "V",
    "voltage limits [V]": "V limits",
    "temperature [°C]": "°C",
    "P/I/D": "P/I/D",
    "torque": "torque",
    "faults": "faults",
}


def main(
    port: str | None = None, robot: str | None = None, calibration: str = "", offsets: str = ""
) -> int:
    """Check an arm's bus and servos, without writing to them. Exits with 1 if it finds an error.

    Args:
        port: The serial device. By default, every USB adapter of a kind that these arms use.
        robot: so101, so100, omx or an arm type's YAML file. By default, whichever answers.
        calibration: A LeRobot calibration file or ID to compare with the servos.
        offsets: Those that you give to the other commands, as in wrist_roll=0.12 [rad].
    """
    from neural_actuator_ros.arm.arm_type import load_arm_type, shipped_arm_names
    from neural_actuator_ros.arm.status import Level
    from neural_actuator_ros.arm.store import identified_as
    from neural_actuator_ros.hardware.calibration_files import locate, read_calibration_file
    from neural_actuator_ros.hardware.examination import examine
    from neural_actuator_ros.hardware.ports import find_ports
    from neural_actuator_ros.hardware.registers import SERVO_MODELS
    from neural_actuator_ros.loop.settings import DEFAULT_ROBOT, parse_offsets

    if robot:
        candidates = [load_arm_type(robot)]
    else:
        shipped = [load_arm_type(name) for name in shipped_arm_names()]
        # A bus does not tell arms with the same servos apart.
        candidates = [next(a for a in shipped if a.servo.name == name) for name in SERVO_MODELS]
    ports = [port] if port else find_ports(_may_open)
    if not ports:
        if calibration:  # What is wrong with the file can be told without the arm.
            read_calibration_file(locate(calibration, leader=False), candidates[0])
        raise InputError(
            "Found no USB adapter of a kind that these arms use. "
            "Plug the arm in, or name its device with --port."
        )
    failed = False
    for path in ports:
        try:
            found = examine(path, candidates, calibration, offsets=parse_offsets(offsets))
            kind = identified_as(found.identity)
            if not robot and kind != found.arm.name and kind in shipped_arm_names():
                known = [load_arm_type(kind)]
                found = examine(path, known, calibration, offsets=parse_offsets(offsets))
        except InputError as error:
            if len(ports) == 1:
                raise
            print(f"ERROR {error}\n")
            failed = True
            continue
        other = robot or found.arm.name * (found.arm.name != DEFAULT_ROBOT)
        given = {"port": path, "robot": other, "calibration": calibration, "offsets": offsets}
        flags = " ".join(f"--{name} {shlex.quote(value)}" for name, value in given.items() if value)
        print(_report(path, found, flags))
        failed |= any(status.level >= Level.ERROR for status in (found.bus, *found.joints))
    return int(failed)


def _may_open(port: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return True
    question = f"{port} may be an arm, or a 3D printer or an Arduino that would restart."
    return input(f"{question} Type yes to open it: ").strip().lower() in ("y", "yes")


def _profile(found: "Examination") -> tuple[list[str], bool]:
    """Return the lines about the arm's own profile, and whether it has one."""
    from neural_actuator_ros.arm.store import choose_profile

    if not found.identity:
        return [
            "identity: none, as no calibration sets these servos apart. Name its --profile."
        ], False
    try:
        path = choose_profile(found.arm, found.identity).path
        profile = str(path or "none is stored")
    except InputError as error:
        path, profile = None, f"unusable. {error}"
    return [f"identity: {found.identity}", f"profile: {profile}"], bool(path)


def _next_step(causes: "list[Status]", flags: str, has_profile: bool) -> str:
    from neural_actuator_ros.arm.status import Code, Level

    again = f"Then run `neural-actuator doctor {flags}` again."
    # In the order in which one is needed for the next.
    steps = {
        Code.SUPPLY: "Connect the right power supply.",
        Code.DISCONNECTED: "Switch the power off, and reseat the servo cables.",
        Code.CALIBRATION: "Mend the calibration, as described above.",
    }
    for code, step in steps.items():
        if any(code in cause.codes for cause in causes):
            return f"{step} {again}"
    if causes and causes[0].level is Level.ERROR:
        return f"Mend the first error above. {again}"
    if has_profile:
        return f"The arm is ready. Run `neural-actuator up {flags} --view`."
    return (
        f"Run `neural-actuator up {flags} --view`, and compare the picture with the arm. "
        f"If they agree, run `neural-actuator identify {flags}`."
    )


def _report(port: str, found: "Examination", flags: str) -> str:
    from neural_actuator_ros.hardware.causes import by_cause

    rows = [["joint", *_COLUMNS.values()]]
    rows += [[s.name, *(s.values.get(key, "-") for key in _COLUMNS)] for s in found.joints]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    facts = [f"{key}: {value}" for key, value in found.bus.values.items()]
    profile, has_profile = _profile(found)
    causes = by_cause([found.bus, *found.joints], found.arm.joint_names)
    problems = [f"{cause.level.name} {cause.name}: {cause.message}" for cause in causes]
    sections = [
        [f"{found.arm.name} on {port}"],
        table,
        facts + profile,
        problems or ["No problems found."],
        [f"Next: {_next_step(causes, flags, has_profile)}"],
    ]
    return "\n\n".join("\n".join(section) for section in sections) + "\n"
