"""Where a problem's float vectors lie, and the queue of vectors that a search starts from."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from shine_qd.problems.base import Problem
from shine_qd.problems.function import FunctionProblem

# For the weights of a network.
_STRATEGY_STEP, _MUTATION_STEP = 0.5, 0.2


class VectorSpace(NamedTuple):
    """Where a problem's vectors lie. Each array has the shape (solution_dim,).

    Attributes:
        x0: Where a search starts.
        lower_bounds: The least value of each coordinate, which may be minus infinity.
        upper_bounds: The greatest.
        step_size: The default sigma of an evolution strategy.
        mutation_size: The default sigma of a mutation.
    """

    x0: np.ndarray
    lower_bounds: np.ndarray
    upper_bounds: np.ndarray
    step_size: float
    mutation_size: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """A function's own space; for any other problem, an unbounded one round the origin."""
        if isinstance(problem, FunctionProblem):
            step = problem.step_size
            return cls(problem.x0, problem.lower_bounds, problem.upper_bounds, step, step)
        endless = np.full(problem.solution_dim, np.inf)
        return cls(
            np.zeros(problem.solution_dim), -endless, endless, _STRATEGY_STEP, _MUTATION_STEP
        )

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.upper_bounds - self.lower_bounds).all())

    @property
    def scales(self) -> np.ndarray:
        """Each coordinate's steps are in proportion to the width of its bounds. The mean is 1."""
        widths = self.upper_bounds - self.lower_bounds
        return widths / widths.mean() if self.is_bounded else np.ones(len(widths))

    def clip(self, vectors: np.ndarray) -> np.ndarray:
        return np.clip(vectors, self.lower_bounds, self.upper_bounds)


class Starters:
    """Vectors that wait to be evaluated before an emitter's own."""

    def __init__(self, lower_bounds: np.ndarray, upper_bounds: np.ndarray) -> None:
        self._bounds = lower_bounds, upper_bounds
        self.waiting = np.empty((0, len(lower_bounds)))

    def put(self, solutions: ArrayLike) -> None:
        """Replaces the queue. Vectors outside the bounds are moved onto them."""
        length = self.waiting.shape[1]
        wanted = f"The solutions to start from must be finite vectors of length {length}"
        try:
            vectors = np.asarray(solutions, float)
        except TypeError, ValueError:
            raise ValueError(f"{wanted}, not genomes or other objects.") from None
        if vectors.shape == (0,):
            vectors = vectors.reshape(0, length)
        if vectors.shape[1:] != (length,) or not np.isfinite(vectors).all():
            raise ValueError(f"{wanted}; these have the shape {vectors.shape}.")
        self.waiting = np.clip(vectors, *self._bounds)

    def overwrite(self, batch: np.ndarray) -> int:
        """Writes the next vectors over the first rows of a batch, and returns how many."""
        taken, self.waiting = self.waiting[: len(batch)], self.waiting[len(batch) :]
        batch[: len(taken)] = taken
        return len(taken)
