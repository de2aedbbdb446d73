"""NEXT as a live sensor of joint torques and contact."""

from collections import deque

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading
from neural_actuator_ros.sensing.momentum_observer import force_from_torque
from neural_actuator_ros.sensing.networks.model_folder import GRAPH, SETTINGS, ModelFolder
from neural_actuator_ros.sensing.networks.neural_actuator.rate import resample
from neural_actuator_ros.sensing.networks.next import signals
from neural_actuator_ros.sensing.networks.next.inputs import inputs_for

_DAMPING = 0.05  # m
_AGES = signals.PERIOD * np.arange(signals.WINDOW)[::-1]


class NextModel(ForceModel):
    """Gives nothing until it has seen a second of motion, and no standard deviation."""

    def __init__(self, folder: ModelFolder, arm: ArmType) -> None:
        self._arm, self._session = arm, folder.session()
        settings, arrays = folder.settings, folder.normalization()
        try:
            # It outlives `reset`, since a tare does not change how the joints came to rest.
            self._inputs = inputs_for(
                goals=bool(settings.get("goals")), tracking_error=bool(settings["tracking_error"])
            )
            self._on, self._off = float(settings["contact_on"]), float(settings["contact_off"])
            self._input_mean, self._input_std = arrays["input_mean"], arrays["input_std"]
            self._effort_mean, self._effort_std = arrays["effort_mean"], arrays["effort_std"]
        except (KeyError, TypeError, ValueError) as error:
            raise folder.damaged(SETTINGS, repr(error)) from error
        if not 0 < self._off <= self._on:
            raise InputError(
                f"{folder.path / SETTINGS} must have 0 < contact_off <= contact_on. Mend them."
            )
        width = arm.arm_joints.stop * self._inputs.per_joint
        inputs = [(node.name, node.shape[1:]) for node in self._session.get_inputs()]
        if inputs != [("window", [signals.WINDOW, width])]:
            raise folder.damaged(GRAPH, f"its inputs are {inputs}")
        self.reset()

    def reset(self) -> None:
        self._times: deque[float] = deque()
        self._features: deque[Array] = deque()
        self._torque: Array | None = None
        self._in_contact = False

    def step(self, frame: Frame, joints: Record, servos: Record, dt: float) -> ForceReading | None:
        arm = self._arm.arm_joints
        window = self._window(frame.time, self._inputs.read(frame.time, joints[arm], servos[arm]))
        if window is None:
            return None
        output = self._session.run(None, {"window": window[None].astype(np.float32)})[0][0]
        effort = self._effort_mean + self._effort_std * output
        # A motor works against a push, so the push is what the effort falls short by.
        torque = effort * signals.torque_per_effort(self._arm, servos) - joints["motor"][arm]
        if self._torque is not None:
            torque = signals.smoothed(self._torque, torque, dt)
        self._torque, external = torque, np.zeros(len(joints))
        external[arm] = torque
        return ForceReading(
            force_from_torque(joints["jacobian"][arm].T, torque, _DAMPING), external
        )

    def contact(self, force: Array, external_torque: Array) -> tuple[float, bool]:
        ratio = float(np.abs(external_torque).sum()) / (self._off if self._in_contact else self._on)
        self._in_contact = ratio > 1
        return ratio**4 / (1 + ratio**4), self._in_contact

    def _window(self, time: float, row: Array) -> Array | None:
        times = self._times
        if not np.isfinite(row).all():
            self.reset()
            return None
        times.append(time)
        self._features.append((row - self._input_mean) / self._input_std)
        at = time - _AGES
        while len(times) > 1 and times[1] <= at[0]:
            times.popleft()
            self._features.popleft()
        if times[0] > at[0] + 1e-6:
            return None
        return resample(np.array(self._features), np.array(times), at)
