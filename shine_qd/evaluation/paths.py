"""A descriptor's measures along the way, for algorithms that breed from paths."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from shine_envs.behaviour import Descriptor
from shine_envs.checks import UserCodeError, name_of
from shine_envs.judging import answers_of
from shine_envs.trajectory import Trajectory
from shine_qd.evaluation.episodes import INFO
from shine_qd.evaluation.recording import Recording

PATH, PATH_RETURN = "path", "path_return"
_SAMPLES = 400
_SAMPLES_BY_CUTTING = 50  # Each costs a call of the descriptor.


class PathSampler(NamedTuple):
    """Takes the measures at `steps`. An episode that has ended keeps its last ones."""

    descriptor: Descriptor
    steps: np.ndarray

    @classmethod
    def of(cls, descriptor: Descriptor, step_limit: int | None) -> PathSampler | None:
        """None if the descriptor cannot be taken at each step."""
        if step_limit is None or (descriptor.path is None and descriptor.of != "trajectory"):
            return None
        stride = math.ceil(step_limit / (_SAMPLES if descriptor.path else _SAMPLES_BY_CUTTING))
        return cls(descriptor, np.arange(stride, step_limit + stride, stride))

    def fields(self, measure_dim: int) -> dict[str, tuple[Any, Any]]:
        """Where the measures do not decide the assessments, the rewards so far stand in."""
        fields: dict[str, tuple[Any, Any]] = {PATH: ((len(self.steps), measure_dim), np.float32)}
        return (
            fields if self.descriptor.assess else fields | {PATH_RETURN: (len(self.steps), float)}
        )

    def sample(self, trajectories: Sequence[Trajectory]) -> dict[str, np.ndarray]:
        key = self.descriptor.path
        if isinstance(trajectories, Recording) and key in trajectories.info_dtypes:
            paths = self._from_recording(trajectories, f"{INFO}{key}")
        else:
            paths = answers_of("descriptor", self._path, trajectories)
        shape = (len(trajectories), len(self.steps), -1)
        sampled = {PATH: paths.astype(np.float32, copy=False).reshape(shape)}
        if not self.descriptor.assess:
            totals = (trajectory.rewards.cumsum() for trajectory in trajectories)
            sampled[PATH_RETURN] = np.array(
                [own.take(self.steps - 1, mode="clip") for own in totals]
            )
        return sampled

    def _from_recording(self, recording: Recording, field: str) -> np.ndarray:
        values = recording.field(field)
        episodes, frames = values.shape[:2]
        places = np.minimum(self.steps, recording.played.steps[:, None])
        places += frames * np.arange(episodes)[:, None]
        return values.reshape(episodes * frames, -1).take(places.ravel(), axis=0)

    def _path(self, trajectory: Trajectory) -> np.ndarray:
        path, function = self.descriptor.path, self.descriptor.function
        if path is None:
            assert function is not None
            steps = self.steps[: self.steps.searchsorted(trajectory.steps) + 1].tolist()
            taken = np.array([function(trajectory.until(step)) for step in steps])
            return taken.take(np.arange(len(self.steps)), axis=0, mode="clip")
        whole = np.asarray(trajectory.infos[path] if isinstance(path, str) else path(trajectory))
        if len(whole) != trajectory.steps + 1:
            raise UserCodeError(
                f"The path {name_of(path)} has {len(whole)} rows. It needs {trajectory.steps + 1}: "
                "one for the reset, and one for each step."
            )
        return whole.take(self.steps, axis=0, mode="clip")
