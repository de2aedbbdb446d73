"""Things for the simulated tool to meet. They act at the tool frame's origin."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.physics.links import GRAVITY

_DAMPING_TIME = 0.002  # s; a surface's damping over its stiffness
_SHEAR = 0.5  # of its stiffness, while the tool sticks to it
_SLIP_TIME = 0.1  # s in which a loose item falls from the fingers
_LEFT_BEHIND = 0.01  # m


class Thing(Protocol):
    def force(self, position: Array, velocity: Array, step: float) -> Array | float:
        """Return its force [N] on a tool at `position` [m], `step` [s] after the last call."""


@dataclass(eq=False)
class Surface:
    """A springy plane with friction. The side with `normal`·x > `offset` [m] is free.

    Attributes:
        normal: A unit vector in base axes.
        stiffness: In N/m.
    """

    normal: Array
    offset: float
    stiffness: float = 3000.0
    friction: float = 0.3
    _grip: Array = field(default_factory=lambda: np.zeros(3), init=False)

    def force(self, position: Array, velocity: Array, step: float) -> Array | float:
        depth, speed = self.offset - float(self.normal @ position), float(self.normal @ velocity)
        if depth <= 0:
            self._grip[:] = 0.0
            return 0.0
        pressure = max(self.stiffness * (depth - _DAMPING_TIME * speed), 0.0)
        self._grip -= _SHEAR * self.stiffness * step * (velocity - speed * self.normal)
        self._grip *= min(self.friction * pressure / (np.linalg.norm(self._grip) + 1e-12), 1.0)
        return pressure * self.normal + self._grip


@dataclass(eq=False)
class Hand:
    """A person who pulls the tool towards `position` [m], with N/m and N·s/m."""

    position: Array
    stiffness: float = 200.0
    damping: float = 4.0

    def force(self, position: Array, velocity: Array, step: float) -> Array:
        return self.stiffness * (self.position - position) - self.damping * velocity


@dataclass(eq=False)
class Item:
    """Something between the fingers, in m, N/m and kg. It goes in once they are open far enough.

    It is supported until they squeeze it enough to carry it, and falls when they no longer do.
    Fingers that touch it too lightly leave it behind as they move away.

    Attributes:
        squeeze: The force with which each finger presses on it now [N].
        peak: The greatest of that so far [N].
        carried: Whether it weighs on the tool.
        gone: Whether it has fallen or was left behind.
    """

    width: float = 0.03
    stiffness: float = 5000.0
    mass: float = 0.0
    friction: float = 0.8
    squeeze: float = field(default=0.0, init=False)
    peak: float = field(default=0.0, init=False)
    carried: bool = field(default=False, init=False)
    gone: bool = field(default=False, init=False)
    _inside: bool = field(default=False, init=False)
    _loose_for: float = field(default=0.0, init=False)
    _touched_at: Array | None = field(default=None, init=False)

    def press(self, opening: float, position: Array, step: float) -> float:
        """Return `squeeze` for fingers that are `opening` [m] apart, at the tool's `position`."""
        self._inside = not self.gone and (self._inside or opening >= self.width)
        self.squeeze = self._inside * self.stiffness * max(self.width - opening, 0.0)
        self.peak = max(self.peak, self.squeeze)
        if 2 * self.friction * self.squeeze > GRAVITY * self.mass:
            self.carried, self._loose_for = True, 0.0
        elif self.carried:
            self._loose_for += step
            self.gone = self._loose_for > _SLIP_TIME
            self.carried = not self.gone
        elif self._touched_at is not None:
            self.gone |= bool(np.linalg.norm(position - self._touched_at) > _LEFT_BEHIND)
        elif self.squeeze:
            self._touched_at = position.copy()
        return self.squeeze


class Scene:
    """What is around an arm. Add to `things`, or take from them, by any name.

    Attributes:
        item: What is between the fingers. Set it to `None` to take it away.
        force: What the things exert on the tool now, in base axes [N].
        peak: The greatest size of that so far [N].
    """

    def __init__(self) -> None:
        self.things: dict[str, Thing] = {}
        self.item: Item | None = None
        self.force, self.peak = np.zeros(3), 0.0
        self._last: Array | None = None

    def act(self, position: Array, step: float) -> Array:
        """Return the force on a tool that is at `position` [m], `step` [s] after the last call."""
        velocity = np.zeros(3) if self._last is None else (position - self._last) / step
        self.force, self._last = np.zeros(3), position.copy() if self.things else None
        for thing in tuple(self.things.values()):
            self.force += thing.force(position, velocity, step)
        self.peak = max(self.peak, float(np.linalg.norm(self.force)))
        return self.force

    @property
    def carried_mass(self) -> float:
        return item.mass if (item := self.item) and item.carried else 0.0

    @property
    def active(self) -> bool:
        return bool(self.things) or self._last is not None


def table(height: float) -> Surface:
    return Surface(np.array([0.0, 0.0, 1.0]), height)


def wall(point: Array, towards: Array) -> Surface:
    """Return the plane through `point` [m] that a tool moving along `towards` runs into."""
    normal = -np.asarray(towards, dtype=np.float64) / np.linalg.norm(towards)
    return Surface(normal, float(normal @ point))
