"""A model folder of the kind `neural-actuator`, loaded on onnxruntime."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.sensing.networks.model_folder import GRAPH, SETTINGS, ModelFolder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW, Layout

KIND = "neural-actuator"


@dataclass(frozen=True, eq=False)
class Normalization:
    """The network sees clip((feature − mean) / std, ±clip)."""

    mean: Array
    std: Array
    clip: float = 10.0

    @classmethod
    def identity(cls, features: int) -> "Normalization":
        return cls(np.zeros(features), np.ones(features), np.inf)


class Encoder:
    """Normalises a table in two parts, so that a rollout can put simulated state in one's place.

    Attributes:
        from_state: Maps positions and velocities, side by side, to their part of the features.
    """

    def __init__(self, layout: Layout, normalization: Normalization) -> None:
        self._layout, self.normalization = layout, normalization
        self._from_table, from_state = layout.split_features()
        self._reads = self._from_table != 0
        self.from_state = from_state / normalization.std

    def split(self, table: Array) -> tuple[Array, Array]:
        """Return the features less the state's part, and the recorded state."""
        missing, statistics = np.isnan(table), self.normalization
        rest = (np.where(missing, 0.0, table) @ self._from_table - statistics.mean) / statistics.std
        if missing.any():
            rest[missing @ self._reads] = 0.0
        return rest, self._layout.state(table)

    def join(self, rest: Array, state: Array) -> Array:
        clip = self.normalization.clip
        return np.minimum(np.maximum(rest + state @ self.from_state, -clip), clip)


class Outputs(NamedTuple):
    """The heads' answers, in the order of the ONNX graph's outputs.

    Attributes:
        torque: What makes the simulator follow the arm, less any residual term. It is a surrogate:
            it also absorbs the load and all that the simulator gets wrong.
        force: On the arm at the tool in base axes [N], already multiplied by the gate.
        gate: Probability of contact.
        condition: Of each motor, 1 when healthy; NaN where the head was not trained.
    """

    torque: Array
    force: Array
    gate: Array
    condition: Array


class _Settings(Struct):
    layout: dict[str, Any]
    clip: float
    residual: bool
    coupled: bool
    condition_joints: tuple[int, ...]
    senses_force: bool = True


class NetworkSettings:
    """All that a model folder says besides the weights.

    Attributes:
        residual: Whether the torque head adds to a multiple of the measured effort.
        coupled: Whether the predicted force acts on the simulator.
        condition_joints: Indices of the joints whose condition the network learned.
        senses_force: False if the force and the gate were left untrained. They are then NaN.
    """

    def __init__(self, folder: ModelFolder, arm: ArmType) -> None:
        if (folder.kind, folder.robot) != (KIND, arm.name):
            raise InputError(
                f"{folder.path} is a `{folder.kind}` model of the {folder.robot}. "
                f"Give a `{KIND}` model of the {arm.name}."
            )
        settings, arrays = folder.checked_settings(_Settings), folder.normalization()
        self.residual, self.coupled = settings.residual, settings.coupled
        self.condition_joints, self.senses_force = settings.condition_joints, settings.senses_force
        try:
            self.layout = Layout(arm, settings.layout)
            mean, std = (arrays[name].astype(np.float64) for name in ("mean", "std"))
            self.encoder = Encoder(self.layout, Normalization(mean, std, settings.clip))
        except (IndexError, KeyError, ValueError) as error:
            raise folder.damaged(SETTINGS, repr(error)) from error


class TrainedNetwork(NetworkSettings):
    """Maps one window of normalised features, of shape (9, features), to `Outputs`."""

    def __init__(self, folder: ModelFolder, arm: ArmType) -> None:
        super().__init__(folder, arm)
        self._session = folder.session()
        inputs = [(node.name, node.shape[1:]) for node in self._session.get_inputs()]
        if inputs != [("window", [WINDOW, len(self.layout.names)])]:
            raise folder.damaged(GRAPH, f"its inputs are {inputs}")
        assessed = np.isin(range(len(arm.joints)), self.condition_joints)
        self._blank = np.where(assessed, 0.0, np.nan)

    def __call__(self, window: Array) -> Outputs:
        answers = self._session.run(Outputs._fields, {"window": window[None].astype(np.float32)})
        torque, force, gate, condition = (answer[0].astype(np.float64) for answer in answers)
        if not self.senses_force:
            force, gate = force * np.nan, gate * np.nan
        return Outputs(torque, force, gate, condition + self._blank)
