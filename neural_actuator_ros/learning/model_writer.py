"""Writing a model folder. It needs no torch, so that a model of any kind can use it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import ArrayLike
from safetensors.numpy import save

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.sensing.networks import model_folder


def write_model_folder(
    path: Path,
    *,
    kind: str,
    arm: ArmType,
    settings: Mapping[str, Any],
    normalization: Mapping[str, ArrayLike],
    weights: Mapping[str, ArrayLike],
    graph: bytes | None,
    card: str,
    overwrite: bool = False,
) -> None:
    """Write the folder whole or not at all.

    Args:
        settings: Plain numbers, strings, lists and dictionaries.
        weights: Arrays by name; a CPU module's `state_dict()` will do.
        graph: The ONNX file's content, for kinds that run on onnxruntime.
        card: The model card, in Markdown.
    """
    document = {
        "format_version": model_folder.FORMAT_VERSION,
        "kind": kind,
        "robot": arm.name,
        "settings": dict(settings),
    }
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.mkdir()
        (draft / model_folder.SETTINGS).write_text(text, encoding="utf-8")
        (draft / model_folder.CARD).write_text(card, encoding="utf-8")
        (draft / model_folder.NORMALIZATION).write_bytes(_pack(normalization))
        (draft / model_folder.WEIGHTS).write_bytes(_pack(weights))
        if graph is not None:
            (draft / model_folder.GRAPH).write_bytes(graph)


def _pack(arrays: Mapping[str, ArrayLike]) -> bytes:
    return save({name: np.asarray(array).copy(order="C") for name, array in arrays.items()})
