"""LeRobot's robot types `so101_force` and `bi_so101_force`."""

from lerobot_robot_so101_force.one_arm import SO101Force, SO101ForceConfig
from lerobot_robot_so101_force.two_arms import BiSO101Force, BiSO101ForceConfig

__all__ = ["BiSO101Force", "BiSO101ForceConfig", "SO101Force", "SO101ForceConfig"]
