"""One estimator step beside the `paper` network in eager PyTorch, and whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from reference_data import nad, sage

from neural_actuator_ros import Estimator, Frame
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator
from neural_actuator_ros.recordings.nad.file import write_nad
from neural_actuator_ros.simulation.environment import ReachEnv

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
    windows, rows = torch.randn(100, 1, 9, 42), [vars(f) for f in nad("so101")[4].frames()]
    estimator, rounds = Estimator("so101"), []
    for _ in range(ROUNDS):
        with torch.inference_mode():
            eager = milliseconds(network, windows)
        estimator.reset()
        rounds.append([eager, milliseconds(lambda row: estimator.step(Frame(**row)), rows)])
    eager, step = np.median(rounds, axis=0)
    print(f"`paper` network, eager PyTorch: {eager:.2f} ms")
    print(f"A step with a new Frame: {1e3 * step:.0f} µs, {eager / step:.0f} times faster")


def command(*arguments, **environment):
    """Return the CPU time of a whole command [s]."""
    before, line = os.times(), [sys.executable, "-m", "neural_actuator_ros", *arguments]
    subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)
    return sum(os.times()[2:4]) - sum(before[2:4])


def commands(folder):
    """Play one recording back and forth, for a second and for an hour."""
    take = nad("so101")[4]
    for frames in (60, 225_000):
        rows = np.abs((np.arange(frames) + len(take) - 1) % (2 * len(take) - 2) - len(take) + 1)
        file, out = folder / f"{frames}.csv", ["--out", folder / "out.csv", "--force"]
        write_nad(replace(take[rows], time=0.016 * np.arange(frames), columns={}), file)
        if frames == 60:
            first = command("estimate", file, *out, NUMBA_CACHE_DIR=str(folder))
            print(f"`estimate` for the first time on a computer: {first:.1f} s")
        for name, flags in (("estimate", out), ("health", []), ("simulate", out)):
            seconds = min(command(name, file, *flags) for _ in range(1 + (frames == 60)))
            print(f"`{name}` on {frames} frames: {seconds:.2f} s, {frames / seconds:,.0f} a second")


def environment():
    for arms in (1, 4096):
        env = ReachEnv(arms)
        env.reset(seed=0)
        actions = np.zeros((40, *env.action_space.shape))
        env.step(actions[0])
        rate = 1e3 * arms / milliseconds(env.step, actions)
        print(f"`ReachEnv({arms})`: {rate:,.0f} steps a second")


def identification():
    recordings = sage("identify")
    identify(recordings[:1])
    wall, cpu = time.perf_counter(), time.process_time()
    seconds = identify(recordings).seconds
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"`identify` on {seconds / 60:.1f} minutes: {wall:.1f} s ({cpu:.1f} s of CPU)")


if __name__ == "__main__":
    steps()
    identification()
    environment()
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
