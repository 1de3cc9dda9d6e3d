"""Trajectories of a batch in a domain, of which only the fields that get read are recorded."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import starmap
from typing import Any

import numpy as np

from shine_envs.domains.base import Domain, first_row
from shine_envs.trajectory import Infos, Trajectory
from shine_qd.evaluation.episodes import ACTIONS, INFO, OBSERVATIONS, REWARDS, Played


class Recording(Sequence[Trajectory]):
    """A field that was not recorded is got by playing the same episodes again, and joins `wanted`,
    so that the next batch records it from the start.

    Args:
        play: Plays the episodes again, and records the fields that it is given.
        info_dtypes: The dtype of each key of the domain's info.
    """

    def __init__(
        self,
        domain: Domain,
        played: Played,
        play: Callable[[Collection[str]], Played],
        wanted: set[str],
        info_dtypes: Mapping[str, np.dtype],
    ) -> None:
        self._domain, self._play, self._wanted = domain, play, wanted
        self.played, self.info_dtypes = played, info_dtypes
        self._fields: dict[str, np.ndarray] = {}

    def field(self, name: str) -> np.ndarray:
        """(episodes, frames, ...), as in `Played`."""
        if name not in self._fields:
            self._wanted.add(name)
            source = self.played if name in self.played.fields else self._play([name])
            values = source.fields[name]
            dtype = (
                self.info_dtypes[name.removeprefix(INFO)] if name.startswith(INFO) else values.dtype
            )
            with np.errstate(invalid="ignore"):  # Frames after an episode's end hold anything.
                self._fields[name] = values.astype(dtype, copy=False)
        return self._fields[name]

    @cached_property
    def last_infos(self) -> dict[str, np.ndarray]:
        return self._domain.last_info(self.played.states)

    def __len__(self) -> int:
        return len(self.played.steps)

    def __getitem__(self, episode: Any) -> Any:
        return _RecordedTrajectory(self, episode, int(self.played.steps[episode]))

    def __iter__(self) -> Iterator[Trajectory]:
        return starmap(partial(_RecordedTrajectory, self), enumerate(self.played.steps.tolist()))


class _RecordedTrajectory(Trajectory):
    """Its arrays are views of the recording, made as they are first read."""

    def __init__(self, recording: Recording, episode: int, steps: int) -> None:
        self._recording, self._episode, self._steps = recording, episode, steps
        self.infos = _RecordedInfos(recording, episode, steps)

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in (OBSERVATIONS, ACTIONS, REWARDS):
            raise AttributeError(f"A Trajectory has no attribute {name!r}.")
        first = 0 if name == OBSERVATIONS else 1
        values = self._recording.field(name)[self._episode, first : self._steps + 1]
        self.__dict__[name] = values = values.astype(float) if name == REWARDS else values
        return values

    @property
    def steps(self) -> int:
        return self._steps

    def until(self, step: int) -> Trajectory:
        return _RecordedTrajectory(self._recording, self._episode, min(step, self._steps))

    def __reduce__(self) -> tuple[Any, ...]:
        infos = [dict(info) for info in self.infos]
        return Trajectory, (self.observations, infos, self.actions, self.rewards)


class _RecordedInfos(Infos):
    def __init__(self, recording: Recording, episode: int, steps: int) -> None:
        self._recording, self._episode, self._steps = recording, episode, steps
        self.columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return self._steps + 1

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        return map(partial(_Info, self), range(self._steps + 1))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self._recording.info_dtypes:
                raise KeyError(key)
            column = self._recording.field(INFO + key)[self._episode, : self._steps + 1]
            self.columns[key] = column
            return column
        steps = range(self._steps + 1)[key]
        return _Info(self, steps) if type(steps) is int else [_Info(self, step) for step in steps]

    def keys_of_every_step(self) -> Collection[str]:
        return self._recording.info_dtypes

    def further_at(self, step: int) -> dict[str, Any]:
        """What the episode's last step reports beside those keys; nothing at any other step."""
        if step < self._recording.played.steps[self._episode]:
            return {}
        own = slice(self._episode, self._episode + 1)
        return first_row({key: rows[own] for key, rows in self._recording.last_infos.items()})


class _Info(Mapping[str, Any]):
    __slots__ = ("_infos", "_step")

    def __init__(self, infos: _RecordedInfos, step: int) -> None:
        self._infos, self._step = infos, step

    def __getitem__(self, key: str) -> Any:
        infos = self._infos
        if key in infos.columns:
            return infos.columns[key][self._step]
        if key in infos.keys_of_every_step():
            return infos[key][self._step]
        return infos.further_at(self._step)[key]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._infos.keys_of_every_step(), *self._infos.further_at(self._step)])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))
