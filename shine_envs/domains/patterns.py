"""What the retina and the logic gates share: each step shows a pattern and takes an answer."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from shine_envs.domains.agents import RUNNING, TERMINATED, Agents
from shine_envs.domains.base import Domain


class PatternDomain(Domain):
    """Shows every row of `patterns` once, in order. Its states are the answers, in [-1, 1]."""

    metadata = Domain.metadata | {"render_fps": 4}
    is_noisy = False
    patterns: np.ndarray  # (patterns, inputs) float32

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.observation_space = Box(-1, 1, self.patterns.shape[1:], np.float32)
        self.action_space = Box(-1, 1, (1,), np.float32)
        self.max_steps = len(self.patterns)

    @abstractmethod
    def reward(self, answers: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """For each agent's latest answer, which is to pattern number `shown`."""

    def new_agents(self, count: int) -> Answerers:
        return Answerers(self, count)


class Answerers(Agents):
    def __init__(self, domain: PatternDomain, count: int) -> None:
        super().__init__(count, domain.patterns.shape[1])
        self.domain = domain
        self.answers = np.zeros((count, len(domain.patterns)), np.float32)
        self.answered = np.zeros(count, int)
        self._everyone = np.arange(count)

    def _start(self, which: np.ndarray, seeds: np.ndarray, options: Mapping[str, Any]) -> None:
        self.answers[which] = self.answered[which] = 0
        self.observations[which] = self.domain.patterns[0]

    def step(self, actions: np.ndarray) -> bool:
        if not np.isfinite(actions).all():
            return False
        last = len(self.domain.patterns) - 1
        shown = np.minimum(self.answered, last)
        self.answers[self._everyone, shown] = np.maximum(np.minimum(actions[:, 0], 1), -1)
        self.answered = shown + 1
        self.rewards = self.domain.reward(self.answers, shown)
        self.observations = self.domain.patterns.take(self.answered, axis=0, mode="clip")
        self.ended = np.where(shown == last, TERMINATED, RUNNING)
        return True

    def states(self) -> np.ndarray:
        return self.answers.copy()
