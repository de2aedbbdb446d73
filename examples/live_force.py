"""Runs a policy from `train_with_first.py` on an SO-101, feeding it force. No ROS is involved.

    python examples/live_force.py LABELLED POLICY --robot.type so101_follower --robot.port PORT \
        --robot.id ID

The `--robot` options are those of `lerobot-record`; give the ones that the dataset was made with.
"""

import time
from dataclasses import dataclass

import numpy as np

from neural_actuator_ros import LeRobotEstimator


def control_loop(robot, policy, sensor: LeRobotEstimator, frames: int, fps: float, clock=time):
    """Call `policy(observation, force)` for each frame, and send the action that it returns."""
    # Force comes from how far the joints are off their goals, so the goals must be known.
    here = robot.get_observation()
    sensor.set_action(robot.send_action({name: here[name] for name in robot.action_features}))
    for _ in range(frames):
        started = clock.perf_counter()
        observation = robot.get_observation()
        force = sensor.step(observation, started)
        if np.isfinite(force).all():
            sensor.set_action(robot.send_action(policy(observation, force)))
        else:  # The arm keeps its last goal.
            print(sensor.problem)
        clock.sleep(max(started + 1 / fps - clock.perf_counter(), 0.0))


def load_policy(folder, features):
    """Return the trained ACT as a function from an observation and the force to an action."""
    import torch
    from lerobot.policies.act.modeling_act import ACTPolicy
    from lerobot.policies.factory import make_pre_post_processors
    from lerobot.policies.utils import make_robot_action, prepare_observation_for_inference
    from lerobot.utils.feature_utils import build_dataset_frame

    network = ACTPolicy.from_pretrained(folder)
    before, after = make_pre_post_processors(network.config, pretrained_path=folder)
    measured = {key: feature for key, feature in features.items() if key != "observation.force"}

    def policy(observation, force):
        frame = build_dataset_frame(measured, observation, prefix="observation")
        frame["observation.environment_state"] = force
        frame = prepare_observation_for_inference(frame, torch.device(network.config.device))
        return make_robot_action(after(network.select_action(before(frame))), features)

    return policy


def main(labelled: str, policy_folder: str, options: list[str]) -> None:
    import draccus
    from lerobot.cameras.opencv import OpenCVCameraConfig  # noqa: F401  (registers its options)
    from lerobot.datasets.lerobot_dataset import LeRobotDatasetMetadata
    from lerobot.robots import RobotConfig, make_robot_from_config, so_follower  # noqa: F401

    @dataclass
    class Settings:
        robot: RobotConfig
        seconds: float = 30.0

    settings = draccus.parse(Settings, args=options)
    meta = LeRobotDatasetMetadata("local/labelled", root=labelled)
    policy, sensor = load_policy(policy_folder, meta.features), LeRobotEstimator(labelled)
    with make_robot_from_config(settings.robot) as robot:
        control_loop(robot, policy, sensor, round(settings.seconds * meta.fps), meta.fps)


if __name__ == "__main__":
    import sys

    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
