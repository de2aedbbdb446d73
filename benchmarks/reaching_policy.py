"""Reaching policies trained on three actuator models, then run through the hardware node.

    python benchmarks/reaching_policy.py [--trials 100] [--seed 0] [--out FOLDER]

GeAN and the identified profile are those of `gean_sage.py`: they come from SAGE's real SO-101. The
node's simulated arm is none of the three. It is the shipped profile, which is another SO-101's,
with a weaker motor, stiffer gears and a camera on its hand. A trial lasts 2 s, and starts where the
one before it ended. Models and policies that are already in --out are used again.
"""

import logging
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import tyro
from sage_models import ARM, SAGE, Stock, gean_model, identified_profile
from scipy.stats import binomtest

from neural_actuator_ros.arm.profile import load_profile, save_profile
from neural_actuator_ros.simulation.environment import ReachEnv
from neural_actuator_ros.simulation.reaching import EPISODE_STEPS

TOLERANCE = 2.0  # °


def other_arm():
    profile = load_profile(ARM)
    servos = profile.servos
    changes = {"stall_torque": 0.9, "coulomb": 1.3, "viscous": 1.2}
    servos = replace(servos, **{name: getattr(servos, name) * by for name, by in changes.items()})
    return replace(profile, servos=servos, tool_mass=profile.tool_mass + 0.05)


def environment(name, sage, folder):
    if name == "gean":
        return ReachEnv(128, ARM, model=gean_model(sage, folder))
    profile = Stock().profile() if name == "stock" else identified_profile(sage, folder)
    return ReachEnv(128, ARM, profile=profile)


def train_policy(env, steps, seed):
    """Return the actor's layers, so that the trials need no torch."""
    import torch
    from stable_baselines3 import PPO

    from neural_actuator_ros.learning.stable_baselines import StableBaselinesEnv

    torch.set_num_threads(1)
    ppo = PPO(
        "MlpPolicy",
        StableBaselinesEnv(env),
        learning_rate=lambda left: 3e-3 * left,
        n_steps=EPISODE_STEPS,
        batch_size=800,
        n_epochs=4,
        gamma=0.85,
        gae_lambda=0.8,
        policy_kwargs={"log_std_init": -1.0},
        seed=seed,
    )
    policy = ppo.learn(steps).policy
    layers = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    return [part.detach().numpy() for layer in layers for part in (layer.weight.T, layer.bias)]


def act(layers, observation):
    for index, (weight, bias) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
        observation = (np.tanh(observation) if index else observation) @ weight + bias
    return observation


def load_policy(path):
    with np.load(path) as arrays:
        return list(arrays.values())


def final_errors(env, layers):
    observation, info = env.reset(seed=1000)
    for _ in range(EPISODE_STEPS):
        observation, *_, info = env.step(act(layers, observation))
    return info["error"]


def describe(errors):
    """A success has every arm joint within the tolerance; the published test takes their mean."""
    errors, count = np.degrees(errors), len(errors)
    successes = int((errors.max(axis=1) < TOLERANCE).sum())
    low, high = binomtest(successes, count).proportion_ci(method="wilson")
    return (
        f"{successes}/{count} (95%: {100 * low:.0f} to {100 * high:.0f}%), by the mean "
        f"{(errors.mean(axis=1) < TOLERANCE).sum()}/{count}; mean error {errors.mean():.2f}°, "
        f"worst joint {errors.max(axis=1).mean():.2f}°"
    )


def main(
    sage: Path = SAGE,
    models: tuple[Literal["gean", "identified", "stock"], ...] = ("gean", "identified", "stock"),
    trials: int = 100,
    steps: int = 400_000,
    seed: int = 0,
    out: Path | None = None,
):
    with tempfile.TemporaryDirectory() as scratch:
        folder, policies = out or Path(scratch), {}
        for name in models:
            env, policies[name] = environment(name, sage, folder), folder / f"{name}-{seed}.npz"
            if not policies[name].exists():
                started = time.process_time()
                np.savez(policies[name], *train_policy(env, steps, seed))
                print(f"{name}: trained in {time.process_time() - started:.0f} s of CPU time")
            errors = final_errors(env, load_policy(policies[name]))
            print(f"{name}, in its own environment: {describe(errors)}")
            errors = final_errors(ReachEnv(128, profile=other_arm()), load_policy(policies[name]))
            print(f"{name}, in the other arm's environment: {describe(errors)}", flush=True)
        if not trials:
            return

        save_profile(other_arm(), profile := folder / "other.yaml", overwrite=True)
        command = [sys.executable, Path(__file__).with_name("reaching_trials.py")]
        runs = [subprocess.Popen([*command, p, profile, str(trials)]) for p in policies.values()]
        if any([run.wait() for run in runs]):  # noqa: C419 (wait for all)
            raise SystemExit("A run through the node failed.")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    tyro.cli(main)
