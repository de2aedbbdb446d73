"""The three kinds of input that NEXT can read, frame by frame, the same in training and live."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import Record

_BANDS = np.array([[0.003], [0.01], [0.03], [0.09]])
"""How far either way friction may let a goal move without its joint [rad], for any P gain."""
_SPEED_SMOOTHING = 0.03  # s
_LONGEST_GAP = 0.25  # s


class MotionInputs:
    """Angles and speeds."""

    per_joint = 2

    def read(self, time: float, joints: Record, servos: Record) -> Array:
        """Take the arm's `JOINT` and `SERVO` records. Return each signal for all joints in turn."""
        return np.concatenate((joints["position"], joints["velocity"]))


class PublishedInputs(MotionInputs):
    """Angles, speeds and tracking errors."""

    per_joint = 3

    def read(self, time: float, joints: Record, servos: Record) -> Array:
        if np.isnan(joints["goal"]).all():
            raise InputError(
                "This NEXT model reads the goals, and the telemetry has none. Record them, or "
                "train without --tracking-error."
            )
        return np.append(super().read(time, joints, servos), joints["goal"] - joints["position"])


class GoalInputs:
    """Goals, their speeds, and their lead on a joint that sticks, for several bands of friction.

    A push changes none of them, so the network cannot explain it away. The leads remember how a
    joint came to rest, however long ago.
    """

    per_joint = 2 + len(_BANDS)

    def __init__(self) -> None:
        self._time = -math.inf

    def read(self, time: float, joints: Record, servos: Record) -> Array:
        dt, self._time = time - self._time, time
        if fresh := not 0 < dt <= _LONGEST_GAP:
            self._sent = joints["goal"]
        # The frame's effort came from the goal that was sent with the frame before.
        goal = np.where(np.isnan(self._sent), _implied_goal(joints, servos), self._sent)
        if fresh:
            # With no past to go by, the effort beyond the links' weight is taken for friction.
            stiffness = servos["stall_torque"] * servos["position_gain"]
            self._lead = (joints["motor"] - joints["links"]) / stiffness
            self._goal, self._speed, dt = goal, np.zeros(len(goal)), 0.0
        move, self._goal, self._sent = goal - self._goal, goal, joints["goal"].copy()
        self._speed = (_SPEED_SMOOTHING * self._speed + move) / (_SPEED_SMOOTHING + dt)
        self._lead = np.clip(self._lead + move, -_BANDS, _BANDS)
        return np.concatenate((goal, self._speed, *self._lead / _BANDS))


Inputs = MotionInputs | GoalInputs


def inputs_for(*, goals: bool, tracking_error: bool) -> Inputs:
    if tracking_error:
        return PublishedInputs()
    return GoalInputs() if goals else MotionInputs()


def _implied_goal(joints: Record, servos: Record) -> Array:
    """Return the goals that would call for the measured duty."""
    duty = joints["duty"] + servos["velocity_gain"] * joints["velocity"]
    push = duty - np.clip(duty, -servos["startup_duty"], servos["startup_duty"])
    return joints["position"] + push / servos["position_gain"]
