"""What the retina and the logic gates share: each step shows a pattern and takes an answer."""

from abc import abstractmethod

import numpy as np
from gymnasium.spaces import Box

from shine_envs.agents import RUNNING, TERMINATED, Agents
from shine_envs.behaviour import Outcome
from shine_envs.env import DomainEnv


class PatternEnv(DomainEnv):
    """Shows every row of `patterns` once, in order. Answers are clipped to [-1, 1]."""

    metadata = DomainEnv.metadata | {"render_fps": 4}
    patterns: np.ndarray  # (patterns, inputs) float32

    def __init__(self, render_mode: str | None) -> None:
        super().__init__(render_mode)
        self.observation_space = Box(-1, 1, self.patterns.shape[1:], np.float32)
        self.action_space = Box(-1, 1, (1,), np.float32)

    @abstractmethod
    def score(self, answers: np.ndarray) -> Outcome:
        """Takes (agents, patterns) answers."""

    @abstractmethod
    def reward(self, answers: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """For each agent's latest answer, which is to pattern number `shown`."""

    def new_agents(self, count: int) -> "Answerers":
        return Answerers(self, count)


class Answerers(Agents):
    def __init__(self, env: PatternEnv, count: int) -> None:
        super().__init__(count, env.patterns.shape[1])
        self.env = env
        self.answers = np.zeros((count, len(env.patterns)), np.float32)
        self.answered = np.zeros(count, int)
        self._everyone = np.arange(count)

    def _start(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.answers[which] = self.answered[which] = 0
        self.observations[which] = self.env.patterns[0]

    def step(self, actions: np.ndarray) -> bool:
        if not np.isfinite(actions).all():
            return False
        last = len(self.env.patterns) - 1
        shown = np.minimum(self.answered, last)
        self.answers[self._everyone, shown] = np.maximum(np.minimum(actions[:, 0], 1), -1)
        self.answered = shown + 1
        self.rewards = self.env.reward(self.answers, shown)
        self.observations = self.env.patterns.take(self.answered, axis=0, mode="clip")
        self.ended = np.where(shown == last, TERMINATED, RUNNING)
        return True

    def outcome(self, descriptor: str) -> Outcome:
        return self.env.score(self.answers)
