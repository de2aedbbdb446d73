"""Following a hand."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.lead import gripped_weight, lead, left_out, motor_for
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate

# The motors take over less than all friction, so that the rest stops an arm that is let go.
FRICTION_SHARE, VISCOUS_SHARE = 0.7, 0.5
SMOOTHING = 0.08  # s
FULL_SPEED = 0.03  # rad/s from which a joint gets all that help
_MARGIN = 0.05  # rad inside the limits
_START_TIME = 0.3  # s


class Guide(Behaviour):
    """Bears the arm's weight and most of its friction for `duration` [s], so a hand can move it.

    The goals follow the joints. Nothing moves because of an estimated force, which could be false:
    the estimate only says what the gripper carries. A gripper that holds something keeps its grip.
    """

    needs_estimate = True

    def __init__(self, model: ArmModel, duration: float = math.inf) -> None:
        if not duration > 0:
            raise InputError(f"duration is {duration}. Give one above 0, in seconds.")
        self._model, self._duration, self._start = model, duration, math.nan

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        assert estimate is not None
        model, position = self._model, frame.position
        if math.isnan(self._start):
            self._start = self._time = frame.time
            self._trail, self._start_lead = (
                position,
                0.0 if frame.goal is None else frame.goal - position,
            )
            self._known, self._weight = left_out(model, frame, estimate), gripped_weight(estimate)
            self._grips = estimate.grip_effort > 0.05
        if frame.time - self._start >= self._duration:
            return Outcome(True, "Guided.")
        step, self._time = frame.time - self._time, frame.time
        self._trail = self._trail + (position - self._trail) * step / (step + SMOOTHING)
        velocity = (position - self._trail) / SMOOTHING
        self._weight = self._weight * (
            estimate.grip_effort > 0.05
        )  # Dropped, it would lift the arm.

        lower, upper = model.limits
        pose = np.clip(position, lower + _MARGIN, upper - _MARGIN)
        velocity *= pose == position
        links = model.body.at(position)
        load = (self._known + self._weight) @ links.jacobian - links.torque
        slip = FRICTION_SHARE * np.clip(velocity / FULL_SPEED, -1.0, 1.0)
        helped = VISCOUS_SHARE * velocity
        wanted = pose - position + lead(model, frame, motor_for(model, load, slip, helped), helped)
        share = min((frame.time - self._start) / _START_TIME, 1.0)
        goal = position + share * wanted + (1 - share) * self._start_lead
        goal[model.arm.arm_joints.stop + (not self._grips) :] = np.nan
        return goal
