"""The native vector environment that `gym.make_vec` returns for every domain."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from shine_envs.agents import TERMINATED, TRUNCATED
from shine_envs.checks import look_up, whole_number
from shine_envs.env import DomainEnv, episode_seed, step_agents


class DomainVectorEnv(VectorEnv):
    """Steps all copies in one kernel call, and gives what `SyncVectorEnv` would.

    A copy whose episode has ended is reset on the next step, which ignores its action.
    """

    def __init__(
        self,
        make_env: Callable[..., DomainEnv],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1)
        if render_mode is not None:
            look_up("render mode for a vector environment", render_mode, {"rgb_array": None})
        self.render_mode = render_mode
        self._env = make_env(**kwargs)
        self.metadata = self._env.metadata | {
            "render_modes": ["rgb_array"],
            "autoreset_mode": AutoresetMode.NEXT_STEP,
        }
        self.single_observation_space = self._env.observation_space
        self.single_action_space = self._env.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._agents = self._env.new_agents(num_envs)
        self._generators: dict[int, np.random.Generator] = {}
        self._max_steps = max_episode_steps or np.inf
        self._steps = np.zeros(num_envs, int)
        self._finished = np.zeros(num_envs, bool)
        self._painters = [
            self._env.new_painter(self._agents, index) for index in range(num_envs) if render_mode
        ]

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if isinstance(seed, int):
            super().reset(seed=seed)
            seed = range(seed, seed + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise ValueError(f"Got {len(seed)} seeds for {self.num_envs} environments.")
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        for index in np.flatnonzero(chosen).tolist():
            own_seed = None if seed is None else seed[index]
            if own_seed is not None or index not in self._generators:
                self._generators[index] = seeding.np_random(own_seed)[0]
        self._restart(np.flatnonzero(chosen))
        self._track()
        return self._agents.observations.copy(), _masked(self._agents.info(), chosen)

    def _restart(self, which: np.ndarray) -> None:
        seeds = [episode_seed(self._generators[index]) for index in which.tolist()]
        self._agents.reset(which, np.array(seeds, np.int64))
        self._steps[which] = 0
        self._finished[which] = False
        for index in which if self._painters else ():
            self._painters[index].restart()

    def _track(self) -> None:
        for painter in self._painters:
            painter.track()

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if len(self._generators) < self.num_envs:
            raise RuntimeError("Call reset() before step().")
        agents = self._agents
        step_agents(agents, actions, (self.num_envs, *self._env.action_space.shape))
        self._steps += 1
        if self._finished.any():
            self._restart(np.flatnonzero(self._finished))
        self._track()
        terminated = agents.ended == TERMINATED
        truncated = (agents.ended == TRUNCATED) | (self._steps >= self._max_steps)
        self._finished = terminated | truncated
        info = _masked(agents.info(), np.ones(self.num_envs, bool))
        if agents.ended.any():
            info |= _masked(self._env.outcome_columns(agents, None), agents.ended > 0)
        return agents.observations.copy(), agents.rewards.copy(), terminated, truncated, info

    def render(self) -> Any:
        return tuple(painter.frame() for painter in self._painters) or None


def _masked(columns: dict[str, np.ndarray], present: np.ndarray) -> dict[str, np.ndarray]:
    """Gymnasium's form of a vector info: `_key` says which copies have `key`."""
    return columns | {f"_{key}": present.copy() for key in columns}
