"""Raising a load a few centimetres and lowering it again, never below where it was."""

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.behaviours.clearance import CLOSE, Clearance
from neural_actuator_ros.behaviours.lead import stiffness
from neural_actuator_ros.behaviours.weighing import LEAST_LEVER, safe_duty
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.physics.servo import sliding_friction

MAX_MASS = 0.8
"""The most that is lifted [kg], which also bounds the push against whatever is in the way."""
_TOP, _BOTTOM, _BACK = 0.12, 0.03, 0.004  # rad above the start
_ROOM = 0.16  # rad that a joint needs, since it coasts past the top
_SPEED = 0.2  # rad/s
_HURRY = 1.7  # times that, until the shaft follows
_LAG = 0.05  # s from a frame to the goal that answers it, besides the servo's own delay
_REPEAT_FOR = 4.5  # s
_USEFUL_LEVER = 0.1  # m
_STEP, _STALL = 0.01, 0.06  # rad: a shaft's progress, and its goal's without any
_MAX_STEP = 0.05  # s


class Lift:
    """Each joint turns only the way that raises the tool, so they need not keep in step.

    Strokes end by the shafts' angles: under a load, friction swallows much of a goal's travel.

    Attributes:
        aloft: Whether the load is well above where it may have rested.
        done: Whether it is back.
        resting_goal: What holds the joints where they are, with the effort that they had at first
            [rad]; NaN for those that it leaves alone.
    """

    def __init__(self, model: ArmModel) -> None:
        self._model, self._clearance = model, Clearance(model.arm, CLOSE, None)
        laws = model.laws
        self._lag = _LAG + laws["delay"] + laws["viscous"] / model.stiffness
        self._began: float | None = None
        self._time = 0.0
        self.aloft = self.done = False
        self.resting_goal: Array | None = None

    def plan(self, pose: Array) -> Array:
        """Return the sign with which each joint lifts, or 0; or raise `MotionRefused`."""
        model = self._model
        lever = model.body.at(pose).jacobian[2]
        up = np.sign(lever) * (abs(lever) > LEAST_LEVER)
        up *= ~np.isin(model.arm.joint_names, model.profile.left_out)
        if abs(lever * up).max() < _USEFUL_LEVER:
            raise MotionRefused(
                "The tool is nearly above or below the joints, so they hardly feel a weight. "
                "Reach further out."
            )
        end = pose + _ROOM * up
        up *= (end >= model.limits[0]) & (end <= model.limits[1])
        up *= model.body.at(pose + _ROOM * up).jacobian[2] * up > 0
        if abs(lever * up).max() < _USEFUL_LEVER:
            raise MotionRefused("The joints have no room to lift the load. Start from lower down.")
        if collision := self._clearance.first_collision(pose, pose + _ROOM * up, pose)[1]:
            raise MotionRefused(f"Lifting the load would run {collision}. Start from another pose.")
        return np.asarray(up)

    def step(self, frame: Frame) -> Array:
        """Return the goals [rad], or raise `MotionRefused` if the load does not follow."""
        if self._began is None:
            self._begin(frame)
        assert self._began is not None
        step, self._time = min(frame.time - self._time, _MAX_STEP), frame.time
        height = (frame.position - self._start) * self._up
        self._moving &= (self._end - height) * self._way > 0
        if not self._moving.any():
            self.done, late = self._end == _BACK, frame.time - self._began > _REPEAT_FOR
            self._stroke(_TOP if self._way < 0 else _BACK if late else _BOTTOM, height)
        self.resting_goal = self._first_goal + (0.0 if self.done else frame.position - self._start)
        self.aloft = bool(height @ self._levers > _BOTTOM * self._levers.sum())
        # Slowing down in time keeps the shafts from coasting below the start.
        speed = np.minimum(_SPEED, height / (2.5 * self._lag) if self._way < 0 else np.inf)
        speed *= np.where(self._furthest > self._from, 1.0, _HURRY)
        travel = self._moving * speed * step
        self.goal += self._way * self._up * travel
        self._watch(frame, height * self._way, travel)
        return np.where(self._up, self.goal, np.nan)

    def _begin(self, frame: Frame) -> None:
        model, laws = self._model, self._model.laws
        self._up, self._start = self.plan(frame.position), frame.position
        self.goal: Array = (frame.position if frame.goal is None else frame.goal).copy()
        self._first_goal = np.where(self._up, self.goal, np.nan)
        links = model.body.at(frame.position)
        self._levers = links.jacobian[2] * self._up
        load = abs(links.torque) + MAX_MASS * GRAVITY * self._levers
        motor = load + sliding_friction(laws, load, -load) + laws["viscous"] * _SPEED
        self._most_lead = np.minimum(
            motor / (1 - laws["motor_friction"]) / stiffness(model, frame),
            (safe_duty(model) - laws["startup_duty"]) / laws["position_gain"],
        )
        self._began = self._time = frame.time
        self._stroke(_TOP, np.zeros(len(self._up)))

    def _stroke(self, end: float, height: Array) -> None:
        self._end, self._way, self._moving = end, 1 if end == _TOP else -1, self._up != 0
        self._furthest = self._from = height * self._way
        self._idle = np.zeros(len(height))

    def _watch(self, frame: Frame, progress: Array, travel: Array) -> None:
        advanced = progress > self._furthest + _STEP
        self._furthest = np.where(advanced, progress, self._furthest)
        self._idle = np.where(advanced, 0.0, self._idle + travel)
        stalled = (self._idle > _STALL) & (self._furthest > self._from + 2 * _STEP)
        lead = (self.goal - frame.position) * self._up * self._way
        most = self._most_lead if self._way > 0 else _STALL + self._most_lead / 10
        if (stuck := self._moving & (stalled | (lead > most))).any():
            name = self._model.arm.joint_names[int(stuck.argmax())]
            raise MotionRefused(
                f"{name} does not {'lift' if self._way > 0 else 'lower'} the load. Clear its way, "
                "hold it nearer to the base or take a lighter one, and check `force_limit`."
            )
