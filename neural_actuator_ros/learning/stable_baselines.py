"""The reaching environment for Stable-Baselines3, which has a vector interface of its own."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from neural_actuator_ros.simulation.environment import ReachEnv


class StableBaselinesEnv(VecEnv):
    """It resets in the step that ends an episode, as Stable-Baselines3 expects."""

    def __init__(self, env: ReachEnv) -> None:
        self._env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> VecEnvObs:
        observation, _ = self._env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, reward, _, truncated, info = self._env.step(self._actions)
        if not truncated.any():
            return observation, reward, truncated, [{} for _ in observation]
        ends = [
            {"terminal_observation": last, "TimeLimit.truncated": True, "error": error}
            for last, error in zip(observation, info["error"], strict=True)
        ]
        return self.reset(), reward, truncated, ends

    def close(self) -> None:
        self._env.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """All arms share one environment, so `indices` makes no difference."""
        setattr(self._env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        result = getattr(self._env, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
