"""Frames in, estimates out: the same causal code live and offline."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.rigid_body import GRAVITY
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.contact import contact_probability, contact_state
from neural_actuator_ros.sensing.estimate import Estimate, no_estimate
from neural_actuator_ros.sensing.force_model import ForceReading
from neural_actuator_ros.sensing.frame_check import FrameCheck, UnusableFrame
from neural_actuator_ros.sensing.health.monitor import HealthMonitor
from neural_actuator_ros.sensing.jaw import grip_effort
from neural_actuator_ros.sensing.mechanics import Mechanics
from neural_actuator_ros.sensing.models import load_force_model

_MAX_PAYLOAD = 20.0  # kg


class Estimator:
    """Estimates the force on one arm and the condition of its motors. Use it from one thread.

    Args:
        robot: `so101`, `omx`, `franka`, or the path of an arm type's YAML file.
        profile: A file from `neural-actuator identify`; otherwise the arm type's default.
        model: A shipped name such as `physics`, or a model folder.
        p_gain: The servos' P gain registers, one for all or one a joint, if they differ from the
            profile's. They matter only for frames without duty.

    Attributes:
        joint_names: The order of the joints in frames and estimates.
    """

    def __init__(
        self,
        robot: str | Path | ArmType,
        profile: str | Path | Profile | None = None,
        model: str | Path = "default",
        *,
        p_gain: ArrayLike | None = None,
    ) -> None:
        self.arm = arm = load_arm_type(robot)
        self.joint_names = arm.joint_names
        self.profile = load_profile(arm, profile)
        self._check = FrameCheck(arm)
        self._mechanics = Mechanics(arm, self.profile)
        if p_gain is not None:
            registers = _numbers("p_gain", p_gain, len(arm.joints))
            self._mechanics.servos = self.profile.servos.at_p_gain(registers)
        self._model = load_force_model(model, arm)
        self._health = HealthMonitor(arm, self.profile)
        self._tare, self._weight = np.zeros(3), np.zeros(3)
        self._force: Array | None = None
        self._in_contact = False

    def step(self, frame: Frame) -> Estimate:
        """Take the next frame. One that cannot be used gives NaN, with the reason in `problem`."""
        self._force = None
        self._health.watch(frame)
        try:
            channels = self._check.channels(frame)
        except UnusableFrame as unusable:
            if unusable.forget:
                self.reset()
            return no_estimate(frame.time, len(self.joint_names), str(unusable))
        self._mechanics.update(frame.time, frame.position, *channels)
        self._health.update(frame, self._mechanics)
        reading = self._model.step(frame, self._mechanics)
        if reading is None:
            problem = "The model is filling its history. Wait a moment."
            return no_estimate(frame.time, len(self.joint_names), problem)
        if not math.isfinite(reading.force @ reading.force):
            self.reset()
            problem = "The model gives no force for this telemetry. Check its units."
            return no_estimate(frame.time, len(self.joint_names), problem)
        return self._complete(frame.time, reading)

    def prepare(self) -> None:
        """Do now the work with which the next `step` would begin. No estimate changes."""
        self._health.catch_up()

    def set_goal(self, goal: ArrayLike) -> None:
        """Report the goals [rad] sent since the last frame, which replace that frame's.

        For loops that need the estimate before they choose the goal.
        """
        self._mechanics.set_goal(self._check.goal(goal))

    def zero(self) -> None:
        """Leave the present force out of later estimates, as a force sensor's tare does."""
        if self._force is None:
            raise InputError("There is no valid estimate to zero. Try again once there is one.")
        self._tare = self._tare + self._force
        self._force = np.zeros(3)
        self._mechanics.tare = self._tare
        self._forget_force()

    def set_payload(self, mass: float, center_of_mass: ArrayLike = (0.0, 0.0, 0.0)) -> None:
        """Leave out a known tool or load [kg], centred at a place in the tool frame [m].

        It replaces the last payload and any tare; 0 kg clears both.
        """
        center = _numbers("center_of_mass", center_of_mass, 3)
        if not 0 <= mass <= _MAX_PAYLOAD:
            raise InputError(f"A payload of {mass} is not 0 to {_MAX_PAYLOAD:g}. Give it in kg.")
        if not np.linalg.norm(center) <= 1:
            raise InputError(f"The centre of mass {center} is not within 1 m. Give it in metres.")
        self._mechanics.body.set_payload(mass, center)
        self._weight = np.array([0.0, 0.0, -GRAVITY * mass])
        self._tare, self._mechanics.tare, self._force = np.zeros(3), None, None
        self._forget_force()

    def reset(self) -> None:
        """Start a new episode. The tare, the payload and the motors' condition stay."""
        self._check.reset()
        self._mechanics.reset()
        self._health.interrupt()
        self._force = None
        self._forget_force()

    def motor_statuses(self) -> list[Status]:
        """Return one diagnostic for each motor: a level, a message and its readings."""
        return self._health.statuses()

    def profile_status(self) -> Status:
        """Return whether the profile was identified on this arm, and whether it still fits."""
        return self._health.profile_status()

    def _forget_force(self) -> None:
        self._model.reset()
        self._in_contact = False

    def _complete(self, time: float, reading: ForceReading) -> Estimate:
        mechanics = self._mechanics
        force, probability = reading.force, reading.contact_probability
        if self._model.sees_payload and (left_out := self._tare + self._weight).any():
            force, probability = force - left_out, None
        if probability is None:
            probability = float(contact_probability(force))
        in_contact = reading.in_contact
        if in_contact is None:
            in_contact = bool(contact_state(probability, self._in_contact))
        self._force, self._in_contact = force, in_contact
        external = reading.external_torque
        if external is None:
            external = force @ mechanics.jacobian
        grip = math.nan
        if self.arm.gripper is not None:
            external[-1] = grip = float(grip_effort(mechanics))
        condition = self._health.condition if reading.condition is None else reading.condition
        return Estimate(
            time=time,
            force=force.copy(),
            force_in_tool=force @ mechanics.body.rotation_tool_to_base,
            sigma=np.full(3, np.nan) if reading.sigma is None else reading.sigma,
            contact_probability=probability,
            in_contact=in_contact,
            grip_effort=grip,
            actuator_torque=mechanics.links - external,
            external_torque=external,
            condition=condition.copy(),
        )


def _numbers(name: str, values: ArrayLike, count: int) -> Array:
    try:
        return np.array(np.broadcast_to(np.asarray(values, dtype=np.float64), count))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is {values!r}. Give {count} numbers.") from error
