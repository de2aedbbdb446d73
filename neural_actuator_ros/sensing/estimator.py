"""Frames in, estimates out: the same causal code live and offline."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.physics.model import add_payload, load_chain
from neural_actuator_ros.physics.servo import servo_records
from neural_actuator_ros.sensing import pipeline
from neural_actuator_ros.sensing.estimate import Estimate, Estimates
from neural_actuator_ros.sensing.force_model import ForceModel
from neural_actuator_ros.sensing.frame_check import MAX_ANGLE, Problem, breaks_history, describe
from neural_actuator_ros.sensing.gears import PLAY_MARGIN
from neural_actuator_ros.sensing.health.monitor import HealthMonitor
from neural_actuator_ros.sensing.mechanics import JOINT
from neural_actuator_ros.sensing.models import load_force_model
from neural_actuator_ros.sensing.pipeline import DETAIL, IN_CONTACT, JOINTS, PROBABILITY, PROBLEM
from neural_actuator_ros.sensing.plausibility import set_plausibility
from neural_actuator_ros.sensing.sites import set_sites

_MAX_PAYLOAD = 20.0  # kg
_NONE, _ALL_POWERED, _NO_TRACE = np.empty(0), np.empty(0, dtype=bool), np.empty(0, JOINT)
_NO_FRAMES: list[Any] = [_NONE, (_NONE,) * 7, _ALL_POWERED, _NONE, _NO_TRACE]
_FORCE, _TORQUE, _IN_TOOL, _TORQUE_IN_TOOL, _SIGMA, _POINT = (
    slice(start, start + 3) for start in range(pipeline.FORCE, JOINTS, 3)
)


class Estimator:
    """Estimates the force on one arm and the condition of its motors. Use it from one thread.

    The first one on a computer takes some seconds to compile; no step waits for that.

    Args:
        robot: `so101`, `so100`, `omx`, `franka`, or the path of an arm type's YAML file.
        profile: A file from `neural-actuator identify`; otherwise the arm type's default.
        model: A shipped name such as `physics`, or a model folder.
        p_gain: The servos' P gain registers, one for all or one a joint, if they differ from the
            profile's. They matter only for frames without duty.

    Attributes:
        joint_names: The order of the joints in frames and estimates.
        filters: Whether the model is the force filter, with or without its network.
    """

    def __init__(
        self,
        robot: str | Path | ArmType,
        profile: str | Path | Profile | None = None,
        model: str | Path | ForceModel = "default",
        *,
        p_gain: ArrayLike | None = None,
    ) -> None:
        self.arm = arm = load_arm_type(robot)
        self.joint_names = arm.joint_names
        self.profile = load_profile(arm, profile)
        self._count = count = len(arm.joints)
        servos = self.profile.servos
        if p_gain is not None:
            servos = servos.at_p_gain(_numbers("p_gain", p_gain, count))

        self._states = np.zeros(1, pipeline.STATE)
        self._state = state = self._states[0]
        self._mechanics = mechanics = state["mechanics"]
        self._bare_chain = mechanics["chain"] = load_chain(arm, self.profile)
        self._servos = mechanics["servos"][:count] = servo_records(servos, arm.servo)
        mechanics["servos"]["play"] *= PLAY_MARGIN
        mechanics["arm_joints"], mechanics["period"] = arm.arm_joints.stop, arm.period
        self._joints = mechanics["joints"][:count]
        self._links = [joint.link for joint in arm.joints]
        self._senses_torque = arm.servo.senses_torque
        self._signed_current = arm.servo.signed_current and not arm.servo.senses_torque
        set_plausibility(state["plausibility"], arm)
        set_sites(state["filter"]["places"], arm, self.profile, self._bare_chain)
        state["filter"]["learned"]["active"] = not (self.profile.identified or self._senses_torque)
        self._model = load_force_model(model, arm, self.profile, state["filter"])
        self.filters = state["filters"] = self._model is None
        self.health = HealthMonitor(arm, self.profile, state["health"], mechanics)

        self._time, self._width = np.zeros(1), JOINTS + 3 * count
        self._actuator, self._external, self._condition = (
            slice(start, start + count) for start in range(JOINTS, self._width, count)
        )
        self._weight = np.zeros(3)
        self.reset()
        if self._model:
            pipeline.complete(state, np.full(self._width, np.nan))
        self._memory = self._states.view(np.uint8)
        self._fresh = self._memory.copy()

    def step(self, frame: Frame) -> Estimate:
        """Take the next frame. One that cannot be used gives NaN, with the reason in `problem`."""
        self._check_size(len(frame.position))
        self._time[0], result = frame.time, np.empty(self._width)
        channels = (
            frame.position,
            _NONE if frame.goal is None else frame.goal,
            _NONE if frame.duty is None else frame.duty,
            _NONE if frame.voltage is None else frame.voltage,
            _NONE if frame.effort is None or not self._senses_torque else frame.effort,
            _NONE if frame.current is None or not self._signed_current else frame.current,
            _NONE if frame.temperature is None else frame.temperature,
        )
        powered = _ALL_POWERED if frame.torque_enabled is None else frame.torque_enabled
        pipeline.run(self._states, self._time, channels, powered, result, _NO_TRACE)
        self.health.watch(frame)
        if self._model:
            self._consult(self._model, frame, result)
        numbers = result[: pipeline.FORCE].tolist()
        problem, detail, probability, in_contact, grip, link, link_probability, learning = numbers
        self._force = None if problem else result[_FORCE].copy()
        return Estimate(
            frame.time,
            result[_FORCE],
            result[_IN_TOOL],
            result[_SIGMA],
            probability,
            in_contact > 0,
            grip,
            result[self._actuator],
            result[self._external],
            result[self._condition],
            result[_TORQUE],
            result[_TORQUE_IN_TOOL],
            self._links[int(link)] if in_contact and link >= 0 else "",
            link_probability,
            result[_POINT],
            learning > 0,
            describe(int(problem), detail, self.joint_names) if problem else "",
        )

    def run(self, recording: Trajectory) -> Estimates:
        """Take a recording, or its next part, as `step` would. It never sees the labels."""
        if self._model:
            rows = [vars(self.step(frame)).values() for frame in recording.frames()]
            return Estimates(*map(np.array, zip(*rows, strict=True)))
        results = self._run(recording, _NO_TRACE)
        problems = np.full(len(results), "", dtype=object)
        for row in np.flatnonzero(results[:, PROBLEM]):
            problems[row] = describe(results[row, PROBLEM], results[row, DETAIL], self.joint_names)
        if len(results):
            self._force = None if problems[-1] else results[-1, _FORCE].copy()
        touched = np.where(results[:, IN_CONTACT] > 0, results[:, pipeline.LINK], -1)
        return Estimates(
            time=recording.time,
            force=results[:, _FORCE],
            force_in_tool=results[:, _IN_TOOL],
            sigma=results[:, _SIGMA],
            contact_probability=results[:, PROBABILITY],
            in_contact=results[:, IN_CONTACT] > 0,
            grip_effort=results[:, pipeline.GRIP],
            actuator_torque=results[:, self._actuator],
            external_torque=results[:, self._external],
            condition=results[:, self._condition],
            torque=results[:, _TORQUE],
            torque_in_tool=results[:, _TORQUE_IN_TOOL],
            link=np.array([*self._links, ""], dtype=object)[touched.astype(int)],
            link_probability=results[:, pipeline.LINK_PROBABILITY],
            contact_point=results[:, _POINT],
            learning=results[:, pipeline.LEARNING] > 0,
            problem=problems,
        )

    def trace(self, recording: Trajectory) -> Record:
        """Like `run`, but return `JOINT` records of shape (frames, joints); NaN where unusable."""
        trace = np.full((len(recording), JOINT.itemsize // 8 * self._count), np.nan).view(JOINT)
        self._run(recording, trace.ravel())
        return trace.view(np.recarray)

    def prepare(self) -> None:
        """Do now the work with which the next `step` would begin. No estimate changes."""
        pipeline.run(self._states, *_NO_FRAMES)
        self.health.warnings.catch_up()

    def set_goal(self, goal: ArrayLike) -> None:
        """Report the goals [rad] sent since the last frame, which replace that frame's.

        For loops that need the estimate before they choose the goal.
        """
        angles = Frame(0.0, goal).position
        if len(angles) != self._count or not np.abs(angles).max() <= MAX_ANGLE:
            names = ", ".join(self.joint_names)
            raise InputError(f"The goal is {angles.tolist()}. Give radians for each of {names}.")
        self._joints["goal"] = angles

    def zero(self) -> None:
        """Leave the present force out of later estimates, as a force sensor's tare does."""
        if self._force is None:
            raise InputError("There is no valid estimate to zero. Try again once there is one.")
        self._mechanics["tare"] += self._force
        self._forget_force(np.zeros(3))

    def set_payload(self, mass: float, center_of_mass: ArrayLike = (0.0, 0.0, 0.0)) -> None:
        """Leave out a known tool or load [kg], centred at a place in the tool frame [m].

        It replaces the last payload and any tare; 0 kg clears both.
        """
        center = _numbers("center_of_mass", center_of_mass, 3)
        if not 0 <= mass <= _MAX_PAYLOAD:
            raise InputError(f"A payload of {mass} is not 0 to {_MAX_PAYLOAD:g}. Give it in kg.")
        if not np.linalg.norm(center) <= 1:
            raise InputError(f"The centre of mass {center} is not within 1 m. Give it in metres.")
        self._mechanics["chain"], self._mechanics["tare"] = self._bare_chain, 0.0
        add_payload(self._mechanics["chain"], mass, center)
        self._weight = np.array([0.0, 0.0, -GRAVITY * mass])
        self._forget_force(None)

    def reset(self) -> None:
        """Start a new episode. The tare, the payload and the motors' condition stay."""
        self.prepare()
        pipeline.forget(self._state)
        self._forget_force(None)

    def restart(self) -> None:
        """Estimate from now on as a new estimator would."""
        self._memory[:], self._weight = self._fresh, np.zeros(3)
        self._forget_force(None)

    def motor_statuses(self) -> list[Status]:
        """Return one diagnostic for each motor: a level, a message and its readings."""
        return self.health.statuses()

    def profile_status(self) -> Status:
        """Return whether the profile was identified on this arm, and whether it still fits."""
        return self.health.profile_status()

    def _check_size(self, joints: int) -> None:
        if joints != self._count:
            raise InputError(
                f"The frame has {joints} joints, and the {self.arm.name} has {self._count}. "
                f"Give them in this order: {', '.join(self.joint_names)}."
            )

    def _run(self, recording: Trajectory, trace: Record) -> Array:
        self._check_size(recording.position.shape[1])
        r, results = recording, np.empty((len(recording), self._width))
        effort = r.effort if self._senses_torque else None
        current = r.current if self._signed_current else None
        given = (r.position, r.goal, r.duty, r.voltage, effort, current, r.temperature)
        channels = tuple(_flat(channel, _NONE) for channel in given)
        time, powered = _flat(r.time, _NONE), _flat(r.torque_enabled, _ALL_POWERED)
        pipeline.run(self._states, time, channels, powered, results.ravel(), trace)
        return results

    def _forget_force(self, present: Array | None) -> None:
        self._force = present
        self._state["filter"]["started"] = self._state["in_contact"] = False
        if self._model:
            self._model.reset()

    def _consult(self, model: ForceModel, frame: Frame, result: Array) -> None:
        """Fill in a result from a model, which knows nothing of the tare and the payload."""
        if result[PROBLEM]:
            if breaks_history(result[PROBLEM]):
                model.reset()
            return
        reading = model.step(frame, self._joints, self._servos, float(self._mechanics["dt"]))
        if reading is None or not math.isfinite(reading.force @ reading.force):
            result[:], result[IN_CONTACT] = np.nan, 0.0
            result[PROBLEM] = Problem.NO_FORCE if reading else Problem.WARMING_UP
            if reading:
                self.reset()
            return
        jacobian, left_out = self._joints["jacobian"], self._mechanics["tare"] + self._weight
        torque = reading.external_torque
        torque = (jacobian @ reading.force if torque is None else torque) - jacobian @ left_out
        result[_FORCE], result[self._external] = reading.force - left_out, torque
        probability, in_contact = reading.contact_probability, None
        if probability is None or left_out.any():
            probability, in_contact = model.contact(result[_FORCE], torque)
        result[PROBABILITY], result[_TORQUE] = probability, 0.0  # These take it to be at the tool.
        pipeline.complete(self._state, result)
        if in_contact is not None:
            result[IN_CONTACT] = in_contact
        if reading.condition is not None:
            result[self._condition] = reading.condition


