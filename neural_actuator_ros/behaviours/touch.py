"""Moving the tool until it meets something."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.lead import (
    gripped_weight,
    lead,
    left_out,
    motor_for,
    stiffness,
    withheld,
)
from neural_actuator_ros.behaviours.line import joint_motion, number, room, unit
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate

FASTEST = 0.1  # m/s
FELT = 1.1  # N against the motion
_HELD_BACK = 1.0  # N
_USUAL_TIME, _SWING_TIME = 3.0, 0.6  # s
_BLOCKED = 4.0  # N from any side
_LEANING = 2.5  # N that an earlier touch or press may have left on a surface
_START_TIME = 0.4  # s
_CREEP = 0.01  # rad/s under which a joint is left to stick
_LATENCY = 0.15  # s of goals that are taken back
LONGEST_STEP = 0.05  # s


@dataclass(frozen=True, eq=False)
class Touched(Outcome):
    """Has the tool's `position` [m] and the `force` of the contact [N], in the base frame."""

    position: Array
    force: Array


class _Lag:
    """How far the joints trail their path, as a force at the tool [N].

    It shows a force that builds slowly sooner than the estimator, which first suspects friction.
    """

    def __init__(self) -> None:
        self.held_back, self._usual, self._swing, self._age = False, 0.0, 0.0, 0.0

    def update(self, lag: float, step: float) -> None:
        self._usual += (lag - self._usual) * step / _USUAL_TIME
        # An obstacle only holds back, so a joint that also runs ahead is swinging in its play.
        self._swing = max(self._swing * (1 - step / _SWING_TIME), self._usual - lag)
        self._age += step
        breaking_loose = float(np.interp(self._age / _START_TIME, (0, 1, 2), (5.0, 1.0, 0.0)))
        self.held_back = lag - self._usual > _HELD_BACK + 1.3 * self._swing + breaking_loose


class Touch(Behaviour):
    """Moves the tool along `direction` at `speed` [m/s], for at most `distance` [m].

    Attributes:
        weight: Of what the gripper held at the start, as the estimate shows it [N].
        carried: That, and any payload or tare that the estimate leaves out.
    """

    needs_estimate = True

    def __init__(
        self, model: ArmModel, direction: ArrayLike, distance: float = 0.1, speed: float = 0.02
    ) -> None:
        if not 0 < number("distance", distance) <= 1:
            raise InputError(f"distance is {distance}. Give one above 0 and up to 1, in metres.")
        if not 0.002 <= number("speed", speed) <= FASTEST:
            raise InputError(f"speed is {speed}. Give 0.002 to {FASTEST}, in m/s.")
        self._model, self.direction = model, unit(direction)
        self._distance, self._speed = distance, speed
        self._time, self._age, self._gone = math.nan, 0.0, 0.0
        self._lag = _Lag()
        self._sent: deque[Array] = deque(maxlen=round(_LATENCY / model.arm.period))

    def check(self, pose: Array) -> None:
        """Raise `MotionRefused` if it cannot start from this pose."""
        self._room, self._end = room(self._model, pose, self.direction, self._distance)

    def step(self, frame: Frame, estimate: Estimate | None) -> Array | Outcome:
        assert estimate is not None
        model = self._model
        if math.isnan(self._time):
            self.check(frame.position)
            self._time, self._pose = frame.time, frame.position
            self._start_lead = 0.0 if frame.goal is None else frame.goal - frame.position
            self.weight = gripped_weight(estimate)
            # A weight that the profile lacks is no obstacle above the tool.
            self._sag = float(np.clip((self.weight - estimate.force)[2], 0.0, _LEANING))
            self.carried = self.weight + left_out(model, frame, estimate, _LEANING)
        step, self._time = min(frame.time - self._time, LONGEST_STEP), frame.time
        links = model.body.at(self._pose)
        lever = self.direction @ links.jacobian
        lag = lever @ (stiffness(model, frame) * (self._pose - frame.position)) / (lever @ lever)
        self._lag.update(float(lag), step)
        if (outcome := self._ending(frame, estimate, lever)) is not None:
            return outcome

        self._age += step
        share = min(self._age / _START_TIME, 1.0)
        velocity = joint_motion(links.jacobian, self.direction) * self._speed * share
        self._pose, self._gone = (
            self._pose + velocity * step,
            self._gone + self._speed * share * step,
        )
        load = self.carried @ links.jacobian - links.torque
        motor = motor_for(model, load, np.clip(velocity / _CREEP, -1.0, 1.0), velocity)
        goal = (
            self._pose
            + share * lead(model, frame, motor, velocity)
            + (1 - share) * self._start_lead
        )
        goal[model.arm.arm_joints.stop :] = np.nan
        self._sent.append(goal)
        return goal

    def _ending(self, frame: Frame, estimate: Estimate, lever: Array) -> Touched | None:
        force = estimate.force - self.weight
        against = -self.direction @ force - self._sag * max(self.direction[2], 0.0)
        felt, lags = against > FELT, self._lag.held_back
        if lags and not felt and withheld(self._model, frame, self._sent[-1], lever) > _HELD_BACK:
            ok, reason = False, "force_limit holds the arm back. Raise it, or set the payload."
        elif felt or lags:
            ok, reason = True, "Touched."
        elif np.linalg.norm(force) > _BLOCKED:
            ok, reason = False, "Something pushes the arm from another side. Clear its way."
        elif self._gone >= self._room:
            because = f", and {self._end}" if self._end else ""
            ok, reason = False, f"Nothing was met within {self._room:.3f} m{because}."
        else:
            return None
        position = self._model.body.at(frame.position).tool_position
        goal = self._sent[0] if self._sent and self._gone < self._room else None
        return Touched(ok, reason, position, force, goal=goal)
