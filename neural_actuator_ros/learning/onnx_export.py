"""Turning a torch module into the ONNX graph of a model folder."""

import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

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
