"""Following a hand."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.lead import gripped_weight, holds, lead, left_out, motor_for
from neural_actuator_ros.behaviours.line import number
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate

# The motors take over less than all friction, so that the rest stops an arm that is let go.
_FRICTION_SHARE, _VISCOUS_SHARE = 0.75, 0.8
_UNFELT = 0.5  # of that help is given while no force is felt, so a wrong profile cannot run away
_FELT, _FELT_TIME = 0.8, 0.15  # N and s
_SMOOTHING = 0.04  # s
_FULL_SPEED = 0.05  # rad/s from which a joint gets all that help
_STRANGER = 0.7  # of it all on an arm whose friction may be far less than the profile's
_HARMLESS = 1.0  # N of weight that may be borne in vain, since friction still holds the arm
_GIVE = 400.0  # N/m by which the motors bear less of a load as the tool rises
_RESERVE = 2.0  # N by which a load may be heavier than thought, as one that stood on the table is
_RESERVE_SHARE = 0.3  # of a payload, for an arm that is weaker than its profile says
_FALL = 0.2  # m/s; only its speed tells a load that is heavier than thought from a hand
_SANK = "The arm sank too fast. Lift the load clear before you start, and lower it slowly."
_MARGIN = 0.05  # rad inside the limits
_START_TIME = 0.3  # s


class Guide(Behaviour):
    """Bears the arm's weight and most of its friction for `duration` [s], so a hand can move it.

    The goals follow the joints. An estimated force could be false, so it never starts a motion: it
    only eases one that is under way. A gripper that holds something keeps its grip.

    A load's weight cannot be told from a hand's force, so a load is borne as a ratchet would bear
    it: the support fades as the tool rises, and a weight that has gone cannot lift the arm.
    """

    needs_estimate = True

    def __init__(self, model: ArmModel, duration: float = math.inf) -> None:
        if not number("duration", duration) > 0:
            raise InputError(f"duration is {duration}. Give one above 0, in seconds.")
        self._model, self._duration, self._start = model, duration, math.nan

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        assert estimate is not None
        model, position = self._model, frame.position
        if math.isnan(self._start):
            self._start = self._time = frame.time
            self._start_lead = 0.0 if frame.goal is None else frame.goal - position
            self._trail = self._lower = self._upper = position
            self._known = left_out(model, frame, estimate, _HARMLESS)
            self._weight = gripped_weight(estimate)
            self._support, self._height = 0.0, math.nan
            self._felt, self._grips = 0.0, holds(estimate)
        if frame.time - self._start >= self._duration:
            return Outcome(True, "Guided.")
        step, self._time = frame.time - self._time, frame.time
        self._trail = self._trail + (position - self._trail) * step / (step + _SMOOTHING)
        velocity = (position - self._trail) / _SMOOTHING
        weight = self._weight * holds(estimate)  # Once dropped, it would lift the arm.

        # A joint that starts beyond the margin, as a parked one does, is not pulled in.
        self._lower = np.minimum(np.maximum(self._lower, position), model.limits[0] + _MARGIN)
        self._upper = np.maximum(np.minimum(self._upper, position), model.limits[1] - _MARGIN)
        pose = np.clip(position, self._lower, self._upper)
        velocity *= pose == position
        links = model.body.at(position)
        if self._grips and links.jacobian[2] @ velocity < -_FALL:
            return Outcome(False, _SANK)
        borne = self._bear(self._known[2] + weight[2], links.tool_position[2])
        load = borne * links.jacobian[2] - links.torque
        felt = min(float(np.linalg.norm(estimate.force - weight)) / _FELT, 1.0)
        self._felt = max(felt, self._felt * _FELT_TIME / (_FELT_TIME + step))
        trust = 1.0 if model.profile.identified else _STRANGER
        help_share = (_UNFELT + (1 - _UNFELT) * self._felt) * trust
        slip = help_share * _FRICTION_SHARE * np.clip(velocity / _FULL_SPEED, -1.0, 1.0)
        helped = help_share * _VISCOUS_SHARE * velocity
        wanted = pose - position + lead(model, frame, motor_for(model, load, slip, helped), helped)
        share = min((frame.time - self._start) / _START_TIME, 1.0)
        goal = position + share * wanted + (1 - share) * self._start_lead
        goal[model.arm.arm_joints.stop + (not self._grips) :] = np.nan
        return goal

    def _bear(self, weight: float, height: float) -> float:
        """Return the part of a vertical force [N] to bear, now that the tool is this high [m]."""
        first, risen, self._height = math.isnan(self._height), height - self._height, height
        support = weight if first else self._support + _GIVE * risen
        reserve = _RESERVE if self._grips else _RESERVE_SHARE * abs(weight)
        self._support = min(max(support, min(weight, 0.0) - reserve), max(weight, 0.0))
        return self._support
