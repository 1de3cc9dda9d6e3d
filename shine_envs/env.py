"""The Gymnasium environment that every domain shares: a batch of one agent."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium as gym
import numpy as np

from shine_envs.agents import TERMINATED, TRUNCATED, Agents
from shine_envs.behaviour import Descriptor
from shine_envs.checks import look_up

if TYPE_CHECKING:
    from shine_envs.drawing import Painter, Window

RENDER_MODES = ["human", "rgb_array"]


def episode_seed(generator: np.random.Generator) -> int:
    """The number that fixes everything random in an agent's next episode."""
    return int(generator.integers(2**48))


def step_agents(agents: Agents, actions: Any, shape: tuple[int, ...]) -> None:
    """Steps the agents if `actions` has the given shape and is finite."""
    try:
        table = np.array(actions, np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"An action must be an array of numbers, not {actions!r}.") from error
    if table.shape != shape:
        raise ValueError(f"The action has shape {table.shape}, not {shape}.")
    if not agents.step(table.reshape(-1, shape[-1])):
        raise ValueError(f"The action is NaN or infinite: {table}.")


class DomainEnv(gym.Env, ABC):
    """A subclass sets the attributes below, and supplies agents and a painter."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 60}  # noqa: RUF012
    domain: ClassVar[str]
    observation_space: gym.spaces.Box
    action_space: gym.spaces.Box
    descriptors: dict[str, Descriptor]  # The first is the default.
    targets: tuple[str, ...]  # A name for each assessment.

    def __init__(self, render_mode: str | None) -> None:
        if render_mode is not None:
            look_up("render mode", render_mode, dict.fromkeys(RENDER_MODES))
        self.render_mode = render_mode
        self._window: Window | None = None

    @abstractmethod
    def new_agents(self, count: int) -> Agents: ...

    @abstractmethod
    def new_painter(self, agents: Any, index: int) -> "Painter":
        """Imports pygame, which nothing else needs."""

    @cached_property
    def agents(self) -> Agents:
        return self.new_agents(1)

    @cached_property
    def _painter(self) -> "Painter":
        return self.new_painter(self.agents, 0)

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles leave out pygame's surfaces."""
        state = self.__dict__ | {"_window": None}
        state.pop("_painter", None)
        return state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.agents.reset(np.array([0]), np.array([episode_seed(self.np_random)]))
        if self.render_mode:
            self._painter.restart()
            self._show()
        return self.agents.observations[0].copy(), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        agents = self.agents
        step_agents(agents, action, self.action_space.shape)
        ended = agents.ended.item()
        info = self._info()
        if ended:
            info |= self.outcome_info(None)
        if self.render_mode:
            self._show()
        observation = agents.observations[0].copy()
        return observation, agents.rewards.item(), ended == TERMINATED, ended == TRUNCATED, info

    def _info(self) -> dict[str, Any]:
        return {key: values[0] for key, values in self.agents.info().items()}

    def outcome_columns(self, agents: Agents, descriptor: str | None) -> dict[str, np.ndarray]:
        """The last step's info for a batch; it has `measures` only if a descriptor is named."""
        columns = agents.outcome(descriptor or next(iter(self.descriptors)))._asdict()
        if descriptor is None:
            del columns["measures"]
        return columns | agents.final_info()

    def outcome_info(self, descriptor: str | None) -> dict[str, Any]:
        """How the episode has gone so far."""
        columns = self.outcome_columns(self.agents, descriptor)
        return {key: row[0] if row.ndim > 1 else row.item() for key, row in columns.items()}

    def _show(self) -> None:
        self._painter.track()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn("render() needs gym.make(..., render_mode='rgb_array' or 'human').")
            return None
        if self.render_mode == "rgb_array":
            return self._painter.frame()
        if self._window is None:
            from shine_envs.drawing import Window

            self._window = Window(self.spec.id if self.spec else self.domain)
        self._window.show(self._painter.draw(), self.metadata["render_fps"])
        return None

    @property
    def window_was_closed(self) -> bool:
        return self._window is not None and not self._window.is_open

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
