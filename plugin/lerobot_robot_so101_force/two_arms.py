"""Two arms that feel force, with the names and cameras of LeRobot's `bi_so_follower`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lerobot.robots import RobotConfig
from lerobot.robots.bi_so_follower import BiSOFollower, BiSOFollowerConfig
from lerobot.robots.so_follower import SOFollower

from lerobot_robot_so101_force.one_arm import ForceArmConfig, SO101Force, SO101ForceConfig
from neural_actuator_ros.lerobot.state import state_names


@RobotConfig.register_subclass("bi_so101_force")
@dataclass
class BiSO101ForceConfig(BiSOFollowerConfig):
    left_arm_config: ForceArmConfig
    right_arm_config: ForceArmConfig


class BiSO101Force(BiSOFollower):
    config_class = BiSO101ForceConfig
    record_sent_action = True
    left_arm: SOFollower
    right_arm: SOFollower

    def __init__(self, config: BiSO101ForceConfig) -> None:
        super().__init__(config)
        self.left_arm = _with_force(self.left_arm, config.left_arm_config, 0)
        self.right_arm = _with_force(self.right_arm, config.right_arm_config, 1)
        self.cameras = {**self.left_arm.cameras, **self.right_arm.cameras}

    @cached_property
    def observation_features(self) -> dict[str, Any]:
        forces = dict.fromkeys(state_names(["left_", "right_"]), float)
        return {**self._motors_ft, **forces, **self._cameras_ft}


def _with_force(arm: SOFollower, options: ForceArmConfig, side: int) -> SO101Force:
    """LeRobot has given the arm its ID and its share of the cameras."""
    return SO101Force(SO101ForceConfig(**(vars(options) | vars(arm.config))), side, sides=2)
