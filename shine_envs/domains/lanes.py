"""`LanesDomain`: a domain whose `sense` and `act` are compiled, for 16 agents at a time."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import UserCodeError, name_of, whole_number
from shine_envs.compiled.jit import specialised
from shine_envs.compiled.lanes import WIDTH, Lanes, Mask, new_blocks
from shine_envs.domains.agents import Agents
from shine_envs.domains.base import Domain
from shine_envs.domains.lane_kernels import ENDED, step_all

MAX_STEPS = 10_000_000  # A float32 counts exactly up to 2 ** 24.


class LanesDomain(Domain):
    """A domain whose state is a block: a row for each quantity, and a lane for each agent.

    Rows 0 and 1 hold the number of steps taken and whether the episode has ended, so a domain's
    own rows start at 2. Unless `score` is replaced, one more row at the end holds the total reward.
    Nothing checks that a row exists before it is loaded or stored.

    Attributes:
        rules: A `NamedTuple` of the numbers and arrays that the static methods are given.
        info_fields: The size (() for one number) and dtype of each info that `report` writes.
        is_timeless: Whether `sense` and `act` never read the number of steps. If so, an agent that
            returns exactly to an earlier state skips its remaining laps in an evaluation.
    """

    rules: Any = ()
    info_fields: Mapping[str, tuple[int | tuple[()], type]] = {}
    is_timeless: bool = False

    @abstractmethod
    def start(self, seeds: np.ndarray) -> ArrayLike:
        """The (seeds, rows) first states. Any of `reset_options` come as keywords."""

    @staticmethod
    @abstractmethod
    def sense(rules: Any, state: np.ndarray, readings: np.ndarray) -> None:
        """Stores each sensor in its row of `readings`. It may be called twice on one state."""

    @staticmethod
    @abstractmethod
    def act(rules: Any, state: np.ndarray, actions: np.ndarray) -> tuple[Lanes, Mask]:
        """Moves the state on by one step. Returns the reward, and where episodes terminate."""

    @staticmethod
    def report(rules: Any, state: np.ndarray, infos: np.ndarray) -> None:
        """Stores the `info_fields`, in their order, in the rows of `infos`."""

    def new_agents(self, count: int) -> LaneAgents:
        return LaneAgents(self, count)

    def check_declarations(self) -> None:
        super().check_declarations()
        whole_number("max_steps", self.max_steps, 1, MAX_STEPS)

    @property
    def sums_rewards(self) -> bool:
        return getattr(self.score, "__func__", None) is Domain.score

    @property
    def action_limits(self) -> np.ndarray:
        """(actions, 2): the low and the high of each."""
        return np.column_stack([self.action_space.low, self.action_space.high])

    def info_rows(self) -> dict[str, int | slice]:
        """Where `report` stores each info."""
        rows: dict[str, int | slice] = {}
        first = 0
        for key, (size, _) in self.info_fields.items():
            rows[key] = slice(first, first + size) if size else first
            first += size or 1
        return rows

    @property
    def info_size(self) -> int:
        return sum(size or 1 for size, _ in self.info_fields.values())

    def compiled(self, template: Callable[..., Any]) -> Any:
        """A kernel, from a function that calls `sense`, `act` and `report` by those names."""
        return specialised(template, sense=self.sense, act=self.act, report=self.report)

    def first_states(self, seeds: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        """`start`, as a checked float32 table with the rows that the domain does not set."""
        own = np.asarray(self.start(seeds, **options))
        if own.ndim != 2 or len(own) != len(seeds) or own.shape[1] <= ENDED:
            raise UserCodeError(
                f"{name_of(self.start)} gave the shape {own.shape}, not ({len(seeds)}, rows)."
            )
        if own[:, : ENDED + 1].any():
            raise UserCodeError(f"{name_of(self.start)} must leave rows 0 and 1 at zero.")
        states = np.zeros((len(own), own.shape[1] + self.sums_rewards), np.float32)
        states[:, : own.shape[1]] = own
        return states


class LaneAgents(Agents):
    """Agents whose whole state is a lane of a block."""

    def __init__(self, domain: LanesDomain, count: int) -> None:
        domain.check_declarations()
        sensors, actions = domain.observation_space.shape[0], domain.action_space.shape[0]
        super().__init__(count, sensors)
        self.domain = domain
        self._blocks = new_blocks(0, 0)
        self._scratch = new_blocks(max(sensors, actions, domain.info_size))
        self._infos = np.zeros((count, domain.info_size), np.float32)
        self._fields = [
            (key, rows, domain.info_fields[key][1]) for key, rows in domain.info_rows().items()
        ]
        self._constants = domain.action_limits, float(domain.max_steps), domain.sums_rewards
        self._kernel = domain.compiled(step_all)

    def __getstate__(self) -> dict[str, Any]:
        """A pickled kernel would be compiled again, and not be found in the cache."""
        return self.__dict__ | {"_kernel": None}

    def _start(self, which: np.ndarray, seeds: np.ndarray, options: Mapping[str, Any]) -> None:
        states = self.domain.first_states(seeds, options)
        if not self._blocks.size:
            self._blocks = new_blocks(-(-len(self.ended) // WIDTH), states.shape[1])
        self._blocks[which // WIDTH, :, which % WIDTH] = states
        self.step(np.empty((0, 1), np.float32))

    def step(self, actions: np.ndarray) -> bool:
        if not self._blocks.size:
            raise RuntimeError("Call reset() before step().")
        if self._kernel is None:
            self._kernel = self.domain.compiled(step_all)
        return self._kernel(
            self.domain.rules,
            *self._constants,
            self._blocks,
            self._scratch,
            actions,
            self.observations,
            self._infos,
            self.rewards,
            self.ended,
        )

    def states(self) -> np.ndarray:
        rows = self._blocks.transpose(0, 2, 1).copy()
        return rows.reshape(-1, rows.shape[2])[: len(self.ended)]

    def info(self) -> dict[str, np.ndarray]:
        return {key: self._infos[:, rows].astype(dtype) for key, rows, dtype in self._fields}

    def first_info(self) -> dict[str, Any]:
        values, info = self._infos[0].copy(), {}
        for key, rows, dtype in self._fields:
            info[key] = values[rows] if dtype is np.float32 else dtype(values[rows])
        return info
