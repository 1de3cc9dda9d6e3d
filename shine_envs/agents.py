"""A batch of agents in one domain: what single environments, vector ones and rollouts all step."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from shine_envs.behaviour import Outcome

RUNNING, TERMINATED, TRUNCATED = range(3)


class Agents(ABC):
    """`reset` and `step` overwrite `observations`, `rewards` and `ended` in place."""

    def __init__(self, count: int, observation_size: int) -> None:
        self.observations = np.zeros((count, observation_size), np.float32)
        self.rewards = np.zeros(count)
        self.ended = np.zeros(count, np.int8)  # RUNNING, TERMINATED or TRUNCATED

    def reset(self, which: np.ndarray, seeds: np.ndarray) -> None:
        """Starts new episodes for the agents numbered in `which`."""
        self.rewards[which] = 0
        self.ended[which] = RUNNING
        self._start(which, seeds)

    @abstractmethod
    def _start(self, which: np.ndarray, seeds: np.ndarray) -> None: ...

    @abstractmethod
    def step(self, actions: np.ndarray) -> bool:
        """Takes (count, actions) float32. False, with nothing changed, if one is not finite."""

    @abstractmethod
    def outcome(self, descriptor: str) -> Outcome:
        """How the episodes have gone so far."""

    def info(self) -> dict[str, np.ndarray]:
        """What each step reports, as new arrays with a row for each agent."""
        return {}

    def final_info(self) -> dict[str, Any]:
        """What the last step reports beside `info` and the outcome."""
        return {}
