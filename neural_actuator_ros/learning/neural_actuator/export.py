"""A torch network to a model folder, and back."""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from neural_actuator_ros.learning.model_writer import export_onnx, write_model_folder
from neural_actuator_ros.learning.neural_actuator.network import Architecture, NeuralActuator
from neural_actuator_ros.sensing.networks.model_folder import WEIGHTS, ModelFolder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW, Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import (
    KIND,
    Normalization,
    Outputs,
)


class _WithProbabilities(nn.Module):
    def __init__(self, network: NeuralActuator) -> None:
        super().__init__()
        self.network = network

    def forward(self, window: Tensor) -> tuple[Tensor, ...]:
        torque, force, gate_logit, condition_logit = self.network(window)
        return torque, force, gate_logit.sigmoid(), condition_logit.sigmoid()


def save_model(
    path: Path,
    network: NeuralActuator,
    layout: Layout,
    normalization: Normalization,
    *,
    card: str,
    residual: bool = False,
    coupled: bool = False,
    condition_joints: Sequence[int] = (),
    senses_force: bool = True,
    trained_on: Sequence[str] | None = None,
    overwrite: bool = False,
) -> None:
    """Write a model folder. `NetworkSettings` describes the options.

    `trained_on` holds the fingerprints of the recordings that the network saw, if they are known.
    """
    network = copy.deepcopy(network).cpu().eval()
    example = {"window": torch.zeros(1, WINDOW, len(layout.names))}
    write_model_folder(
        path,
        kind=KIND,
        arm=layout.arm,
        settings={
            "architecture": asdict(network.size),
            "residual": residual,
            "coupled": coupled,
            "condition_joints": list(condition_joints),
            "senses_force": senses_force,
            "clip": float(normalization.clip),
            "trained_on": None if trained_on is None else list(trained_on),
            "layout": dict(layout.document),
        },
        normalization={"mean": normalization.mean, "std": normalization.std},
        weights=network.state_dict(),
        graph=export_onnx(_WithProbabilities(network), example, Outputs._fields),
        card=card,
        overwrite=overwrite,
    )


def load_network(folder: ModelFolder, layout: Layout) -> NeuralActuator:
    """Return a folder's network in evaluation mode."""
    weights = {name: torch.tensor(array) for name, array in folder.weights().items()}
    try:
        size = Architecture(**folder.settings["architecture"])
        network = NeuralActuator(len(layout.names), len(layout.arm.joints), size)
        network.load_state_dict(weights)
    except (KeyError, RuntimeError, TypeError) as error:
        raise folder.damaged(WEIGHTS, "it does not fit the architecture in the settings") from error
    return network.eval()
