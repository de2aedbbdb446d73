"""Notices a collision within a few frames, from servos that push harder than their motion needs."""

import math
from collections import deque

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.rigid_body import LinkState
from neural_actuator_ros.physics.servo import balancing_load, loop_duty, motor_torque

_WEIGHTS = np.array([1, 3, 4, 3, 1]) / 12  # of the frames over which the motion is differenced
_SPACING = 0.012  # s; between closer frames, the encoder's steps would drown the motion
_GAP = 0.25  # s between frames, after which the older ones say nothing
_PAYLOAD_TIME, _AGREEING_TIME = 0.3, 1.5  # s in which it follows the estimator
_SPEED_DOUBT, _SURGE_DOUBT = 0.3, 0.5  # shares of the viscous and the inertial torque
# A sudden torque shakes the other joints in their play. A slowed arm's collision is less sudden.
_JOLT, _JOLT_DOUBT = 0.6, 0.5  # N·m within those frames, and the share of any more
_SHAKING_TIME = 0.15  # s
_SHORTEST_LEVER = 0.04  # m; about any shorter one, a torque says little of the force
_BOTH_WAYS = np.array([[-1.0], [1.0]])


class Reflex:
    """The least force that explains the last few frames, whichever way friction acts.

    It is quicker and coarser than the estimator, with which it slowly comes to agree. So a payload,
    a tare or a warm motor that the estimator allows for is no collision.

    Attributes:
        external_torque: The least that the world exerts on each joint [N·m].
        force: The force on the tool that explains it, in base axes [N].
    """

    def __init__(self, model: ArmModel) -> None:
        self._model, self._arm = model, model.arm.arm_joints
        self._frames: deque[Frame] = deque(maxlen=len(_WEIGHTS))
        self._motor: deque[Array] = deque(maxlen=len(_WEIGHTS))
        self._share = float(not model.arm.servo.senses_torque)  # Such an arm carries its own links.
        self._payload, self._bias, self.external_torque = np.zeros((3, len(model.arm.joints)))
        self.force, self._shaking = np.zeros(3), 0.0

    def update(self, frame: Frame, goal: Array, external: Array, actuator: Array | float) -> None:
        """Take a frame, the goals in force [rad], and the estimator's joint torques [N·m]."""
        model, frames, servos = self._model, self._frames, self._model.servos
        if frames and not 0 < frame.time - frames[-1].time < _GAP:
            frames.clear()
        if frames and frame.time - frames[-1].time < _SPACING:
            return
        duty, voltage = frame.duty, frame.voltage
        if duty is None or not np.isfinite(duty).all():
            duty = loop_duty(model.laws, goal - frame.position, 0.0)
        if voltage is None or not np.isfinite(voltage).all():
            voltage = servos.supply_voltage
        frames.append(frame)
        self._motor.append(motor_torque(servos, duty, voltage))
        if len(frames) < len(_WEIGHTS):
            self.external_torque, self.force = np.zeros(len(goal)), np.zeros(3)
            return
        first, middle, span = frames[0], frames[len(frames) // 2], frame.time - frames[0].time
        early = (middle.position - first.position) / (middle.time - first.time)
        late = (frame.position - middle.position) / (frame.time - middle.time)
        velocity, acceleration = (early + late) / 2, (late - early) / (span / 2)
        links = model.body.at(middle.position, velocity, acceleration)
        motors = np.array(self._motor)
        motor, viscous = _WEIGHTS @ motors, servos.viscous * velocity
        inertial = servos.armature * acceleration
        loads = balancing_load(servos, motor, motor - viscous - inertial, velocity, _BOTH_WAYS)
        least, most = loads + self._needed(links)
        dt, beyond_links = frame.time - frames[-2].time, actuator + external - links.torque
        self._payload += np.nan_to_num(beyond_links - self._payload) * dt / _PAYLOAD_TIME
        self._bias += np.nan_to_num(external - np.clip(external, least, most)) * dt / _AGREEING_TIME
        doubt = _SPEED_DOUBT * abs(viscous) + _SURGE_DOUBT * abs(inertial)
        jolt = np.ptp(motors[:, self._arm], axis=0).max() - _JOLT
        self._shaking = max(jolt, self._shaking * math.exp(-dt / _SHAKING_TIME))
        doubt += _JOLT_DOUBT * self._shaking
        self.external_torque = np.clip(0.0, least - doubt, most + doubt)
        jacobian = links.jacobian[:, self._arm]
        levers = jacobian @ jacobian.T + _SHORTEST_LEVER**2 * np.eye(3)
        self.force = np.linalg.solve(levers, jacobian @ self.external_torque[self._arm])

    def resting_goal(self, position: Array, carried: Array) -> Array:
        """Return the goals [rad] that hold the links and a `carried` torque, and push no more."""
        load = self._needed(self._model.body.at(position)) - carried
        return position + load / self._model.stiffness

    def _needed(self, links: LinkState) -> Array:
        return self._share * links.torque + self._payload + self._bias
