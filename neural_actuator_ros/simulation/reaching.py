"""The reaching task as a policy meets it, the same in the environment and on an arm."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.behaviours.clearance import Clearance
from neural_actuator_ros.errors import InputError

PERIOD = 0.08
"""The time between a policy's actions [s]."""
EPISODE_STEPS = 25
GOAL_STEP = 0.1
"""What an action of 1 adds to a goal [rad]."""
SPREAD = 0.4
"""How far targets are from the home pose in each joint, at most [rad]."""

_FINE = 0.05  # rad
_MAX_LEAD = 0.3  # rad from position to goal; a blocked joint must not wind its goal up


class Reaching:
    """Turns positions into observations, and actions into goals. The gripper keeps its goal.

    Arrays hold all the arm's shaft angles [rad] on their last axis, for one arm or for many.
    """

    def __init__(self, arm: ArmType, position: Array, goal: Array, target: Array) -> None:
        self.goal, self.target = goal.copy(), target
        self._joints, self._home, self._position = arm.arm_joints, arm.home, position.copy()
        self._limits = arm.lower, arm.upper

    def observe(self, position: Array) -> NDArray[np.float32]:
        """Call it once a step. Each of the five blocks has one value an arm joint."""
        blocks = (
            (self.target - position) / SPREAD,
            np.tanh((self.target - position) / _FINE),
            (self.goal - position) / GOAL_STEP,
            (position - self._position) / GOAL_STEP,
            position - self._home,
        )
        self._position = position.copy()
        return np.concatenate([b[..., self._joints] for b in blocks], axis=-1, dtype=np.float32)

    def act(self, action: ArrayLike) -> Array:
        """Return the new goals for an action of one value from -1 to 1 an arm joint."""
        action, position = np.asarray(action), self._position[..., self._joints]
        if action.shape != position.shape or not np.isfinite(action).all():
            raise InputError(
                f"The action has the shape {action.shape} or is not finite. "
                f"Give finite numbers in the shape {position.shape}."
            )
        goal = self.goal.copy()
        wanted = goal[..., self._joints] + GOAL_STEP * np.clip(action, -1.0, 1.0)
        goal[..., self._joints] = np.clip(wanted, position - _MAX_LEAD, position + _MAX_LEAD)
        self.goal = np.clip(goal, *self._limits)
        return self.goal

    def error(self) -> Array:
        """Return each arm joint's distance from its target when it was last observed [rad]."""
        return np.abs(self.target - self._position)[..., self._joints]


def clear_poses(arm: ArmType, count: int, random: np.random.Generator) -> Array:
    """Draw poses around the home pose in which the arm is clear of the table and of itself."""
    clearance, poses = Clearance(arm), []
    spread = np.zeros(len(arm.joints))
    spread[arm.arm_joints] = SPREAD
    lower, upper = (
        np.maximum(arm.home - spread, arm.lower),
        np.minimum(arm.home + spread, arm.upper),
    )
    for _ in range(100 * count):
        pose = random.uniform(lower, upper)
        if clearance.free_share(pose, pose) == 1:
            poses.append(pose)
        if len(poses) == count:
            return np.array(poses)
    raise InputError(f"The {arm.name} has no room around its home pose. Mend `home` in {arm.path}.")
