"""The `emulate` command."""

import math
import signal
import sys
from pathlib import Path
from typing import Annotated

from tyro.conf import UseAppendAction, arg

from neural_actuator_ros.errors import InputError


def main(
    link: Path,
    robot: str = "so101",
    leader: bool = False,
    scenario: str | None = None,
    payload: float = 0.0,
    table: Annotated[float | None, arg(metavar="HEIGHT")] = None,
    fault: Annotated[UseAppendAction[tuple[tuple[str, ...], ...]], arg(metavar="FAULT ...")] = (),
    supply_voltage: float | None = None,
    low_voltage: bool = False,
    p_gain: int | None = None,
    calibration: Path | None = None,
    profile: Path | None = None,
    harder: Annotated[int | None, arg(metavar="SEED")] = None,
    duration: float | None = None,
    seed: int = 0,
    force: bool = False,
) -> None:
    """Put a simulated arm behind a serial device, for the real driver to talk to.

    Args:
        link: The path to give the driver as its port.
        robot: so101, so100, omx or an arm type's YAML file.
        leader: Be a limp leader that a hand moves through the scenario.
        scenario: Loads for a follower (default still), or a leader's motion (default free).
        payload: A weight in the gripper, in kilograms.
        table: Put a table at this height in the base frame, in metres.
        fault: Faults such as "corrupt 0.01" or "unplug 2 at 10", which can also be typed while
            it runs. They are corrupt SHARE, drop SHARE, silence SECONDS, reset, overload,
            overheat and glitch, each for all joints or followed by one; and unplug SECONDS and
            supply VOLTS. So are things, in SI units: table HEIGHT, wall AXIS POSITION, object
            WIDTH [KILOGRAMS], payload KILOGRAMS, push X Y Z and hand X Y Z;
            "wall off" takes one away.
        supply_voltage: In volts. By default the profile's, or 5 with --low-voltage.
        low_voltage: Use the 7.4 V variant of the STS3215.
        p_gain: The servos' P gain register. By default the profile's.
        calibration: A LeRobot calibration file for the servos to match.
        profile: The emulated arm's physical parameters.
        harder: Instead of a profile, draw an arm from the ranges measured on real ones.
        duration: Stop after this many seconds.
        seed: Seeds the scenario, the noise and the faults.
        force: Replace a link that exists.
    """
    if sys.platform == "win32":
        raise InputError("`emulate` needs a pseudo-terminal. On Windows, run it in WSL.")

    from neural_actuator_ros.arm.arm_type import load_arm_type
    from neural_actuator_ros.arm.profile import load_profile
    from neural_actuator_ros.hardware.calibration_files import read_calibration_file
    from neural_actuator_ros.hardware.registers import servo_model
    from neural_actuator_ros.simulation.emulator import live
    from neural_actuator_ros.simulation.emulator.arm import EmulatedArm
    from neural_actuator_ros.simulation.emulator.events import EVENTS, Event
    from neural_actuator_ros.simulation.emulator.terminal import Terminal
    from neural_actuator_ros.simulation.harder import harder_arm
    from neural_actuator_ros.simulation.scenarios import make_scenario
    from neural_actuator_ros.simulation.surroundings import MAX_PAYLOAD, Surroundings

    arm_type = load_arm_type(robot)
    greatest_gain = min(256 ** servo_model(arm_type).registers["p_gain"].size - 1, 16383)
    for flag, value, least, greatest in (
        ("payload", payload, 0, MAX_PAYLOAD),
        ("supply-voltage", supply_voltage, 1, EVENTS["supply"][1]),
        ("p-gain", p_gain, 1, greatest_gain),
        ("duration", duration, 0, math.inf),
        ("seed", seed, 0, math.inf),
        ("harder", harder, 0, math.inf),
    ):
        if value is not None and not least <= value <= greatest:
            raise InputError(f"--{flag} is {value}. Give a value from {least} to {greatest:g}.")
    if harder is not None and (profile or low_voltage):
        raise InputError("--harder draws its own servos. Leave out --profile and --low-voltage.")
    drawn = None if harder is None else harder_arm(arm_type, harder)
    events = [Event.parse(text, arm_type) for texts in fault for text in texts]
    arm = EmulatedArm(
        arm_type,
        drawn.profile if drawn else load_profile(arm_type, profile),
        quirks=drawn.quirks if drawn else None,
        calibration=read_calibration_file(calibration, arm_type) if calibration else None,
        supply_voltage=supply_voltage,
        low_voltage=low_voltage,
        leader=leader,
        seed=seed,
        p_gain=p_gain,
    )
    arm.scenario = make_scenario(scenario or ("free" if leader else "still"), arm_type, seed)
    arm.simulator.payload_mass = payload
    Surroundings(arm.simulator).table(table)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terminal = Terminal(arm, link.expanduser(), overwrite=force)
    try:
        print(f"Emulating the {arm_type.name} on {link}. Type a fault, or Ctrl-C.", flush=True)
        control = sys.stdin.fileno() if sys.stdin else None
        live.run(terminal, events, math.inf if duration is None else duration, control)
    except KeyboardInterrupt:
        pass
    finally:
        terminal.close()
