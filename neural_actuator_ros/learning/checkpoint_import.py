"""The NeuralActuator authors' released `.pkl` weights, as a model folder."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type, shipped_arm_names
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.array_pickle import load_arrays
from neural_actuator_ros.learning.neural_actuator.export import save_model
from neural_actuator_ros.learning.neural_actuator.objective import CONDITION_JOINT
from neural_actuator_ros.learning.neural_actuator.published_weights import network_from_flax
from neural_actuator_ros.markdown import code, plain
from neural_actuator_ros.outputs import check_folder_output
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Normalization

logger = logging.getLogger(__name__)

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
