"""Clones a scripted expert with and without estimated force, and with FIRST. All is SIMULATED.

    python benchmarks/behaviour_cloning.py [--task sorting] [--trials 100] [--seeds 3]

The tasks are in `sorting_task.py` and `insertion_task.py`. The three policies are one network. Each
sees the time, the task's cue, its first pose and its recent joint positions, in which a load shows
as sag; two also see the force. A seed fixes the network's start, its batches and its trials, which
are the same for the three.
"""

import argparse
from collections import Counter
from functools import partial

import insertion_task
import numpy as np
import sorting_task
import torch
from scipy.stats import binomtest, ttest_rel
from tabletop import FPS, play

from neural_actuator_ros.lerobot.first import FirstSampler, contact_phases

TASKS = {"sorting": sorting_task, "insertion": insertion_task}
TAPS = np.array([0, 3, 6, 12])  # frames back
CHUNK = 4  # goals predicted, and sent, at a time
UPDATES, BATCH = 2000, 128
VARIANTS = {
    "positions": (False, (1, 1, 1)),
    "force": (True, (1, 1, 1)),
    "force + FIRST": (True, (1, 5, 1)),
}


def inputs(record, frame, frames, with_force):
    past, start = np.maximum(frame - TAPS, 0), record.position[0]
    clock = np.exp(-(((frame - np.arange(0, frames + 1, 7)) / 7) ** 2))
    seen = [*(record.position[past] - start), *(record.force[past] * with_force)]
    return np.hstack([np.tile(clock, (len(start), 1)), record.cue, start, *seen])


def targets(record, frame):
    ahead = np.minimum(frame + np.arange(CHUNK), len(record.goal) - 1)
    return np.hstack(record.goal[ahead] - record.position[0])


def demonstrate(task, count):
    """The expert's goals wander a little, as a hand on a leader arm does."""
    trials = [task.Trial((0, number)) for number in range(count)]
    phase, rate = np.random.default_rng(0).uniform([0, 2], [7, 6], (count, 6, 2)).T

    def expert(_, frame):
        wander = 0.008 * np.sin(phase.T + rate.T * frame / FPS)
        return np.array([trial.expert(frame) for trial in trials]) + wander

    record = play(trials, expert, task.FRAMES)
    return record, Counter(trial.outcome() for trial in trials)


def phases_of(record):
    time, known = np.arange(len(record.goal)) / FPS, np.ones(len(record.goal), bool)
    return np.array([contact_phases(time, c, known) for c in record.in_contact.T]).T.ravel()


def train(record, with_force, weights, seed):
    """Return a policy for `play`."""
    frames = len(record.goal)
    x = np.vstack([inputs(record, frame, frames, with_force) for frame in range(frames)])
    y = np.vstack([targets(record, frame) for frame in range(frames)])
    # The floors keep a joint or a force axis that hardly varies from being amplified.
    floor = np.r_[np.full(x.shape[1] - 3 * len(TAPS), 0.02), np.full(3 * len(TAPS), 0.5)]
    mean, scale = x.mean(axis=0), np.maximum(x.std(axis=0), floor)
    x, y = torch.tensor((x - mean) / scale).float(), torch.tensor(y).float()
    torch.manual_seed(seed)
    linear, active = torch.nn.Linear, torch.nn.SiLU()
    network = torch.nn.Sequential(
        linear(x.shape[1], 64), active, linear(64, 64), active, linear(64, y.shape[1])
    )
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=UPDATES)
    sampler = FirstSampler(phases_of(record), weights, num_samples=UPDATES * BATCH, seed=seed)
    for rows in torch.tensor(np.fromiter(sampler, int)).view(UPDATES, BATCH):
        optimizer.zero_grad()
        torch.nn.functional.l1_loss(network(x[rows]), y[rows]).backward()
        optimizer.step()
        schedule.step()

    @torch.no_grad()
    def policy(live, frame):
        seen = (inputs(live, frame - frame % CHUNK, frames, with_force) - mean) / scale
        chunk = network(torch.tensor(seen).float()).view(len(seen), CHUNK, -1)
        # A policy that has lost its way asks for any angle, and a servo has one turn.
        return np.clip(live.position[0] + chunk[:, frame % CHUNK].numpy(), -np.pi, np.pi)

    return policy


def rate(successes):
    test = binomtest(int(np.sum(successes)), np.size(successes))
    low, high = test.proportion_ci(method="wilson")
    return f"{test.statistic:.1%} ({low:.1%} to {high:.1%})"


def main(task, trials, seeds, demonstrations):
    task = TASKS[task]
    torch.set_num_threads(1)
    say = partial(print, flush=True)
    record, outcomes = demonstrate(task, demonstrations)
    shares = np.bincount(phases_of(record), minlength=3) / record.in_contact.size
    say(f"Expert: {dict(outcomes)}. Free, pre-contact and contact: {shares.round(2)}")
    results = {name: [] for name in VARIANTS}
    for seed in range(seeds):
        for name, (with_force, weights) in VARIANTS.items():
            tried = [task.Trial((1 + seed, number)) for number in range(trials)]
            policy = train(record, with_force, weights, seed)
            play(tried, policy, task.JUDGED_AT, estimate=with_force)
            outcomes = [trial.outcome() for trial in tried]
            results[name].append([outcome == task.SUCCESS for outcome in outcomes])
            say(f"seed {seed}, {name}: {rate(results[name][-1])} {dict(Counter(outcomes))}")
    say("\nSimulated success, with 95% Wilson intervals over the trials of all seeds:")
    for name, successes in results.items():
        say(f"{name:<15}{rate(successes)}, by seed {np.sum(successes, axis=1)} of {trials}")
    if seeds > 1:
        first, plain = (np.mean(results[name], axis=1) for name in ("force + FIRST", "force"))
        low, high = ttest_rel(first, plain).confidence_interval()
        say(f"FIRST adds {np.mean(first - plain):+.1%} ({low:+.1%} to {high:+.1%} over the seeds)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--task", choices=TASKS, default="sorting")
    for flag, default in (("--trials", 100), ("--seeds", 3), ("--demonstrations", 60)):
        parser.add_argument(flag, type=int, default=default)
    main(**vars(parser.parse_args()))
