"""Writing a model folder, and the ONNX graph in it."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from numpy.typing import ArrayLike
from safetensors.numpy import save
from torch import Tensor, nn

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.outputs import atomic_output
from neural_actuator_ros.sensing.networks import model_folder

OPSET = 20
"""The first with a GELU operator; onnxruntime reads it from 1.17 on."""


def export_onnx(module: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str]) -> bytes:
    """Trace a CPU module in evaluation mode. Every input's and output's first axis is the batch.

    Args:
        inputs: An example of each argument of `forward`, in order, under its name in the graph.
        outputs: A name for each tensor that `forward` returns.
    """
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor takes ten times as long and
        # writes the source files' paths into the graph.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            opset_version=OPSET,
            dynamo=False,
        )
    return graph.getvalue()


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
