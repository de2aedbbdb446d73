"""The load on still joints, from the two motor torques at which each starts to turn."""

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame, Mask
from neural_actuator_ros.behaviours.weighing import safe_duty, torque_per_duty
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.servo import balancing_load, friction_budget

_LEAST_LEVER = 0.03  # m; a joint nearer to the tool tells nothing of a force
_STEP = 1.5  # ticks that show a slide; one alone may be the encoder's flicker
_NEAR, _STRAYED = 4, 8  # ticks from the start: where goals are counted from, and where strokes end
_SEARCH, _CREEP = 1.6, 1.2  # times the friction a second: to a first edge, and to later ones
_LEAP = 0.8  # of the way to where the other edge is expected
_GIVE_UP = 1.4  # widths of the friction band, after which something else holds the joint
_REBOUND = 0.12  # s for which the links still swing after a leap
_MEMORY = 3.0  # s for which an edge counts
_MAX_STEP = 0.05  # s
_WAYS = np.array([[1.0], [-1.0]])


class Edges:
    """Leans on each joint until its shaft steps, then the other way, about the pose of `frame`.

    Attributes:
        first_goal: The goals that it found [rad], NaN for the joints that it leaves alone.
    """

    def __init__(self, model: ArmModel, frame: Frame, load: Array) -> None:
        """`load` is a first guess of what each joint carries [N·m]."""
        assert frame.duty is not None
        self._laws = model.laws
        self._home = self._base = self._rest = frame.position
        self._per_duty = torque_per_duty(model, frame.voltage, frame.temperature)
        self._most = safe_duty(model) * self._per_duty
        jacobian = model.body.at(frame.position).jacobian
        probed = np.linalg.norm(jacobian, axis=0) > _LEAST_LEVER
        probed &= ~np.isin(model.arm.joint_names, model.profile.left_out)
        self.first_goal = np.where(probed, self._home if frame.goal is None else frame.goal, np.nan)

        self._motor = self._from = self._peak = np.nan_to_num(frame.duty * self._per_duty)
        up, down = self._band(load)
        self._way = np.where(up - self._motor < self._motor - down, 1.0, -1.0) * probed
        # The two longest levers start opposite ways, so that their steps do not add up.
        one, other = np.argsort(-abs(rise := jacobian[2] * self._way))[:2]
        self._way[one] *= -1 if rise[one] * rise[other] > 0 else 1
        self._load, self._width, self._rate = load, up - down, np.full(len(load), _SEARCH)
        self._time, self._turned = frame.time, np.full(len(load), -np.inf)
        self._edges, self._found = np.full((2, 2, len(load)), np.nan)
        self._slid = np.zeros(len(load), dtype=bool)

    def step(self, frame: Frame) -> Array:
        """Return the goals [rad]."""
        laws = self._laws
        step, self._time = min(frame.time - self._time, _MAX_STEP), frame.time
        self._note_edges(frame)
        ticks = (frame.position - self._home) * self._way / laws["position_step"]
        held = abs(self._motor - self._from) > _GIVE_UP * self._width
        held |= self._motor * self._way > self._most
        if (turning := held | (ticks > np.where(self._slid, -_STEP, _STRAYED))).any():
            self._turn(turning, frame)
        friction = friction_budget(laws, self._motor, self._load, 0.0)
        self._motor = self._motor + self._way * self._rate * friction * step
        duty = self._motor / self._per_duty
        push = duty - np.clip(duty, -laws["startup_duty"], laws["startup_duty"])
        return np.where(self._way, self._base + push / laws["position_gain"], np.nan)

    def load(self) -> tuple[Array, Array]:
        """Return what each joint carries, and by how much its two edges disagree [N·m].

        Both are NaN unless it has lately stepped both ways.
        """
        edges = np.where(self._time - self._found < _MEMORY, self._edges, np.nan)
        # Each edge gives a load. Both are late by about the same torque, which makes them agree.
        (up, down), (up_less, down_less) = (
            balancing_load(self._laws, edges, edges - late * _WAYS, 0.0, _WAYS)
            for late in (0.0, 0.01)
        )
        share = (up - up_less) / (up - up_less - down + down_less)
        return up - (up - down) * share, abs(up - down)

    def _note_edges(self, frame: Frame) -> None:
        assert frame.duty is not None
        laws, way = self._laws, self._way
        self._peak = way * np.fmax(way * self._peak, way * frame.duty * self._per_duty)
        settling = frame.time < self._turned + laws["delay"] + _REBOUND
        ticks = (frame.position - self._rest) * way / laws["position_step"]
        self._rest = np.where(settling | (ticks < 0), frame.position, self._rest)
        stepped = ~self._slid & ~settling & (ticks > _STEP)
        new = stepped & (way == _WAYS)
        self._edges, self._found[new] = np.where(new, self._peak, self._edges), frame.time
        self._slid |= stepped

    def _band(self, load: Array) -> Array:
        """Return the motor torques at which this load would start to move up and down [N·m]."""
        motor = -load
        for _ in range(4):
            motor = _WAYS * friction_budget(self._laws, motor, load, 0.0) - load
        return motor

    def _turn(self, turning: Mask, frame: Frame) -> None:
        def changed(old: Array, new: Array | float) -> Array:
            return np.where(turning, new, old)

        edge, slid = np.where(self._way > 0, *self._edges), self._slid
        load = balancing_load(self._laws, edge, edge, 0.0, self._way)
        self._load = changed(self._load, np.where(slid, load, self._load))
        self._width = np.subtract(*self._band(self._load))
        start = np.where(slid, edge - self._way * _LEAP * self._width, -self._load)
        start = np.clip(start, -self._most, self._most)
        self._motor, self._from = changed(self._motor, start), changed(self._from, start)
        self._rate = changed(self._rate, np.where(slid, _CREEP, _SEARCH))
        near = _NEAR * self._laws["position_step"]
        self._base = changed(self._base, frame.position.clip(self._home - near, self._home + near))
        self._peak, self._turned = changed(self._peak, np.nan), changed(self._turned, frame.time)
        self._way, self._slid = changed(self._way, -self._way), slid & ~turning
