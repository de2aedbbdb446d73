"""One step of the network on one thread: onnxruntime beside eager PyTorch.

The bar is 3.5 times eager PyTorch's speed, for the `paper` size.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.learning.neural_actuator.export import save_model
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import WINDOW, Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import (
    Normalization,
    TrainedNetwork,
)

ROUNDS, CALLS = 15, 30


def milliseconds(call: Callable[[], object]) -> float:
    """Return a call's median CPU time. On a busy machine, wall time favours the shorter call."""
    times = []
    for _ in range(CALLS):
        start = time.thread_time()
        call()
        times.append(time.thread_time() - start)
    return 1e3 * float(np.median(times))


def compare(size: str, layout: Layout) -> str:
    features = len(layout.names)
    network = NeuralActuator(features, len(layout.arm.joints), SIZES[size]).eval()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, size)
        save_model(path, network, layout, Normalization.identity(features), card="")
        exported = TrainedNetwork(read_model_folder(path), layout.arm)
    window = np.random.default_rng(0).normal(size=(WINDOW, features))
    tensor = torch.tensor(window[None], dtype=torch.float32)
    with torch.inference_mode():
        gap = np.abs(exported(window).force - network(tensor).force.numpy()).max()
        calls = (lambda: network(tensor), lambda: exported(window))
        rounds = np.array([[milliseconds(call) for call in calls] for _ in range(ROUNDS)])
    eager, onnx = np.median(rounds, axis=0)
    ratio = np.median(rounds[:, 0] / rounds[:, 1])
    return f"| {size} | {eager:.3f} | {onnx:.3f} | {ratio:.1f} | {gap:.0e} |"


def main() -> None:
    torch.set_num_threads(1)
    print("| Size | Eager PyTorch (ms) | onnxruntime (ms) | Times faster | Force differs by (N) |")
    print("|---|---|---|---|---|")
    for size in SIZES:
        print(compare(size, Layout(load_arm_type("so101"))))


if __name__ == "__main__":
    main()
