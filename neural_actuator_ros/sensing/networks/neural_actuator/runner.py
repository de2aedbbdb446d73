"""The network as a live force sensor. Every input comes from telemetry; nothing is simulated."""

from collections import deque

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.sensing.force_model import ForceModel, ForceReading
from neural_actuator_ros.sensing.networks.model_folder import ModelFolder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW
from neural_actuator_ros.sensing.networks.neural_actuator.rate import is_at_period, resample
from neural_actuator_ros.sensing.networks.neural_actuator.table import TableReader
from neural_actuator_ros.sensing.networks.neural_actuator.trained import TrainedNetwork

_KEPT_FRAMES = 150  # a whole window at 1 kHz


class NeuralActuatorModel(ForceModel):
    """Gives force and contact from the first frame on, and no standard deviation."""

    def __init__(self, folder: ModelFolder, arm: ArmType) -> None:
        self._arm, self._network = arm, TrainedNetwork(folder, arm)
        if not self._network.senses_force:
            raise InputError(
                f"{folder.path} was trained for motor condition alone, so it gives no force. "
                "Train it with the default recipe, which learns both."
            )
        self._reader = TableReader(self._network.layout)
        self.reset()

    def reset(self) -> None:
        self._previous: Frame | None = None
        self._times: deque[float] = deque(maxlen=_KEPT_FRAMES)
        self._features: deque[Array] = deque(maxlen=_KEPT_FRAMES)

    def step(self, frame: Frame, joints: Record, servos: Record, dt: float) -> ForceReading:
        encoder = self._network.encoder
        table = self._reader.read(self._with_previous(frame), servos, causal=True)
        self._times.append(frame.time)
        self._features.append(encoder.join(*encoder.split(table[-1:]))[0])
        outputs = self._network(self._window())
        return ForceReading(
            outputs.force,
            contact_probability=float(outputs.gate),
            condition=outputs.condition if self._network.condition_joints else None,
        )

    def _with_previous(self, frame: Frame) -> Trajectory:
        """Rebuilding a missing channel takes the frame before."""
        previous, self._previous = self._previous or frame, frame
        channels = {
            name: np.array([now if (before := getattr(previous, name)) is None else before, now])
            for name, now in vars(frame).items()
            if now is not None
        }
        return Trajectory(self._arm, source="the telemetry", **channels)  # type: ignore[arg-type]

    def _window(self) -> Array:
        """Missing history is zero, as published."""
        layout, times, count = self._network.layout, self._times, min(len(self._times), WINDOW)
        if count == 1 or is_at_period((times[-1] - times[-count]) / (count - 1), layout):
            rows = np.array([self._features[row] for row in range(-count, 0)])
        else:
            at = times[-1] - layout.period * np.arange(WINDOW)[::-1]
            rows = resample(np.array(self._features), np.array(times), at[at >= times[0]])
        window = np.zeros((WINDOW, rows.shape[1]))
        window[-len(rows) :] = rows
        return window
