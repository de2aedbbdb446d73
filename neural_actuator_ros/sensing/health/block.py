"""A second of an arm's mechanics, gathered cheaply and then judged at once."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.servo import ServoParameters, balancing_load, friction_budget
from neural_actuator_ros.sensing.mechanics import Mechanics

BLOCK_TIME = 1.0  # s
_SAMPLE_TIME = 0.045  # s; smoothed torques say nothing new any sooner
_SETTLING_TIME = 0.2  # s that the smoothing needs after a fresh start
_SLIDING = 0.9  # of the friction budget, from which a joint counts as moving
_CREEPING = 0.4  # the least share of its time in which it must advance
# Beyond these, servos ramp their goals and saturate in ways that the laws leave out.
_FASTEST = 0.3  # of the free speed
_SHARPEST = 2.5  # rad/s²
_NUDGE = 0.01  # of the stall torque


@dataclass(frozen=True, eq=False)
class Block:
    """Arrays of shape (samples, joints), unless said otherwise. Torques are in N·m.

    Attributes:
        time: Of shape (samples,) [s].
        heading: 1 or -1 in a joint that moves, and 0 in one that may be stuck.
        trusted: Where the servo's laws hold and no grasp can interfere.
        excess: The torque that the motor spends beyond what the profile explains.
        leeway: How far that may be off either way, because the joint is stuck.
        leverage: The excess per unit of load, which also changes the friction in the gears.
        effort: The friction, dry and viscous, that the profile expects.
        jacobian: Of shape (samples, 3, joints) [m/rad].
    """

    time: Array
    position: Array
    motor: Array
    heading: Array
    trusted: Mask
    excess: Array
    leeway: Array
    leverage: Array
    effort: Array
    jacobian: Array

    @classmethod
    def of(cls, arm: ArmType, servos: ServoParameters, samples: list[tuple]) -> "Block":
        """Stack what a `Sampler` has gathered."""
        time, position, velocity, motor, spare, slip, bounds, jacobian = (
            np.array(channel) for channel in zip(*samples, strict=True)
        )
        middle = (slip[:, 0] + slip[:, 1]) / 2
        # A creeping joint sticks between its steps, but always at the same end of its budget.
        up = (middle > _CREEPING) & (slip[:, 1] > _SLIDING)
        down = (middle < -_CREEPING) & (slip[:, 0] < -_SLIDING)
        heading = up - down.astype(np.float64)
        nudge = _NUDGE * servos.stall_torque
        nudged = np.array((spare, spare + nudge))
        load, eased = balancing_load(servos, motor, nudged, velocity, heading)
        leverage = nudge / np.maximum(load - eased, nudge / 2)
        spread = (bounds[:, 1] - bounds[:, 0]) / 2
        excess = -(bounds[:, 0] + spread * (1 + heading)) * leverage
        leeway = np.abs(spread) * leverage * (heading == 0)

        change = np.abs(velocity[1:] - velocity[:-1]) / (time[1:] - time[:-1])[:, None]
        trusted = np.abs(velocity) < _FASTEST * arm.servo.free_speed
        trusted &= np.abs(motor) < 0.9 * servos.max_duty * servos.stall_torque
        trusted &= _eroded(change < _SHARPEST)
        # A joint that is starting or turning is neither stuck nor sliding.
        trusted &= (heading != 0) | (slip[:, 1] - slip[:, 0] > 2 * _SLIDING)
        if arm.gripper is not None:
            trusted[:, arm.gripper] &= up[:, arm.gripper]
        effort = friction_budget(servos, motor, load, velocity) + servos.viscous * np.abs(velocity)
        return cls(
            time, position, motor, heading, trusted, excess, leeway, leverage, effort, jacobian
        )

    @property
    def moving(self) -> Mask:
        """Where a joint gives an equation that can be trusted."""
        return self.trusted & (self.heading != 0)


def _eroded(between: Mask) -> Mask:
    """Return the samples for which `between` holds on both sides."""
    padded = np.concatenate((between[:1], between, between[-1:]))
    return padded[1:] & padded[:-1]


class Sampler:
    """Keeps every few frames' mechanics, by reference."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._samples: list[tuple] = []
        self._due: float | None = None

    def add(self, time: float, m: Mechanics) -> list[tuple] | None:
        """Return the samples for `Block.of` whenever they fill a block."""
        if self._due is None:
            self._due = time + _SETTLING_TIME
        if time < self._due:
            return None
        self._due, samples = time + _SAMPLE_TIME, self._samples
        jacobian = m.jacobian.copy()
        samples.append((time, m.position, m.velocity, m.motor, m.spare, m.slip, m.bounds, jacobian))
        if self._due - samples[0][0] < BLOCK_TIME:
            return None
        self._samples = []
        return samples
