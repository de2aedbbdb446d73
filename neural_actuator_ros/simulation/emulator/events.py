"""The faults and loads that can be asked of a running emulator, one line of text each."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Fault
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.emulator.terminal import Terminal
from neural_actuator_ros.simulation.surroundings import THINGS, Surroundings, parse_thing

EVENTS: dict[str, tuple[str, float]] = {
    "corrupt": ("SHARE [JOINT]", 1.0),
    "drop": ("SHARE [JOINT]", 1.0),
    "silence": ("SECONDS [JOINT]", math.inf),
    "unplug": ("SECONDS", math.inf),
    "reset": ("[JOINT]", 0.0),
    "blackout": ("SECONDS", math.inf),
    "turn": ("[JOINT]", 0.0),
    "overload": ("[JOINT]", 0.0),
    "overcurrent": ("[JOINT]", 0.0),
    "overheat": ("[JOINT]", 0.0),
    "glitch": ("[JOINT]", 0.0),
    "supply": ("VOLTS", 25.0),
}
"""Each event's arguments, and the greatest value of its number if it takes one."""

_ARGUMENTS = {name: arguments for name, (arguments, _) in EVENTS.items()} | THINGS
USAGE = ", ".join(f"{name} {arguments}" for name, arguments in _ARGUMENTS.items())


@dataclass(frozen=True)
class Event:
    """Something that happens to some joints at a time [s] since the emulator started."""

    name: str
    number: float
    joints: tuple[int, ...]
    time: float = 0.0
    thing: Callable[[Surroundings], None] | None = None

    @classmethod
    def parse(cls, text: str, arm: ArmType) -> "Event":
        """Read a line such as "reset elbow_flex" or "unplug 2 at 10". No joint means all."""
        words, time = text.split(), 0.0
        if len(words) > 2 and words[-2] == "at":
            words, time = words[:-2], _number(words[-1], math.inf, text)
        if words and words[0] in THINGS:
            return cls(words[0], 0.0, (), time, parse_thing(" ".join(words)))
        if not words or words[0] not in EVENTS:
            raise InputError(f"Unknown fault '{text.strip()}'. Use one of: {USAGE}.")
        name = words.pop(0)
        arguments, greatest = EVENTS[name]
        number = _number(words.pop(0) if words else "", greatest, text) if greatest else 0.0
        allowed = arm.joint_names if "JOINT" in arguments else ()
        if len(words) > 1 or (words and words[0] not in allowed):
            joints = f" The joints are {', '.join(allowed)}." if allowed else ""
            raise InputError(f"Cannot read '{text.strip()}'. Write `{name} {arguments}`.{joints}")
        chosen = [allowed.index(words[0])] if words else range(len(arm.joints))
        return cls(name, number, tuple(chosen), time)

    def apply(self, terminal: Terminal) -> None:
        arm, joints = terminal.arm, list(self.joints)
        servos = [arm.servos[index] for index in joints]
        if self.thing:
            self.thing(Surroundings(arm.simulator))
        match self.name:
            case "corrupt":
                arm.bus.corrupt[joints] = self.number
            case "drop":
                arm.bus.drop[joints] = self.number
            case "silence":
                for servo in servos:
                    servo.silent_for = self.number
            case "unplug":
                terminal.unplug(self.number)
            case "reset" | "blackout":
                for servo in servos:
                    servo.restart()
                    servo.silent_for += self.number
            case "turn":
                for servo in servos:
                    servo.turns += 1
            case "overload" | "overcurrent":
                for servo in servos:
                    servo.raise_fault(Fault.OVERLOAD if self.name == "overload" else Fault.CURRENT)
            case "overheat":
                arm.simulator.temperature[joints] = servos[0]["temperature_limit"] + 3
            case "glitch":
                arm.bus.glitch_next.update(joints)
            case "supply":
                arm.simulator.supply_voltage = self.number


def _number(word: str, greatest: float, text: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not 0 <= number <= greatest:
        bounds = f"from 0 to {greatest:g}" if math.isfinite(greatest) else "of seconds"
        raise InputError(f"'{text.strip()}' has '{word}' where a number {bounds} belongs. Mend it.")
    return number
