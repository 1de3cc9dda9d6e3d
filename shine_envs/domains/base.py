"""`Domain`: what a domain declares, and its face as a Gymnasium environment of one agent."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from shine_envs.behaviour import Descriptor, Objective, Scores
from shine_envs.checks import look_up
from shine_envs.domains.agents import TERMINATED, TRUNCATED, Agents
lazy from shine_envs.domains.painter import PlainPainter
lazy from shine_envs.drawing import Painter, Window

RENDER_MODES = ["human", "rgb_array"]
# All that `step` and `reset` go through.
_GYMNASIUM_FACE = ("step", "reset", "agents", "np_random", "last_info")


class Backdrop(NamedTuple):
    """The scene in which the info `position` lies, for pictures. y points down.

    Attributes:
        lines: (n, 4): each as x1, y1, x2, y2.
        start: (2,).
        goals: (k, 2).
        bounds: ((x low, x high), (y low, y high)).
    """

    lines: np.ndarray
    start: np.ndarray
    goals: np.ndarray
    bounds: np.ndarray


class Domain(gym.Env, ABC):
    """An environment whose rules are written for a whole batch of agents.

    To write one, subclass `NumpyDomain` or `LanesDomain`, and set these on the class or in its
    constructor. Only the first three have no default.

    Attributes:
        observation_space: A float32 `Box` of one axis.
        action_space: Likewise. An action outside it is clipped.
        max_steps: The step at which an episode is truncated.
        is_noisy: Whether the seed may matter.
        episodes: How many an evaluation averages over, unless it is told otherwise.
        goal: The total reward that counts as solved, unless `score` is replaced.
        targets: A name for each assessment that `score` gives.
        descriptors: Named descriptors, of which the first is the default.
        evaluator_descriptor: The name of another default, for the evaluator.
        objectives: Named functions of a `Trajectory`, beside those of every environment.
        sensor_names: What pictures of a network call its inputs.
        action_names: What they call its outputs.
        neat_config: The name of one of `shine_qd`'s NEAT configs, or the path of a file.
        hidden_activation: That of the hidden layers of the network that a float vector stands for.
        backdrop: The scene in which the info `position` lies.
        file_arguments: The constructor's arguments that may be paths.
        reset_options: The keys that `reset` takes among its options.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 60}  # noqa: RUF012
    observation_space: gym.spaces.Box
    action_space: gym.spaces.Box
    max_steps: int
    is_noisy: bool = True
    episodes: int = 1
    goal: float | None = None
    targets: tuple[str, ...] = ("return",)
    descriptors: Mapping[str, Descriptor] = {}
    evaluator_descriptor: str | None = None
    objectives: Mapping[str, Objective] = {}
    sensor_names: Sequence[str] = ()
    action_names: Sequence[str] = ()
    neat_config: str | os.PathLike[str] = "generic"
    hidden_activation: str = "plain_tanh"
    backdrop: Backdrop | None = None
    file_arguments: tuple[str, ...] = ()
    reset_options: tuple[str, ...] = ()
    _window: Window | None = None

    def __init__(self, render_mode: str | None = None) -> None:
        if render_mode is not None:
            look_up("render mode", render_mode, dict.fromkeys(RENDER_MODES))
        self.render_mode = render_mode

    @abstractmethod
    def new_agents(self, count: int) -> Agents:
        """A batch of agents, which have yet to be reset."""

    def score(self, states: np.ndarray) -> Scores:
        """Scores (n, columns) last states. By default, by their last column: the total reward."""
        return Scores.of_totals(states[:, -1], self.goal)

    def final_info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """What the last step reports beside the scores, with a row for each state."""
        return {}

    def stored_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The constructor's arguments in a form that fits in JSON and refers to no file."""
        return dict(arguments)

    def new_painter(self, agents: Any, index: int) -> Painter:
        """What draws one agent. It imports pygame, which nothing else needs."""
        return PlainPainter(self, agents, index)

    def check_declarations(self) -> None:
        """Refuses a domain that lacks one of the attributes that have no default."""
        for name in ("observation_space", "action_space"):
            space = getattr(self, name, None)
            is_box = isinstance(space, gym.spaces.Box)
            if not (is_box and len(space.shape) == 1 and space.dtype == np.float32):  # type: ignore[union-attr]
                raise ValueError(
                    f"{type(self).__name__}.{name} must be a float32 Box of one axis, not {space}."
                )
        if not hasattr(self, "max_steps"):
            raise ValueError(f"{type(self).__name__} must set max_steps.")

    def steps_as_a_batch_would(self) -> bool:
        """False if a subclass, or an assignment, has changed how the environment is stepped."""
        own = {name: value for name, value in vars(self).items() if name != "agents"}
        return all(
            name not in own and getattr(type(self), name) is getattr(Domain, name)
            for name in _GYMNASIUM_FACE
        )

    @cached_property
    def agents(self) -> Agents:
        """The environment's one agent."""
        return self.new_agents(1)

    @cached_property
    def _painter(self) -> Painter:
        return self.new_painter(self.agents, 0)

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens a window of its own."""
        return self.__dict__ | {"_window": None}

    def checked_options(self, options: Mapping[str, Any] | None) -> Mapping[str, Any]:
        for key in options or ():
            look_up("option of reset", key, dict.fromkeys(self.reset_options))
        return options or {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        given = self.checked_options(options)
        super().reset(seed=seed)
        self.agents.reset(np.array([0]), np.array([episode_seed(self.np_random)]), given)
        if self.render_mode:
            self._painter.restart()
            self._show()
        return self.agents.observations[0].copy(), self.agents.first_info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        agents = self.agents
        step_agents(agents, action, self.action_space.shape)
        ended, info = agents.ended.item(), agents.first_info()
        if ended:
            info |= first_row(self.last_info(agents.states()))
        if self.render_mode:
            self._show()
        observation = agents.observations[0].copy()
        return observation, agents.rewards.item(), ended == TERMINATED, ended == TRUNCATED, info

    def last_info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """All that the last step adds to the info, with a row for each state."""
        return self.score(states)._asdict() | self.final_info(states)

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
            self._window = Window(self.spec.id if self.spec else type(self).__name__)
        self._window.show(self._painter.draw(), self.metadata["render_fps"])
        return None

    @property
    def window_was_closed(self) -> bool:
        return self._window is not None and not self._window.is_open

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None


def episode_seed(generator: np.random.Generator) -> int:
    """The number that fixes everything random in an agent's next episode."""
    return int(generator.integers(2**48))


def first_row(columns: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """One episode's values, with single numbers as Python's own."""
    return {key: rows[0] if rows.ndim > 1 else rows[0].item() for key, rows in columns.items()}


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
