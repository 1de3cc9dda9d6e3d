"""`NumpyDomain`: a domain in a few lines of NumPy over a batch of agents."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import UserCodeError, call_users, name_of
from shine_envs.compiled.draws import uniform
from shine_envs.compiled.jit import kernel
from shine_envs.domains.agents import RUNNING, TERMINATED, TRUNCATED, Agents
from shine_envs.domains.base import Domain
from shine_envs.domains.lane_kernels import all_finite

_DRAWS_A_STEP = 2**24


@kernel
def _draw(seeds: np.ndarray, firsts: np.ndarray, values: np.ndarray) -> None:
    for agent in range(len(values)):
        for column in range(values.shape[1]):
            values[agent, column] = uniform(seeds[agent], firsts[agent] + column)


class RandomNumbers:
    """Random numbers with a row for each agent, which depend only on its seed and its step."""

    def __init__(
        self, seeds: np.ndarray, steps: np.ndarray, agents: np.ndarray, ahead: int = 0
    ) -> None:
        self._seeds, self._steps, self._agents = seeds, steps, agents
        self._drawn = ahead * _DRAWS_A_STEP

    def uniform(self, columns: int) -> np.ndarray:
        """(agents, columns), in [0, 1)."""
        values = np.empty((len(self._agents), columns))
        firsts = self._steps[self._agents] * _DRAWS_A_STEP + self._drawn
        _draw(self._seeds[self._agents], firsts, values)
        self._drawn += columns
        return values

    def normal(self, columns: int) -> np.ndarray:
        """(agents, columns), with mean 0 and deviation 1."""
        radius = np.sqrt(-2 * np.log1p(-self.uniform(columns)))  # Box and Muller's method.
        return radius * np.cos(2 * np.pi * self.uniform(columns))


class NumpyDomain(Domain):
    """A domain whose state is a float array with a row for each agent.

    Each method must treat every row on its own. The states that `score` and descriptors get have
    one more column, at the end: the total reward.
    """

    @abstractmethod
    def start(self, count: int, random: RandomNumbers) -> ArrayLike:
        """The (count, columns) first states. Any of `reset_options` come as keywords."""

    @abstractmethod
    def sense(self, states: np.ndarray) -> ArrayLike:
        """The (n, sensors) observations of (n, columns) states."""

    @abstractmethod
    def act(
        self, states: np.ndarray, actions: np.ndarray, random: RandomNumbers
    ) -> tuple[ArrayLike, ArrayLike]:
        """Moves the states on by one step, in place.

        Returns:
            The (n,) rewards, and (n,) flags for the episodes that terminate. Either may be one
            value for all.
        """

    def report(self, states: np.ndarray) -> Mapping[str, ArrayLike]:
        """Each step's info, with a row for each state."""
        return {}

    def new_agents(self, count: int) -> ArrayAgents:
        self.check_declarations()
        return ArrayAgents(self, count)


@kernel
def _take_actions(
    actions: np.ndarray, low: np.ndarray, high: np.ndarray, running: np.ndarray, taken: np.ndarray
) -> bool:
    """Clips the running agents' actions into `taken`. False if any action is not finite."""
    for row, agent in enumerate(running):
        for column in range(len(low)):
            taken[row, column] = min(max(actions[agent, column], low[column]), high[column])
    return all_finite(actions)


@kernel
def _count_step(
    running: np.ndarray,
    results: np.ndarray,
    max_steps: int,
    steps: np.ndarray,
    totals: np.ndarray,
    rewards: np.ndarray,
    ended: np.ndarray,
) -> bool:
    """`results` has the rewards and the flags of the running agents. Returns whether any ended."""
    any_ended = False
    for row, agent in enumerate(running):
        steps[agent] += 1
        rewards[agent] = results[0, row]
        totals[agent] += results[0, row]
        if results[1, row] or steps[agent] >= max_steps:
            ended[agent], any_ended = TERMINATED if results[1, row] else TRUNCATED, True
    return any_ended


@kernel
def _put_observations(seen: np.ndarray, which: np.ndarray, observations: np.ndarray) -> bool:
    for row, agent in enumerate(which):
        for column in range(seen.shape[1]):
            observations[agent, column] = seen[row, column]
    return all_finite(seen)


class ArrayAgents(Agents):
    """An agent whose episode has ended stays as it is.

    The bookkeeping is compiled, since in NumPy it would cost as much as a simple domain's rules.
    """

    def __init__(self, domain: NumpyDomain, count: int) -> None:
        super().__init__(count, domain.observation_space.shape[0])
        self._domain = domain
        self._states = np.zeros((count, 0))
        self._totals, self._results = np.zeros(count), np.zeros((2, count))
        self._seeds, self._steps = np.zeros((2, count), np.int64)
        self._running = np.empty(0, int)

    def _start(self, which: np.ndarray, seeds: np.ndarray, options: Mapping[str, Any]) -> None:
        self._seeds[which], self._steps[which], self._totals[which] = seeds, 0, 0
        random, start = RandomNumbers(self._seeds, self._steps, which), self._domain.start
        states = np.array(call_users("method", start, len(which), random, **options), float)
        if states.ndim != 2 or len(states) != len(which):
            raise UserCodeError(
                f"{name_of(start)} gave the shape {states.shape}, not ({len(which)}, columns)."
            )
        if not self._states.size:
            self._states = np.zeros((len(self.ended), states.shape[1]))
        self._states[which] = states
        self._observe(which, states)
        self._running = np.union1d(self._running, which)

    def _observe(self, which: np.ndarray, states: np.ndarray) -> None:
        sense, shape = self._domain.sense, (len(states), self.observations.shape[1])
        seen = np.ascontiguousarray(call_users("method", sense, states), np.float32)
        if seen.shape != shape:
            raise UserCodeError(f"{name_of(sense)} gave the shape {seen.shape}, not {shape}.")
        if not _put_observations(seen, which, self.observations):
            raise UserCodeError(f"{name_of(sense)} gave a NaN or an infinity.")

    def step(self, actions: np.ndarray) -> bool:
        running, space = self._running, self._domain.action_space
        taken = np.empty((len(running), actions.shape[1]), np.float32)
        if not _take_actions(actions, space.low, space.high, running, taken):
            return False
        if len(running) == len(self.ended):
            self._move(running, self._states, taken)
        elif len(running):
            states = self._states.take(running, axis=0)
            self._move(running, states, taken)
            self._states[running] = states
        return True

    def _move(self, running: np.ndarray, states: np.ndarray, actions: np.ndarray) -> None:
        act, random = self._domain.act, RandomNumbers(self._seeds, self._steps, running, ahead=1)
        result, count = call_users("method", act, states, actions, random), len(running)
        try:
            self._results[0, :count], self._results[1, :count] = result
        except TypeError, ValueError:
            raise UserCodeError(
                f"{name_of(act)} must return rewards and flags, each of shape ({count},)."
            ) from None
        books = self._steps, self._totals, self.rewards, self.ended
        if _count_step(running, self._results, self._domain.max_steps, *books):
            self._running = np.flatnonzero(self.ended == RUNNING)
        self._observe(running, states)

    def states(self) -> np.ndarray:
        return np.column_stack([self._states, self._totals])

    def info(self) -> dict[str, np.ndarray]:
        reported = call_users("method", self._domain.report, self._states)
        return {key: np.array(values) for key, values in reported.items()}
