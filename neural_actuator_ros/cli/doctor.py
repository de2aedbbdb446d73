"""The `doctor` command."""

from typing import TYPE_CHECKING

from neural_actuator_ros.errors import InputError

if TYPE_CHECKING:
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


def main(port: str | None = None, robot: str | None = None, calibration: str = "") -> int:
    """Check an arm's bus and servos, without writing to them. Exits with 1 if it finds an error.

    Args:
        port: The serial device. By default, every USB adapter of a kind that these arms use.
        robot: so101, so100, omx or an arm type's YAML file. By default, whichever answers.
        calibration: A LeRobot calibration file or ID to compare with the servos.
    """
    from neural_actuator_ros.arm.arm_type import load_arm_type, shipped_arm_names
    from neural_actuator_ros.arm.status import Level
    from neural_actuator_ros.hardware.examination import examine
    from neural_actuator_ros.hardware.ports import find_ports
    from neural_actuator_ros.hardware.registers import SERVO_MODELS

    if robot:
        candidates = [load_arm_type(robot)]
    else:
        shipped = [load_arm_type(name) for name in shipped_arm_names()]
        # A bus does not tell arms with the same servos apart.
        candidates = [next(a for a in shipped if a.servo.name == name) for name in SERVO_MODELS]
    ports = [port] if port else find_ports()
    if not ports:
        raise InputError(
            "Found no USB adapter of a kind that these arms use. "
            "Plug the arm in, or name its device with --port."
        )
    failed = False
    for path in ports:
        try:
            found = examine(path, candidates, calibration)
        except InputError as error:
            if len(ports) == 1:
                raise
            print(f"ERROR {error}\n")
            failed = True
            continue
        print(_report(path, found))
        failed |= any(status.level >= Level.ERROR for status in (found.bus, *found.joints))
    return int(failed)


def _profile_facts(found: "Examination") -> list[str]:
    from neural_actuator_ros.arm.store import choose_profile

    if not found.identity:
        return ["identity: none, as no calibration sets these servos apart. Name its --profile."]
    try:
        path = choose_profile(found.arm, found.identity).path
        profile = str(path or "none is stored. Run `neural-actuator identify --port PORT`.")
    except InputError as error:
        profile = f"unusable. {error}"
    return [f"identity: {found.identity}", f"profile: {profile}"]


def _report(port: str, found: "Examination") -> str:
    rows = [["joint", *_COLUMNS.values()]]
    rows += [[s.name, *(s.values.get(key, "-") for key in _COLUMNS)] for s in found.joints]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    facts = [f"{key}: {value}" for key, value in found.bus.values.items()]
    facts += _profile_facts(found)
    problems = [
        f"{status.level.name} {status.name}: {status.message}"
        for status in (found.bus, *found.joints)
        if status.level
    ]
    sections = [[f"{found.arm.name} on {port}"], table, facts, problems or ["No problems found."]]
    return "\n\n".join("\n".join(section) for section in sections) + "\n"
