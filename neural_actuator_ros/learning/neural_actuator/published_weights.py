"""The authors' Flax parameter tree, translated to this package's network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator

_DENSE = (
    "embed",
    "torque_input",
    "torque_hidden",
    "torque_output",
    "force_hidden",
    "force_output",
    "gate_output",
    "condition_hidden",
    "condition_output",
)
"""The top-level layers, in the order of Flax's `Dense_0` to `Dense_8`."""


def network_from_flax(params: Mapping[str, Any], features: int, joints: int) -> NeuralActuator:
    """Return the `paper` network with the weights of the tree that holds `Dense_0` and the rest."""
    network = NeuralActuator(features, joints, SIZES["paper"])
    try:
        state = _translate(params, len(network.blocks))
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"The checkpoint is not laid out as the published transformer ({error!r}). "
            "Only that architecture can be imported."
        ) from error
    for name, expected in network.state_dict().items():
        if state[name].shape != expected.shape:
            raise InputError(
                f"The checkpoint's {name} has shape {state[name].shape}, and this arm needs "
                f"{tuple(expected.shape)}. Check which robot it was trained for."
            )
    network.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    return network.eval()


def _translate(params: Mapping[str, Any], layers: int) -> dict[str, NDArray[np.float32]]:
    state = {"positions": params["LearnablePositionalEncoding_0"]["pos_embedding"]}

    def dense(name: str, *nodes: Mapping[str, Any]) -> None:
        state[f"{name}.weight"] = np.concatenate([np.transpose(node["kernel"]) for node in nodes])
        state[f"{name}.bias"] = np.concatenate([node["bias"] for node in nodes])

    def norm(name: str, node: Mapping[str, Any]) -> None:
        state[f"{name}.weight"], state[f"{name}.bias"] = node["scale"], node["bias"]

    norm("norm", params["LayerNorm_0"])
    for index, name in enumerate(_DENSE):
        dense(name, params[f"Dense_{index}"])
    for index in range(layers):
        block, layer = f"blocks.{index}", params[f"TransformerEncoderLayer_{index}"]
        attention = layer["GatedMultiHeadAttention_0"]
        norm(f"{block}.attention_norm", layer["LayerNorm_0"])
        dense(f"{block}.projections", *(attention[f"Dense_{part}"] for part in range(3)))
        dense(f"{block}.attention_output", attention["Dense_3"])
        norm(f"{block}.feed_forward_norm", layer["LayerNorm_1"])
        dense(f"{block}.expand", layer["Dense_0"])
        dense(f"{block}.contract", layer["Dense_1"])
    return {name: np.asarray(array, dtype=np.float32) for name, array in state.items()}
