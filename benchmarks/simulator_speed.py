"""Forward plus backward simulation of the SO-101, beside MJX on the same core.

The bar is 100 times MJX's speed, for 16 rollouts of 128 frames.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
import torch
import tyro

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.learning.simulator.differentiable import DifferentiableSimulator
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.simulation.torque_driven_arm import TorqueDrivenArm

ROLLOUTS, FRAMES = 16, 128


def timed(simulator: DifferentiableSimulator, inputs: dict, repeats: int) -> np.ndarray:
    """Return wall and CPU seconds of one rollout with gradients, called frame by frame."""
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(repeats):
        torques = torch.tensor(inputs["torques"], requires_grad=True)
        position = torch.tensor(inputs["positions"])
        states = [torch.stack([position, 0 * position], 1)]
        for torque in torques.unbind():
            states.append(simulator.advance(states[-1], torque))
        torch.stack(states[1:])[:, :, 0].square().mean().backward()
    return np.array([time.perf_counter() - wall, time.process_time() - cpu]) / repeats


def main(mjx_python: Path, rounds: int = 3) -> None:
    """Time each simulator in turn, and print the medians.

    Args:
        mjx_python: A Python with `jax` and the `mujoco-mjx` of this MuJoCo's version.
        rounds: How often to time each.
    """
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    layout, random = Layout(load_arm_type("so101")), np.random.default_rng(0)
    inputs = {
        "positions": (layout.arm.home + random.uniform(-0.3, 0.3, (ROLLOUTS, 6))).astype("f4"),
        "torques": random.normal(0.0, 0.3, (FRAMES, ROLLOUTS, 6)).astype("f4"),
        "substeps": layout.substeps,
    }
    fast = DifferentiableSimulator(layout)
    timed(fast, inputs, 1)
    times: dict[str, list] = {"MJX": [], "compiled": []}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs.npz"), **inputs)
        mujoco.mj_saveModel(TorqueDrivenArm(layout).model, str(Path(folder, "arm.mjb")))
        command = [mjx_python, Path(__file__).with_name("mjx_rollout.py"), folder]
        # Nothing of this environment may leak into the other.
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "env": {"JAX_PLATFORMS": "cpu"},
        }
        with subprocess.Popen(command, text=True, bufsize=1, **pipes) as mjx:
            for _ in range(rounds):
                mjx.stdin.write("\n")
                while not (line := mjx.stdout.readline())[:1].isdigit():
                    if not line:
                        raise SystemExit(f"MJX did not run under {mjx_python}.")
                times["MJX"].append([float(word) for word in line.split()])
                times["compiled"].append(timed(fast, inputs, 20))
    rates = {name: ROLLOUTS * FRAMES / np.median(rows, axis=0) for name, rows in times.items()}
    print("| Simulator | Frames/s, wall | Frames/s, CPU time | Times MJX, by CPU time |")
    print("|---|---|---|---|")
    for name, (wall, cpu) in rates.items():
        print(f"| {name} | {wall:,.0f} | {cpu:,.0f} | {cpu / rates['MJX'][1]:.1f} |")


if __name__ == "__main__":
    tyro.cli(main)
