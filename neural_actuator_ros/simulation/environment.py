"""A Gymnasium vector environment in which many arms reach for poses. It needs the `rl` extra."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from neural_actuator_ros.arm.arm_type import ArmType, load_arm_type
from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.simulation.batch.arms import Arms
from neural_actuator_ros.simulation.batch.gean import KIND, load_ensemble
from neural_actuator_ros.simulation.batch.gean_arms import GeanArms
from neural_actuator_ros.simulation.batch.servo_arms import ServoArms
from neural_actuator_ros.simulation.reaching import EPISODE_STEPS, PERIOD, Reaching, clear_poses

_POSES = 2000
_NEAR, _FAR = 0.02, 0.4  # rad; the cost grows with the logarithm between them, and is 1 at `_FAR`


class ReachEnv(VectorEnv):
    """All arms start and end their episodes together; the step after an end resets them.

    A goal reaches its servo as it does through the hardware node: late by one frame to a whole
    step, at random, and no faster than the default `max_speed`. `info` holds `error`, each arm
    joint's distance from its target [rad], and `disagreement`.
    """

    def __init__(
        self,
        num_envs: int = 256,
        robot: str | Path | ArmType = "so101",
        *,
        model: str | Path = "physics",
        profile: str | Path | Profile | None = None,
        action_penalty: float = 0.1,
        disagreement_penalty: float = 0.025,
    ) -> None:
        """`model` is a folder from `train gean`, or `physics` for the servo laws of `profile`."""
        if num_envs < 1:
            raise InputError(f"num_envs is {num_envs}. Give at least 1.")
        self.arm = load_arm_type(robot)
        self._arms = _load_arms(self.arm, model, profile)
        self._frames = max(round(PERIOD / self._arms.period), 1)
        self._action_penalty, self._disagreement_penalty = action_penalty, disagreement_penalty
        self._poses = clear_poses(self.arm, _POSES, np.random.default_rng(0))
        self._steps: int | None = None

        home = self.arm.home
        observed = Reaching(self.arm, home, home, home).observe(home)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = num_envs
        self.single_observation_space = Box(-np.inf, np.inf, observed.shape)
        self.single_action_space = Box(-1.0, 1.0, (self.arm.arm_joints.stop,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        if options:
            raise InputError("The arms can only be reset all together. Leave out the options.")
        super().reset(seed=seed)
        start, target = self.np_random.choice(self._poses, (2, self.num_envs))
        self._arms.reset(start[None], start[None])
        self._task, self._sent, self._steps = Reaching(self.arm, start, start, target), start, 0
        return self._observe(), self._info(np.zeros(self.num_envs))

    def step(self, actions: Array) -> tuple[NDArray[np.float32], Array, Mask, Mask, dict[str, Any]]:
        if self._steps is None:
            raise InputError("The environment has not started. Call reset() first.")
        never = np.zeros(self.num_envs, dtype=bool)
        if self._steps == EPISODE_STEPS:
            observation, info = self.reset()
            return observation, np.zeros(self.num_envs), never, never.copy(), info
        before, goal = self._task.goal, self._task.act(actions)
        reach = DriverSettings.max_speed * self._arms.period
        # A policy that has known only one delay oscillates under any other.
        arrival = self.np_random.integers(self._frames, size=(self.num_envs, 1))
        disagreement = np.zeros(self.num_envs)
        for frame in range(self._frames):
            disagreement += self._arms.advance(self._sent, self.np_random) / self._frames
            wanted = np.where(frame >= arrival, goal, before)
            self._sent = self._sent + np.clip(wanted - self._sent, -reach, reach)
        self._steps += 1
        observation, info = self._observe(), self._info(disagreement)
        cost = np.log1p(info["error"] / _NEAR).mean(axis=1) / np.log1p(_FAR / _NEAR)
        cost += self._action_penalty * np.minimum(np.square(actions), 1.0).mean(axis=1)
        cost += self._disagreement_penalty * disagreement
        return observation, -cost, never, never | (self._steps == EPISODE_STEPS), info

    def _observe(self) -> NDArray[np.float32]:
        step = self.arm.servo.position_step
        return self._task.observe(np.rint(self._arms.position / step) * step)

    def _info(self, disagreement: Array) -> dict[str, Any]:
        info = {"error": self._task.error(), "disagreement": disagreement}
        return info | {f"_{key}": np.ones(self.num_envs, dtype=bool) for key in info}


def _load_arms(arm: ArmType, model: str | Path, profile: str | Path | Profile | None) -> Arms:
    if model == "physics":
        return ServoArms(arm, load_profile(arm, profile))
    if profile:
        raise InputError("A learned model takes the place of a profile. Give one of the two.")
    folder = read_model_folder(model, arm)
    if folder.kind != KIND:
        raise InputError(
            f"{folder.path} is a '{folder.kind}' model, which cannot drive the environment. "
            "Give physics, or a folder from `neural-actuator train gean`."
        )
    return GeanArms(arm, load_ensemble(folder, arm))
