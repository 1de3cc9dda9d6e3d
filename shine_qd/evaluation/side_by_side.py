"""Any Gymnasium environment: copies of it step side by side, under one call of the networks."""

import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from shine_envs.checks import UserCodeError
from shine_envs.domains.base import Domain
from shine_envs.trajectory import Trajectory, stacked
from shine_envs.wrapper import snapshot
from shine_qd.evaluation.environment import copies_are_independent, step_limit, without_checkers
from shine_qd.evaluation.episodes import Episodes
from shine_qd.evaluation.policy import Policies

# An environment without a time limit could otherwise keep a run waiting for ever.
MAX_STEPS = 1_000_000
_MOST_COPIES = 256
# What one wave of episodes may hold, if each takes as many steps as it can.
_MOST_STEPS, _MOST_NUMBERS = 2**18, 2**25
_USUAL_STEPS = 1000


class Wave(NamedTuple):
    """Episodes that were played together."""

    trajectories: Sequence[Trajectory]
    states: np.ndarray | None  # The last ones, if the environment is a domain.
    steps: int


class _Frame(NamedTuple):
    """What one step, or the reset, gave in the episodes that were still running."""

    running: np.ndarray
    observations: np.ndarray
    infos: Sequence[Mapping[str, Any]]
    actions: np.ndarray | None = None
    rewards: Sequence[float] = ()


class Copies:
    """Copies of one environment, made as they are needed.

    Where copies are not independent, each episode gets a new one and is played alone.
    """

    def __init__(self, spec: EnvSpec, arguments: Mapping[str, Any]) -> None:
        self._spec, self._arguments = spec, arguments
        self._are_independent = copies_are_independent(self._make)
        self._envs = [self._make()]
        self.env = self._envs[0]
        steps = step_limit(self.env) or _USUAL_STEPS
        numbers = steps * gym.spaces.flatdim(self.env.observation_space)
        room = min(_MOST_COPIES, _MOST_STEPS // steps, _MOST_NUMBERS // numbers)
        self._room = max(room, 1) if self._are_independent else 1

    def _make(self) -> gym.Env:
        return without_checkers(gym.make(self._spec, **self._arguments))

    def play(self, episodes: Episodes, records: bool) -> Iterator[Wave]:
        """Plays the episodes in their order. A domain's need not be recorded."""
        for first in range(0, len(episodes.owners), self._room):
            wave = episodes.part(slice(first, first + self._room))
            if not self._are_independent:
                self._envs.pop().close()
            while len(self._envs) < len(wave.owners):
                self._envs.append(self._make())
            envs = self._envs[: len(wave.owners)]
            is_domain = isinstance(self.env.unwrapped, Domain)
            frames, steps = self._play_wave(envs, wave, records or not is_domain)
            states = [env.unwrapped.agents.states() for env in envs if is_domain]  # type: ignore[attr-defined]
            yield Wave(_trajectories(frames), np.concatenate(states) if states else None, steps)

    def _play_wave(
        self, envs: list[gym.Env], wave: Episodes, records: bool
    ) -> tuple[list[_Frame], int]:
        policies, space = Policies(wave.networks, wave.owners, self.env), self.env.observation_space
        starts = [env.reset(seed=seed) for env, seed in zip(envs, wave.seeds.tolist(), strict=True)]
        seen, infos = zip(*starts, strict=True)
        running, observations = np.arange(len(envs)), _stacked(space, seen)
        frames = [_Frame(running, observations, snapshot(infos))] if records else []
        steppers, steps = [env.step for env in envs], 0
        for _ in range(MAX_STEPS):
            actions = policies.act(running, observations)
            # A step may change its action.
            results = map(operator.call, steppers, actions.copy(), strict=True)
            seen, rewards, terminated, truncated, infos = zip(*results, strict=True)
            observations, steps = _stacked(space, seen), steps + len(steppers)
            if records:
                kept = snapshot(infos) if any(infos) else infos
                frames.append(_Frame(running, observations, kept, actions, rewards))
            if any(terminated) or any(truncated):
                going = ~np.logical_or(terminated, truncated)
                steppers = list(itertools.compress(steppers, going.tolist()))
                running, observations = running[going], observations[going]
                if not steppers:
                    return frames, steps
        raise UserCodeError(
            f"An episode of {self._spec.id} ran for {MAX_STEPS:,} steps; set max_episode_steps."
        )


def _stacked(space: gym.Space, observations: Sequence[Any]) -> np.ndarray:
    is_box = type(space) is gym.spaces.Box
    return np.array(observations) if is_box else stacked(space, snapshot(observations))


def _trajectories(frames: list[_Frame]) -> list[Trajectory]:
    """Sorts what was gathered step by step into episodes."""
    if not frames:
        return []
    running, observations, infos, actions, rewards = zip(*frames, strict=True)
    episodes, count = np.concatenate(running), len(running[0])
    order = episodes.argsort(stable=True)
    all_observations = np.concatenate(observations).take(order, axis=0)
    all_infos = np.fromiter(itertools.chain.from_iterable(infos), object)[order].tolist()
    # The resets come first, and have neither an action nor a reward.
    stepped = order[order >= count] - count
    all_actions = np.concatenate(actions[1:]).take(stepped, axis=0)
    all_rewards = np.fromiter(itertools.chain.from_iterable(rewards), float)[stepped]
    edges = [0, *np.bincount(episodes).cumsum().tolist()]
    return [
        Trajectory(
            all_observations[first:last],
            all_infos[first:last],
            all_actions[first - episode : last - episode - 1],
            all_rewards[first - episode : last - episode - 1],
        )
        for episode, (first, last) in enumerate(itertools.pairwise(edges))
    ]
