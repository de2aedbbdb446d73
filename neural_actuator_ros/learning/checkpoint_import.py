"""The NeuralActuator authors' released `.pkl` weights, as a model folder."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from neural_actuator_ros.arm.arm_type import load_arm_type, shipped_arm_names
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.array_pickle import load_arrays
from neural_actuator_ros.learning.neural_actuator.export import save_model
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator
from neural_actuator_ros.learning.neural_actuator.objective import CONDITION_JOINT
from neural_actuator_ros.markdown import code, plain
from neural_actuator_ros.outputs import check_folder_output
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Normalization

logger = logging.getLogger(__name__)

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

_CARD = """\
# NeuralActuator network for the {robot}, imported

The weights are the entry `{entry}` of {name}, whose SHA-256 is
`{digest}`.
The method and the released weights are by Dou et al. (RSS 2026), under the MIT licence.

A checkpoint does not say what it was trained on. The released ones were selected on NAD's test
split, so that split is not held out of them. They know the authors' own arms and loads.
"""


def import_checkpoint(
    path: Path,
    out: Path,
    *,
    robot: str | None = None,
    ema: bool = False,
    residual: bool = False,
    coupled: bool = False,
    condition: bool = False,
    overwrite: bool = False,
) -> str:
    """Write the model folder, and return the name of its arm type."""
    check_folder_output(out, SETTINGS, "model folder", overwrite=overwrite)
    checkpoint, entry = load_arrays(path), "ema_params" if ema else "params"
    if not isinstance(checkpoint, dict) or not isinstance(tree := checkpoint.get(entry), dict):
        remedy = "Leave out --ema." if ema else "Give a NeuralActuator checkpoint."
        raise InputError(f"{path} has no weights under `{entry}`. {remedy}")
    tree = tree.get("params", tree)
    layout = Layout(load_arm_type(robot)) if robot else _recognise(tree, path)
    network = network_from_flax(tree, len(layout.names), len(layout.arm.joints))
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise InputError(
            f"{path} holds NaN weights: its training diverged. Use another checkpoint."
        )
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    save_model(
        out,
        network,
        layout,
        _normalization(checkpoint, layout, path),
        card=_CARD.format(
            robot=plain(layout.arm.name), entry=entry, name=code(path.name), digest=digest
        ),
        residual=residual,
        coupled=coupled,
        condition_joints=[CONDITION_JOINT] * condition,
        senses_force=not condition,
        overwrite=overwrite,
    )
    if residual and layout.arm.name != "omx":
        logger.warning("The residual's gain is published only for the omx: poses may be off.")
    return layout.arm.name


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


def _recognise(tree: Any, path: Path) -> Layout:
    """Each arm type has its own number of features."""
    try:
        features = len(tree["Dense_0"]["kernel"])
    except (IndexError, KeyError, TypeError):
        features = 0
    layouts = [Layout(load_arm_type(name)) for name in shipped_arm_names()]
    for layout in layouts:
        if len(layout.names) == features:
            return layout
    known = ", ".join(f"{len(layout.names)} for the {layout.arm.name}" for layout in layouts)
    raise InputError(
        f"{path} has a first layer of {features} features, and the published networks have "
        f"{known}. Only those can be imported."
    )


def _normalization(checkpoint: dict[str, Any], layout: Layout, path: Path) -> Normalization:
    mean, std, count = (
        checkpoint.get("feature_mean"),
        checkpoint.get("feature_std"),
        len(layout.names),
    )
    if mean is None and std is None:
        if not layout.arm.servo.senses_torque:
            logger.warning("%s has no feature statistics: its inputs go in unscaled.", path)
        return Normalization.identity(count)
    if (
        isinstance(mean, np.ndarray)
        and isinstance(std, np.ndarray)
        and mean.size == std.size == count
    ):
        mean, std = (array.astype(np.float64).ravel() for array in (mean, std))
        if np.isfinite(mean + std).all() and (std > 0).all():
            return Normalization(mean, std)
    raise InputError(
        f"{path} needs {count} numbers in `feature_mean` and {count} positive ones in "
        "`feature_std`. Download it again."
    )