def estimator_for(
    recording: Trajectory, profile: str | Path | Profile | None = None, model: Any = "default"
) -> Estimator:
    """Return a fresh estimator for a recording's arm and gains."""
    return Estimator(recording.arm, profile, model, p_gain=recording.p_gain)


def estimate_trajectory(
    recording: Trajectory, profile: str | Path | Profile | None = None, model: Any = "default"
) -> Estimates:
    """Run a fresh estimator over a recording."""
    return estimator_for(recording, profile, model).run(recording)


def estimate_episodes(
    episodes: Sequence[Trajectory], profile: Profile | None = None, model: Any = "default"
) -> list[Estimates]:
    """Return what a fresh estimator makes of each episode of one arm."""
    estimator, results = estimator_for(episodes[0], profile, model), []
    for episode in episodes:
        estimator.restart()
        results.append(estimator.run(episode))
    return results


def _flat(channel: np.ndarray | None, missing: np.ndarray) -> np.ndarray:
    # Always the same kind of array, or each other kind would be compiled for.
    return (
        missing if channel is None else np.require(channel, missing.dtype, ["C", "W", "A"]).ravel()
    )


def _numbers(name: str, values: ArrayLike, count: int) -> Array:
    try:
        return np.array(np.broadcast_to(np.asarray(values, dtype=np.float64), count))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is {values!r}. Give {count} numbers.") from error
