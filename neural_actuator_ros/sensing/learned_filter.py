"""The `default` estimator: the force filter, told by a small network when to trust each joint.

Friction laws fail in ways that are hard to write down and easy to recognise: just after a
reversal, in stick-slip, while the links ring. The network sees only a joint's recent motion and
gives the size of its torque error, so it can weigh the evidence and cannot invent a force.
"""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.force_filter import FilterSettings
from neural_actuator_ros.sensing.mechanics import HISTORY_SIZE, Mechanics
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS, WEIGHTS, ModelFolder
from neural_actuator_ros.sensing.physics import ErrorSettings, PhysicsModel

KIND = "learned-filter"
LAYERS = ("first", "second", "last")
LOG_ERROR_RANGE = (-1.5, 3.0)


class LearnedFilter(PhysicsModel):
    """Runs its network in NumPy, which at this size is as quick as onnxruntime and far lighter."""

    def __init__(self, folder: ModelFolder, arm: ArmType) -> None:
        try:
            expectations = FilterSettings(**folder.settings["filter"])
            super().__init__(arm, expectations, ErrorSettings(**folder.settings["errors"]))
        except (KeyError, TypeError, ValueError) as error:
            raise folder.damaged(SETTINGS, error) from error
        weights = {name: array.astype(np.float64) for name, array in folder.weights().items()}
        try:
            self._scale = folder.normalization()["scale"].astype(np.float64)[:, None]
            self._layers = [(weights[f"{n}.weight"], weights[f"{n}.bias"][:, None]) for n in LAYERS]
            self.log_error(np.zeros((HISTORY_SIZE, 1)))
        except (KeyError, ValueError) as error:
            raise folder.damaged(WEIGHTS, error) from error

    def log_error(self, history: Array) -> Array:
        """Return the logarithm of the error relative to `torque_noise`, one for each column."""
        values = np.arcsinh(history * self._scale)
        for weight, bias in self._layers[:-1]:
            values = np.maximum(weight.dot(values) + bias, 0.0)
        weight, bias = self._layers[-1]
        lowest, highest = LOG_ERROR_RANGE
        return np.minimum(np.maximum(weight.dot(values) + bias, lowest), highest)[0]

    def _quick_error(self, mechanics: Mechanics) -> Array:
        log_error = self.log_error(mechanics.history().reshape(HISTORY_SIZE, -1))
        relative = np.exp(log_error).reshape(mechanics.position.shape)
        return self._errors.noise * mechanics.servos.torque_noise * relative
