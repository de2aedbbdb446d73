"""A trained GeAN ensemble, run by NumPy: from recent goals and positions to joint torques."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS, ModelFolder

KIND = "gean"
HISTORY = 3
"""The frames before the present one that the network reads."""


def features(positions: Array, goals: Array) -> Array:
    """Turn histories of shape (HISTORY + 1, rows, joints), oldest first, into rows of inputs.

    The published inputs hold the present goal. Here its difference from the position stands in
    its place: the same information, without the cancelling of two large numbers.
    """
    position, goal = positions[-1], goals[-1]
    return np.hstack(
        [*(goals[:-1] - goal), goal - position, *(positions[:-1] - position), position]
    )


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks of one shape.

    Attributes:
        period: The time between the frames that they read [s].
        armature: The rotor inertias that their torques were learned with [kg·m²].
        statistics: `input_mean`, `input_std`, `torque_mean` and `torque_std`.
        weights: `N.weight` (members, inputs, outputs) and `N.bias` (members, 1, outputs) for each
            layer N.
    """

    period: float
    armature: Array
    statistics: Mapping[str, Array]
    weights: Mapping[str, NDArray[np.float32]]

    def standard_torques(self, inputs: Array) -> NDArray[np.floating]:
        """Return every member's standardised torque, of shape (members, rows, joints)."""
        mean, std = self.statistics["input_mean"], self.statistics["input_std"]
        values = ((inputs - mean) / std).astype(np.float32)
        for layer in takewhile(lambda n: f"{n}.weight" in self.weights, count()):
            values = np.tanh(values) if layer else values
            values = values @ self.weights[f"{layer}.weight"] + self.weights[f"{layer}.bias"]
        return values

    def torque(self, standard: NDArray[np.floating]) -> Array:
        """Return a standardised torque in N·m."""
        return standard * self.statistics["torque_std"] + self.statistics["torque_mean"]


def load_ensemble(folder: ModelFolder, arm: ArmType) -> Ensemble:
    statistics, weights, joints = folder.normalization(), folder.weights(), len(arm.joints)
    try:
        period = float(folder.settings["period"])
        armature = np.array(folder.settings["armature"], dtype=np.float64)
        if not (1e-4 <= period <= 1 and armature.shape == (joints,) and (armature > 0).all()):
            raise ValueError("`period` or `armature` is out of range")
        ensemble = Ensemble(period, armature, statistics, weights)
        still = np.tile(arm.home, (HISTORY + 1, 1, 1))
        torque = ensemble.torque(ensemble.standard_torques(features(still, still)))
        if torque.shape[1:] != (1, joints) or not np.isfinite(torque).all():
            raise ValueError("its weights give no torque for each joint")
    except (KeyError, TypeError, ValueError) as error:
        raise folder.damaged(SETTINGS, f"{type(error).__name__}: {error}") from error
    return ensemble
