"""Puts things around a simulated arm, from a program or from a line of text."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation import scene
from neural_actuator_ros.simulation.faults import JointFaults
from neural_actuator_ros.simulation.simulator import Simulator

THINGS = {
    "table": "HEIGHT",
    "wall": "AXIS POSITION",
    "object": "WIDTH [KILOGRAMS]",
    "payload": "KILOGRAMS",
    "push": "X Y Z",
    "hand": "X Y Z",
    "fault": "KIND SIZE JOINT",
}
"""What can be typed. `off` instead of the arguments takes a thing away."""

MAX_PAYLOAD = 10.0  # kg
_PLACES = (-2.0, 2.0, "metres")
_RANGES = {
    "object": (0.0, 0.2, "metres"),
    "payload": (0.0, MAX_PAYLOAD, "kilograms"),
    "mass": (0.0, MAX_PAYLOAD, "kilograms"),
    "push": (-100.0, 100.0, "newtons"),
}
_DENT = 0.003  # m by which a new table may be above the tool, as after a press on the last one
_HAND_SPEED = 0.05  # m/s
_AXES = ("x", "y", "z")


@dataclass(eq=False)
class _Push:
    force_in_base: Array

    def force(self, position: Array, velocity: Array, step: float) -> Array:
        return self.force_in_base


@dataclass(eq=False)
class _Reaching:
    """A hand that does not leap to its `target`."""

    hand: scene.Hand
    target: Array

    def force(self, position: Array, velocity: Array, step: float) -> Array:
        way = self.target - self.hand.position
        self.hand.position += way * min(_HAND_SPEED * step / (np.linalg.norm(way) + 1e-12), 1.0)
        return self.hand.force(position, velocity, step)


class Surroundings:
    """Each method puts one thing in place of the last of its kind, and `None` takes it away.

    Places [m] and forces [N] are in the base frame. Any thread may call these.
    """

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    @property
    def force(self) -> Array:
        """The true force on the tool [N]."""
        return self._simulator.true_force()

    def table(self, height: float | None) -> None:
        tool = self._simulator.tool_position[2]
        if height is not None and _checked("table", height) > tool + _DENT:
            raise InputError(
                f"A table at {height:g} m would bury the tool, which is at {tool:.3f} m. Lower it."
            )
        self._put("table", None if height is None else scene.table(height))

    def wall(self, axis: str | None, position: float = math.nan) -> None:
        """Put a wall across "x", "y" or "z". The side that the tool is on stays free."""
        if axis is None:
            self._put("wall", None)
            return
        unit = np.eye(3)[_AXES.index(_checked_axis(axis))]
        beyond = _checked("wall", position) >= unit @ self._simulator.tool_position
        self._put("wall", scene.wall(unit * position, unit if beyond else -unit))

    def object(self, width: float | None, mass: float = 0.0) -> None:
        """Offer the gripper an object [m, kg]. It goes in once the fingers are open far enough."""
        self._simulator.scene.item = (
            None
            if width is None
            else scene.Item(float(_checked("object", width)), mass=float(_checked("mass", mass)))
        )

    def payload(self, mass: float | None) -> None:
        """Hang a mass [kg] on the tool."""
        self._simulator.payload_mass = float(_checked("payload", mass or 0.0))

    def push(self, force: ArrayLike | None) -> None:
        self._put("push", None if force is None else _Push(_checked("push", force)))

    def hand(self, position: ArrayLike | None) -> None:
        """Have a hand take hold of the tool, and lead it to a place at 5 cm/s."""
        if position is None:
            self._put("hand", None)
            return
        hand = scene.Hand(self._simulator.tool_position)
        self._put("hand", _Reaching(hand, _checked("hand", position)))

    def fault(self, text: str | None) -> None:
        """Give a joint a mechanical fault, such as "friction 0.3 elbow_flex"."""
        self._simulator.faults = JointFaults.parse(text or "", self._simulator.arm.joint_names)

    def _put(self, name: str, thing: scene.Thing | None) -> None:
        things = self._simulator.scene.things
        if thing is None:
            things.pop(name, None)
        else:
            things[name] = thing


def parse_thing(text: str) -> Callable[[Surroundings], None]:
    """Read a line such as "wall x 0.3" or "push off", and return what carries it out."""
    name, *words = text.split() or [""]
    if name not in THINGS:
        usage = ", ".join(f"{name} {arguments}" for name, arguments in THINGS.items())
        raise InputError(f"There is no such thing as '{text.strip()}'. Use one of: {usage}.")
    if words == ["off"]:
        return methodcaller(name, None)
    arguments = THINGS[name].split()
    if not len(arguments) - THINGS[name].count("[") <= len(words) <= len(arguments):
        raise InputError(
            f"Cannot read '{text.strip()}'. Write `{name} {THINGS[name]}` or `{name} off`."
        )
    match name:
        case "fault":
            return methodcaller(name, " ".join(words))
        case "wall":
            return methodcaller(name, _checked_axis(words[0]), float(_checked(name, words[1])))
        case "push" | "hand":
            return methodcaller(name, _checked(name, words))
    return methodcaller(name, *map(float, map(_checked, (name, "mass"), words)))


def _checked_axis(axis: str) -> str:
    if axis not in _AXES:
        raise InputError(f"The wall's axis is {axis!r}. Give x, y or z.")
    return axis


def _checked(name: str, given: ArrayLike) -> Array:
    least, most, unit = _RANGES.get(name, _PLACES)
    shape = (3,) if name in ("push", "hand") else ()
    problem = InputError(
        f"The {name} is given {given!r}. Give {'three numbers' if shape else 'a number'} "
        f"from {least:g} to {most:g}, in {unit}."
    )
    try:
        numbers = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise problem from error
    if numbers.shape != shape or not ((least <= numbers) & (numbers <= most)).all():
        raise problem
    return numbers
