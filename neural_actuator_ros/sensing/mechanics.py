"""What physics alone says about each joint: its motion, and the external torques that fit it."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.rigid_body import RigidBody
from neural_actuator_ros.arm.servo import balancing_load, loop_duty, motor_torque, spare_torque

HISTORY_SIZE = 8
_SMOOTHING = 0.025  # s; time constant of each of two low-pass stages
_RINGING = 0.25  # s for which the links ring after a jolt
_LONG_REST = 1.0  # s
_COAST = 0.07  # s for which a joint counts as moving after its last step


class Mechanics:
    """Follows one arm frame by frame, or several at once given a leading axis.

    Effort and motion pass the same low-pass filter, so the equation of motion still holds
    between them. Speed comes from positions: the servos' own register is late and coarse.

    Attributes:
        dt: Time since the last frame [s], with a last axis of length 1.
        position, velocity, acceleration: Of the shafts [rad, rad/s, rad/s²].
        shake: The recent size of the acceleration [rad/s²].
        duty: Measured, or else rebuilt from the position loop; not smoothed.
        motor: Motor torque before friction [N·m].
        links: Torque that the links' weight and motion need [N·m].
        jacobian: Of the tool frame, in base axes, of shape (3, joints) [m/rad].
        spare: What the rotor leaves of the motor's torque for dry friction and the load [N·m].
        slip: The least and the most of its friction budget that each joint can be using: both 1
            while it moves up its angle, both -1 while it moves down, -1 and 1 while it sticks.
        bounds: The least and the most external torque that fit [N·m].
        doubt: Torque error that a suspected fault adds to each joint [N·m]; set from outside.
        tare: A force on the tool that is left out, in base axes [N].
    """

    def __init__(self, arm: ArmType, profile: Profile) -> None:
        self.arm, self.servos = arm, profile.servos
        self.body = RigidBody(arm, profile)
        self.doubt = np.zeros(len(arm.joints))
        self.tare: Array | None = None
        self.reset()

    def reset(self) -> None:
        self._time: Array | None = None

    def update(
        self,
        time: Array | float,
        position: Array,
        goal: Array | None = None,
        duty: Array | None = None,
        voltage: Array | None = None,
        effort: Array | None = None,
    ) -> None:
        """Take a frame's channels, all finite. One of `goal`, `duty` and `effort` is needed."""
        now = np.asarray(time)[..., None]
        first = self._time is None
        if self._time is None:
            self._time = now - self.arm.period
            self.position = self._low = self._high = position
            self._goal, self.shake = goal, np.zeros(position.shape)
            self._heading = np.ones(position.shape)
            self._moved_at = np.full(position.shape, -np.inf)
        self.dt, self._time = now - self._time, now
        step = position - self.position
        speed = step / self.dt
        if effort is not None:
            drive = effort
        else:
            self.duty = self._rebuild_duty(goal, step, speed) if duty is None else duty
            drive = motor_torque(self.servos, self.duty, voltage)
        self.position, self._goal = position, goal

        raw = np.array((drive, speed, *self._direction(now)))
        if first:
            self._once, self._twice = raw, raw
        share = self.dt / (self.dt + _SMOOTHING)
        self._once = self._once + share * (raw - self._once)
        change = share * (self._once - self._twice)
        self._twice = self._twice + change
        self.motor, self.velocity, self.slip = self._twice[0], self._twice[1], self._twice[2:]
        self.acceleration = change[1] / self.dt
        jolt = np.abs(self.acceleration) - self.shake
        self.shake = self.shake + jolt * (self.dt / (self.dt + _RINGING))

        self.links, self.jacobian = self.body.along(position, self.velocity, self.acceleration)
        known = self.links if self.tare is None else self.links - self.tare @ self.jacobian
        if effort is not None:
            self.spare = self.motor
            self.bounds = np.array((known - self.motor,) * 2)
            return
        if self.arm.servo.senses_torque:
            known = known - self.body.along(position, self.velocity, 0 * step)[0]
        self.spare = spare_torque(self.servos, self.motor, self.velocity, self.acceleration)
        load = balancing_load(self.servos, self.motor, self.spare, self.velocity, self.slip)
        self.bounds = load + known

    def set_goal(self, goal: Array) -> None:
        """Replace the last frame's goal by one that was sent after it."""
        self._goal = goal

    def history(self) -> Array:
        """Return `HISTORY_SIZE` numbers about each joint's recent past, on a new first axis.

        Signs are relative to the way the joint last moved. The load and the size of the effort
        are left out, so that a network cannot learn to expect a usual force.
        """
        least, most = self.slip
        rows = np.array(
            (
                self.velocity,
                self._once[1],
                (self._once[0] - self.motor) / self.servos.stall_torque,
                (2 * self.position - self._low - self._high) / self.arm.servo.backlash,
                most + least,
                most - least,
                self.shake,
                np.minimum(self._time - self._moved_at, _LONG_REST),
            )
        )
        rows[:5] *= self._heading
        return rows

    def _rebuild_duty(self, goal: Array | None, step: Array, speed: Array) -> Array:
        """Return the mean duty since the last frame, whose goal was the one in force."""
        held = goal if self._goal is None else self._goal
        assert held is not None
        return loop_duty(self.servos, self.arm.servo, held - self.position - step / 2, speed)

    def _direction(self, now: Array) -> tuple[Array, Array]:
        """Return `slip` before smoothing."""
        position, play = self.position, self.arm.servo.backlash
        up, down = position - self._low > play, self._high - position > play
        moved = up | down
        self._heading = np.where(moved, up * 2.0 - 1, self._heading)
        self._moved_at = np.where(moved, now, self._moved_at)
        # Slightly inside the play, so that only a further step counts again.
        self._low = np.minimum(np.maximum(self._low, position - 0.99 * play), position)
        self._high = np.maximum(np.minimum(self._high, position + 0.99 * play), position)
        moving = self._moved_at > now - _COAST
        return np.where(moving, self._heading, -1.0), np.where(moving, self._heading, 1.0)
