"""Trains LeRobot's ACT with force as an input, drawing frames as FIRST does.

    neural-actuator label DATASET --out LABELLED
    python examples/train_with_first.py LABELLED POLICY

It needs LeRobot 0.6 and this package in one environment.
"""

import argparse
from pathlib import Path

import torch
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.act.modeling_act import ACTPolicy
from lerobot.policies.factory import make_pre_post_processors
from lerobot.utils.feature_utils import dataset_to_policy_features

from neural_actuator_ros import FirstSampler

# ACT has one input for numbers besides the joints, so the force goes there.
FORCE, POLICY_FORCE = "observation.force", "observation.environment_state"


def train(labelled: Path, out: Path, steps: int, batch_size: int = 8, **act: int) -> list[float]:
    """Return each step's loss. `act` holds settings of `ACTConfig`."""
    config = ACTConfig(**act)
    meta = LeRobotDataset("local/labelled", root=labelled).meta
    ahead = {"action": [frame / meta.fps for frame in config.action_delta_indices]}
    dataset = LeRobotDataset("local/labelled", root=labelled, delta_timestamps=ahead)

    features = dataset_to_policy_features(meta.features)
    features[POLICY_FORCE] = PolicyFeature(FeatureType.ENV, features.pop(FORCE).shape)
    config.output_features = {"action": features.pop("action")}
    config.input_features = features
    policy = ACTPolicy(config).to(config.device).train()
    stats = meta.stats | {POLICY_FORCE: meta.stats[FORCE]}
    before, after = make_pre_post_processors(config, dataset_stats=stats)
    optimizer = config.get_optimizer_preset().build(policy.parameters())

    sampler = FirstSampler(dataset, num_samples=steps * batch_size)  # 1:5:1
    losses = []
    for batch in torch.utils.data.DataLoader(dataset, batch_size, sampler=sampler):
        batch[POLICY_FORCE] = batch.pop(FORCE)
        loss, _ = policy(before(batch))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if len(losses) % 200 == 0:
            print(f"step {len(losses)}: loss {losses[-1]:.3f}")
    for part in (policy, before, after):
        part.save_pretrained(out)
    return losses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} already exists")
    train(arguments.labelled, arguments.out, arguments.steps)
