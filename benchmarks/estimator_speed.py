"""One estimator step beside the `paper` network in eager PyTorch, and the time of `identify`."""

import time

import numpy as np
import torch
from reference_data import nad, sage

from neural_actuator_ros import Estimator
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator

ROUNDS = 7


def milliseconds(call, inputs):
    """Return the mean CPU time of a call, so that work done once in many frames counts too."""
    start = time.thread_time()
    for value in inputs:
        call(value)
    return 1e3 * (time.thread_time() - start) / len(inputs)


def steps():
    torch.set_num_threads(1)
    network = NeuralActuator(42, 6, SIZES["paper"]).eval()
    windows, frames = torch.randn(100, 1, 9, 42), list(nad("so101")[4].frames())
    estimators = {model: Estimator("so101", model=model) for model in ("default", "physics")}
    rounds = []
    for _ in range(ROUNDS):
        with torch.inference_mode():
            rounds.append([milliseconds(network, windows)])
        for estimator in estimators.values():
            estimator.reset()
            rounds[-1].append(milliseconds(estimator.step, frames))
    eager, *ours = np.median(rounds, axis=0)
    print(f"`paper` network, eager PyTorch: {eager:.2f} ms")
    for model, step in zip(estimators, ours, strict=True):
        print(f"`{model}` step: {step:.3f} ms, {eager / step:.1f} times faster")


def identification():
    recordings = sage("identify")
    wall, cpu = time.perf_counter(), time.process_time()
    seconds = identify(recordings).seconds
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"`identify` on {seconds / 60:.1f} minutes: {wall:.1f} s ({cpu:.1f} s of CPU)")


if __name__ == "__main__":
    steps()
    identification()
