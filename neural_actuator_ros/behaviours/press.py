"""Holding a force against a surface."""

import math

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.lead import lead, motor_for, withheld
from neural_actuator_ros.behaviours.line import joint_motion, number, room, vector
from neural_actuator_ros.behaviours.touch import FASTEST, FELT, LONGEST_STEP, Touch, Touched
from neural_actuator_ros.behaviours.weighing import torque_per_duty
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate

LEAST_FORCE = 1.5  # N
_APPROACH, _DEEPEST = 0.05, 0.02  # m before the surface, and into it
_MOST_DUTY = 0.45  # what a servo can keep up, and the stall guard lets be
_RISE_TIME, _RELEASE_TIME = 0.8, 0.3  # s
# What the guards may take off the force: N, a share of it, and the s over which that is averaged.
_WITHHELD, _WITHHELD_SHARE, _WITHHELD_TIME = 0.5, 0.15, 0.4
_CREEP = 0.01  # rad/s
_MAIN = (0.6, 0.9)  # of the longest lever, between which a joint comes to drive the press


class Press(Behaviour):
    """Finds a surface, presses on it with `force` [N] for `duration` [s], and eases off.

    Meanwhile the tool slides along it with the velocity `slide` [m/s]. Across the surface the
    goals follow the joints, so that the servos' loops give a torque and not a position. The
    force follows from the profile: correcting it by the estimate made it less exact.
    """

    needs_estimate = True

    def __init__(
        self,
        model: ArmModel,
        direction: ArrayLike,
        force: float,
        duration: float = math.inf,
        slide: ArrayLike = (0.0, 0.0, 0.0),
    ) -> None:
        self._touch = Touch(model, direction, _APPROACH)
        self._model, self._direction = model, self._touch.direction
        self._force, self._duration, self._slide = force, duration, vector("slide", slide)
        if not LEAST_FORCE <= number("force", force) < math.inf:
            raise InputError(f"force is {force}. Give {LEAST_FORCE} N or more; less is not felt.")
        if not number("duration", duration) > 0:
            raise InputError(f"duration is {duration}. Give one above 0, in seconds.")
        speed = float(np.linalg.norm(self._slide))
        if speed > FASTEST or abs(self._slide @ self._direction) > 0.1 * speed:
            raise InputError(f"slide is {slide!r}. Give up to {FASTEST} m/s, across the direction.")
        self._time, self._age, self.pushes_with = math.nan, 0.0, force
        self._sent: Array | None = None
        self._withheld = 0.0

    def check(self, pose: Array, voltage: Array | None = None) -> None:
        """Raise `MotionRefused` if it cannot be done from this pose, on this supply [V]."""
        model = self._model
        self._touch.check(pose)
        links = model.body.at(pose)
        lever = self._direction @ links.jacobian
        motor = motor_for(model, -self._force * lever - links.torque, np.sign(lever), 0 * lever)
        if (duty := abs(motor / torque_per_duty(model, voltage, None))).max() > _MOST_DUTY:
            raise MotionRefused(
                f"{model.arm.joint_names[duty.argmax()]} cannot keep up {self._force:g} N in this "
                "pose. Press less, or nearer to the base."
            )
        if speed := float(np.linalg.norm(self._slide)):
            way = min(speed * self._duration, 1.0)
            if end := room(model, pose, self._slide / speed, way)[1]:
                raise MotionRefused(f"On the way {end}. Slide less far.")

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        assert estimate is not None
        model, direction = self._model, self._direction
        if math.isnan(self._time):
            if not self._age:
                self.check(frame.position, frame.voltage)
            self._age, result = math.nan, self._touch.step(frame, estimate)
            if not isinstance(result, Touched) or not result.ok:
                return result
            self._time, self._age = frame.time, 0.0
            self._pose, self._surface = frame.position, direction @ result.position
        step, self._time = min(frame.time - self._time, LONGEST_STEP), frame.time
        self._age += step
        links, force = model.body.at(frame.position), estimate.force - self._touch.weight
        self.resting_goal = self._resting(frame)
        left = _RISE_TIME + self._duration - self._age
        if left > 0:
            self._held = links.tool_position, force
        lever = direction @ links.jacobian
        if self._sent is not None:
            taken = withheld(model, frame, self._sent, lever)
            self._withheld += (taken - self._withheld) * step / _WITHHELD_TIME
        failure = self._failure(float(direction @ links.tool_position - self._surface))
        if failure or left < -_RELEASE_TIME:
            return Touched(not failure, failure or "Pressed.", *self._held, goal=self.resting_goal)

        sliding = self._age > _RISE_TIME and left > 0
        velocity = joint_motion(links.jacobian, self._slide * sliding)
        inwards = joint_motion(links.jacobian, direction)
        self._pose = (
            self._pose + velocity * step + inwards * (lever @ (frame.position - self._pose))
        )
        wanted = FELT + (self._force - FELT) * min(self._age / _RISE_TIME, 1.0)
        share = min(1 + left / _RELEASE_TIME, 1.0)
        # Friction in the others holds them. Driving them too would add the largest error.
        driving = np.sign(lever) * np.interp(abs(lever) / abs(lever).max(), _MAIN, (0.0, 1.0))
        moving = np.clip(velocity / _CREEP, -1.0, 1.0)
        slip = moving + (1 - abs(moving)) * driving * share
        load = self._touch.carried @ links.jacobian - share * wanted * lever - links.torque
        goal = self._pose + lead(model, frame, motor_for(model, load, slip, velocity), velocity)
        goal[model.arm.arm_joints.stop :] = np.nan
        self._sent = goal
        return goal

    def _failure(self, depth: float) -> str:
        if depth > _DEEPEST:
            return "The surface gave way, or ended."
        if depth < -_DEEPEST:
            return "The tool was pushed back from where it pressed. Hold the surface still."
        if self._withheld > _WITHHELD + _WITHHELD_SHARE * self._force:
            return "force_limit or the stall guard holds the force back. Press less."
        return ""

    def _resting(self, frame: Frame) -> Array:
        """Return the goals that hold the arm where it is, with no force."""
        model, still = self._model, np.zeros(len(frame.position))
        links = model.body.at(frame.position)
        motor = links.torque - self._touch.carried @ links.jacobian
        goal = frame.position + lead(model, frame, motor, still)
        goal[model.arm.arm_joints.stop :] = np.nan
        return goal
