"""`Problem`: what a run or a study needs to know of the thing that it searches."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
lazy import neat

from shine_envs.behaviour import Descriptor, Outcome

# A batch of genomes, or of float vectors as rows.
type Solutions = Sequence[Any] | np.ndarray
# Named arrays, each with a row for each solution.
type Evaluation = dict[str, np.ndarray]


class Problem(ABC):
    """Scores batches of solutions. A result depends on nothing but the solution and the seed.

    A subclass sets `name`, `descriptor` and `solution_dim`, and defines `evaluate`.

    Attributes:
        name: What summaries and plots call it.
        descriptor: The ranges, labels and metric of the measures.
        reporting: Those of the measures by which a run is judged, if they are other ones.
        solution_dim: The length of a solution that is a float vector.
        targets: A name for each assessment.
        goal: If it is not None, a target is solved when its mean assessment is at least this.
        is_noisy: Whether the seed may matter.
        episodes: How many episodes one evaluation of one solution takes.
        optional_fields: The (shape, dtype) of each further array that `evaluate` can give.
    """

    name: str
    descriptor: Descriptor
    reporting: Descriptor | None = None
    solution_dim: int
    targets: tuple[str, ...] = ("objective",)
    goal: float | None = None
    is_noisy: bool = False
    episodes: int = 1
    optional_fields: Mapping[str, tuple[Any, Any]] = {}

    @abstractmethod
    def evaluate(
        self, solutions: Solutions, seed: int = 0, fields: Collection[str] = ()
    ) -> Evaluation:
        """Scores a batch of n solutions.

        Args:
            solutions: Genomes, or an (n, solution_dim) array.
            seed: Fixes everything random.
            fields: Those of `optional_fields` that are wanted.

        Returns:
            The four arrays of an `Outcome`, the `fields`, and, if there is a `reporting`
            descriptor, its measures as `reported`.
        """

    def __call__(self, solutions: Solutions, seed: int = 0) -> Outcome:
        """Scores a batch, and gives what `Scheduler.tell` takes."""
        evaluation = self.evaluate(solutions, seed)
        return Outcome._make(evaluation[name] for name in Outcome._fields)

    def trials(self, solutions: Solutions, seeds: Sequence[int]) -> Evaluation:
        """`evaluate` under each of the seeds. The arrays have the shapes (n, seeds, ...)."""
        each = [self.evaluate(solutions, seed) for seed in seeds]
        return {name: np.stack([one[name] for one in each], axis=1) for name in each[0]}

    @property
    def ranges(self) -> Sequence[tuple[float, float]] | None:
        """A (low, high) pair for each measure, if they are known."""
        return self.descriptor.ranges

    @cached_property
    def measure_dim(self) -> int:
        """The number of measures."""
        if self.ranges:
            return len(self.ranges)
        return self(np.zeros((1, self.solution_dim))).measures.shape[1]

    @property
    def neat_config(self) -> neat.Config | None:
        """How to breed genomes, or None if solutions can only be float vectors."""
        return None

    @property
    def path_steps(self) -> np.ndarray:
        """The steps at which the optional field `path` has the measures, if there is one."""
        return np.empty(0, int)

    def digest(self, solutions: Solutions) -> int:
        """A CRC-32 of a batch, by which a resumed run knows that it asks for the same again."""
        return zlib.crc32(np.ascontiguousarray(solutions, float).data)

    def pack(self, solutions: Solutions) -> dict[str, np.ndarray]:
        """A batch as arrays of numbers, for a run folder."""
        return {"solution": np.asarray(solutions, float)}
