"""Decides which commands count: one sender at a time, known joints, no NaN and no far jump."""

import enum
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import MotionRefused

SOURCE_TIMEOUT = 1.0
"""Silence after which a sender gives way to another [s]."""

_NEAR_ZERO = 0.1  # rad
_REMEMBERED = 8  # senders a joint


class Source(enum.Enum):
    """Who commands the arm."""

    TOPIC = "topic"
    LEADER = "leader"
    SWEEP = "sweep"
    BEHAVIOUR = "behaviour"
    CONTROLLER = "controller"


class CommandGate:
    """Turns commands by joint name into targets for the shafts."""

    def __init__(self, arm_type: ArmType, max_jump: float) -> None:
        self._arm_type = arm_type
        self.max_jump = max_jump
        self._source: Source | None = None
        self._sender = ""
        self._heard = -math.inf
        self.controlled: frozenset[str] = frozenset()
        """The joints that an active ros2_control controller commands."""
        self.is_present: Callable[[str], bool] = lambda _: True
        """Tells whether a sender's program still runs."""
        self._succession: list[list[str]] = [[] for _ in arm_type.joints]

    def owner(self, time: float) -> Source | None:
        """Return the source that has the arm."""
        if self.controlled:
            return Source.CONTROLLER  # It falls silent whenever the arm is where it should be.
        return self._source if time - self._heard < SOURCE_TIMEOUT else None

    def claim(self, source: Source, sender: str, time: float) -> bool:
        """Give the arm to a sender, and return whether it has just taken over."""
        self.check_free(source, sender, time)
        takes_over = source is not self._source or time - self._heard >= SOURCE_TIMEOUT
        self._source, self._sender, self._heard = source, sender, time
        return takes_over

    def succeed(self, sender: str, wanted: Array) -> None:
        """Hand joints on to a sender, but never back while a later one is still there.

        Or two programs that send seldom would pull a joint to and fro.
        """
        lines = [self._succession[joint] for joint in np.flatnonzero(~np.isnan(wanted))]
        later = {
            name for line in lines if sender in line for name in line[line.index(sender) + 1 :]
        }
        for rival in filter(self.is_present, later):
            raise MotionRefused(
                f"A later sender has taken these joints over ({rival}). "
                "End that one, or start this one again."
            )
        for line in lines:
            line[:] = [name for name in line[-_REMEMBERED:] if name != sender] + [sender]

    def release(self, source: Source) -> bool:
        """Free the arm at once if `source` had it last, and return whether it had."""
        if had := source is self._source:
            self._source = None
        return had

    def admit(self, source: Source, names: Sequence[str], positions: Iterable[float]) -> Array:
        """Return the shaft angles [rad] that a command asks for, NaN for the joints it omits."""
        positions = list(positions)
        if not names or len(names) != len(positions) or len(set(names)) != len(names):
            raise MotionRefused(
                f"It has {len(names)} names and {len(positions)} positions. "
                "Name each joint once, with one position."
            )
        known = self._arm_type.joint_names
        wanted = np.full(len(known), np.nan)
        for name, position in zip(names, positions, strict=True):
            if source is Source.CONTROLLER and name not in self.controlled:
                continue
            if name not in known:
                raise MotionRefused(f"There is no joint '{name}'. Use {', '.join(known)}.")
            if not math.isfinite(position):
                raise MotionRefused(f"The position of {name} is {position}. Send finite numbers.")
            wanted[known.index(name)] = position
        return self._arm_type.from_urdf(wanted)

    def check_distance(self, source: Source, wanted: Array, goal: Array, target: Array) -> None:
        """Refuse angles far from both the present goal and the last target."""
        arm = self._arm_type.arm_joints  # A gripper is told "open" or "closed" in one step.
        distance = np.fmax(np.minimum(abs(wanted - goal), abs(wanted - target))[arm], 0.0)
        worst = int(distance.argmax())
        zeros = source is Source.CONTROLLER and not np.nan_to_num(wanted[arm]).any()
        if zeros and distance[worst] > _NEAR_ZERO:
            # A restarted controller_manager sends these before anyone can know that it is idle.
            raise MotionRefused(
                "It is all zeros, as ros2_control sends without a controller. Start one."
            )
        if distance[worst] > self.max_jump:
            raise MotionRefused(
                f"It is {distance[worst]:.2f} rad from {self._arm_type.joint_names[worst]}'s goal. "
                f"Move in steps under max_jump ({self.max_jump:g} rad)."
            )

    def check_free(self, source: Source, sender: str, time: float) -> None:
        """Refuse all but the sender that has the arm."""
        owner = self.owner(time)
        if owner not in (None, source):
            assert owner is not None
            raise MotionRefused(f"The {owner.value} has the arm. Stop it first.")
        heard = source is self._source and time - self._heard < SOURCE_TIMEOUT
        if heard and sender != self._sender:
            raise MotionRefused(
                f"Another sender has the arm{f' ({self._sender})' if self._sender else ''}. "
                "Stop it first, or send all joints from one publisher."
            )
