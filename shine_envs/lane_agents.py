"""Agents whose whole state is a column of a block of lanes: the maze robots and the ships."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from shine_envs.agents import RUNNING, TERMINATED, TRUNCATED, Agents
from shine_envs.behaviour import Outcome
from shine_envs.compiled.jit import inline
from shine_envs.compiled.lanes import WIDTH, Mask, load, new_blocks, store, where

# The first two rows of every state.
STEPS, ENDED = range(2)
# A float32 counts exactly up to 2 ** 24.
MAX_STEPS = 10_000_000


@inline
def count_step(state: np.ndarray, terminated: Mask, max_steps: float) -> None:
    steps = load(state, STEPS) + 1
    store(state, STEPS, steps)
    ended = where(terminated, TERMINATED, where(steps >= max_steps, TRUNCATED, RUNNING))
    store(state, ENDED, ended)


@inline
def all_finite(actions: np.ndarray) -> bool:
    total = 0.0
    for action in actions.flat:
        total += action * 0.0
    return total == 0.0


@inline
def report_step(
    state: np.ndarray, gains: np.ndarray, index: int, rewards: np.ndarray, ended: np.ndarray
) -> None:
    """Copies out the rewards (row 0 of `gains`) and the ends of block number `index`."""
    for lane in range(min(WIDTH, len(rewards) - index * WIDTH)):
        rewards[index * WIDTH + lane] = gains[0, lane]
        ended[index * WIDTH + lane] = state[ENDED, lane]


class LaneWorld(ABC):
    """A domain's constants (`rules`), and how to begin and to read its (agents, rows) states."""

    rules: Any
    observe_kernel: ClassVar[Any]
    step_kernel: ClassVar[Any]

    @abstractmethod
    def start_states(self, seeds: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def outcome(self, states: np.ndarray, descriptor: str) -> Outcome: ...


class LaneAgents(Agents):
    def __init__(self, world: LaneWorld, count: int, observation_size: int, rows: int) -> None:
        super().__init__(count, observation_size)
        self.world = world
        self._blocks = new_blocks(-(-count // WIDTH), rows)
        self._scratch = new_blocks(max(observation_size, 4))

    def states(self, first: int = 0, last: int | None = None) -> np.ndarray:
        """A copy of some rows of the state, as an (agents, rows) table."""
        rows = self._blocks[:, first:last].transpose(0, 2, 1).copy()
        return rows.reshape(-1, rows.shape[2])[: len(self.ended)]

    def _start(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._blocks[which // WIDTH, :, which % WIDTH] = self.world.start_states(seeds)
        self.world.observe_kernel(self.world.rules, self._blocks, self._scratch, self.observations)

    def step(self, actions: np.ndarray) -> bool:
        return self.world.step_kernel(
            self.world.rules,
            self._blocks,
            self._scratch,
            actions,
            self.observations,
            self.rewards,
            self.ended,
        )

    def outcome(self, descriptor: str) -> Outcome:
        return self.world.outcome(self.states(), descriptor)
