"""Tells a ros2_control controller's commands from what it merely holds."""

from collections.abc import Collection, Mapping

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask

_NEAR = 0.05  # rad
_UNCHANGED = 1e-3  # rad


class Handover:
    """Follows a joint only once an active controller has changed its command.

    ros2_control repeats a value for every joint, whether or not anyone asked for it: zero, NaN,
    an old goal, or the sagged position at which a controller started.
    """

    def __init__(self, arm: ArmType) -> None:
        self._arm = arm
        self._last: Array | None = None
        self._held = np.full(len(arm.joints), np.nan)
        self._active, self._interpolated = self._mask(()), self._mask(())
        self._met, self._followed, self._far = self._mask(()), self._mask(()), self._mask(())
        self.astray = False
        """A trajectory controller began away from the arm, and would take idle joints there."""

    @property
    def far(self) -> set[str]:
        """The joints whose last command was not where they stood."""
        return {self._arm.joint_names[i] for i in np.flatnonzero(self._far)}

    def forget(self, keep: Collection[str] = ()) -> None:
        """Count nothing that was sent so far as a command, except for the joints to `keep`."""
        kept = self._mask(keep)
        self._active &= kept
        self._met &= kept
        self._followed &= kept
        self.astray &= bool((kept & self._interpolated).any())
        if self._last is not None:
            self._held = np.where(kept, self._held, self._last)

    def activate(self, joints: Collection[str], interpolated: Collection[str]) -> None:
        """Name the joints of active controllers, and those of trajectory controllers among them."""
        self._active, self._interpolated = self._mask(joints), self._mask(interpolated)

    def commands(self, sent: Mapping[str, float], position: Array) -> dict[str, float]:
        """Return those of the URDF positions `sent` to follow, with the shafts at `position`."""
        names = self._arm.joint_names
        wanted = self._arm.from_urdf(np.array([sent.get(name, np.nan) for name in names]))
        if self._last is None:
            self._held = wanted.copy()
        self._last = wanted
        near = abs(wanted - position) < _NEAR
        self._far = ~near
        starting = near & (~self._active | (self._interpolated & ~self._met))
        self._held[starting] = wanted[starting]
        self._met |= starting
        self.astray |= bool((self._active & self._interpolated & ~self._met).any())
        if self.astray:
            return {}
        given = np.isfinite(wanted)
        self._followed |= self._active & given & ~(abs(wanted - self._held) < _UNCHANGED)
        return {names[i]: sent[names[i]] for i in np.flatnonzero(self._followed & given)}

    def _mask(self, joints: Collection[str]) -> Mask:
        return np.array([name in joints for name in self._arm.joint_names])
