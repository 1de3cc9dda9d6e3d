"""`Trajectory`: what happened in one episode."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

import gymnasium as gym
import numpy as np

_ARRAY_SPACES = (
    gym.spaces.Box,
    gym.spaces.Discrete,
    gym.spaces.MultiBinary,
    gym.spaces.MultiDiscrete,
)


class Infos(Sequence[Mapping[str, Any]]):
    """An episode's infos. `infos[i]` is one of them, and `infos["key"]` is an array over all."""

    def __init__(self, infos: Sequence[Mapping[str, Any]]) -> None:
        self._infos = infos

    def __len__(self) -> int:
        return len(self._infos)

    @overload
    def __getitem__(self, key: int) -> Mapping[str, Any]: ...
    @overload
    def __getitem__(self, key: slice) -> list[Mapping[str, Any]]: ...
    @overload
    def __getitem__(self, key: str) -> np.ndarray: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return np.array([info[key] for info in self._infos])
        return self._infos[key]


class Trajectory:
    """One episode of T steps.

    Attributes:
        observations: (T + 1, ...), starting with that of the reset.
        infos: T + 1 mappings, likewise. `infos["position"]` gives one key's values as an array.
        actions: (T, ...).
        rewards: (T,).
    """

    observations: np.ndarray
    infos: Infos
    actions: np.ndarray
    rewards: np.ndarray

    def __init__(
        self,
        observations: Sequence[Any] | np.ndarray,
        infos: Sequence[Mapping[str, Any]],
        actions: Sequence[Any] | np.ndarray = (),
        rewards: Sequence[float] | np.ndarray = (),
    ) -> None:
        self.observations = np.asarray(observations)
        self.infos = Infos(infos)
        self.actions = np.asarray(actions)
        self.rewards = np.asarray(rewards, float)

    @property
    def steps(self) -> int:
        """T."""
        return len(self.rewards)

    def until(self, step: int) -> Trajectory:
        """The episode as it stood after that many steps."""
        return Trajectory(
            self.observations[: step + 1],
            self.infos[: step + 1],
            self.actions[:step],
            self.rewards[:step],
        )


def stacked(space: gym.Space, values: Sequence[Any]) -> np.ndarray:
    """Members of a space as a new array. Tuples and dicts stay as they are, as its objects."""
    return np.array(values) if isinstance(space, _ARRAY_SPACES) else np.fromiter(values, object)
