"""`FunctionProblem`: a plain function of a batch of vectors."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.behaviour import Descriptor
from shine_envs.checks import UserCodeError, call_users, name_of, number, whole_number
from shine_qd.problems.base import Evaluation, Problem, Solutions

MAX_SOLUTION_DIM = 1_000_000
_UNBOUNDED_STEP = 0.1
# With finite bounds, the default step is this share of their mean width.
_STEP_SHARE = 0.02


class FunctionProblem(Problem):
    """A function that scores a batch of float vectors.

    Args:
        function: Takes an (n, solution_dim) array, and returns the objective (n,), which is
            maximised, and the measures (n, m). It gets a copy of the vectors, and what it returns
            is copied, so it may change the one and reuse the other.
        solution_dim: The length of a vector.
        ranges: A (low, high) pair for each measure. Algorithms with a grid need them.
        labels: What plots call the measures.
        bounds: The (low, high) limits of every coordinate, or a pair for each. Either limit may be
            infinite. The named algorithms ask for no vector outside them.
        x0: Where the search starts: a number or a vector. By default it is the middle of each
            coordinate's finite bounds, and otherwise the allowed value nearest to 0.
        step_size: The deviation of a useful step in each coordinate, and so each algorithm's
            default `sigma`. By default it is 2% of the mean width of the bounds,
            or 0.1 unless they are all finite.
        goal: An objective of at least this solves the problem.
        min_objective: The lowest objective of any interest, if it is known: CMA-MAE's floor.
        noisy: If true, the call is `function(vectors, seed)`, with an integer seed from which the
            function must draw all that is random.
        reporting: A function from the vectors to other measures (n, r), by which runs are judged.
            It is given no seed.
        reporting_ranges: A (low, high) pair for each of those.
        reporting_labels: What plots call them.
        name: What summaries and plots call the problem; by default the function's name.

    Raises:
        ValueError: If an argument cannot be used. `evaluate` raises one that gives the function's
            name, file and line if the function raises, or returns a wrong shape, NaN or infinity.
    """

    def __init__(
        self,
        function: Callable[..., tuple[ArrayLike, ArrayLike]],
        *,
        solution_dim: int,
        ranges: Sequence[tuple[float, float]] | None = None,
        labels: Sequence[str] = (),
        bounds: ArrayLike | None = None,
        x0: ArrayLike | None = None,
        step_size: float | None = None,
        goal: float | None = None,
        min_objective: float | None = None,
        noisy: bool = False,
        reporting: Callable[[np.ndarray], ArrayLike] | None = None,
        reporting_ranges: Sequence[tuple[float, float]] | None = None,
        reporting_labels: Sequence[str] = (),
        name: str | None = None,
    ) -> None:
        if not callable(function):
            raise ValueError(f"function must be a function of vectors, not {function!r}.")
        if reporting is not None and not callable(reporting):
            raise ValueError(f"reporting must be a function of vectors, not {reporting!r}.")
        if reporting is None and (reporting_ranges is not None or reporting_labels):
            raise ValueError("reporting_ranges and reporting_labels need a reporting function.")
        if not isinstance(noisy, bool):
            raise ValueError(f"noisy must be True or False, not {noisy!r}.")
        self.function, self.reporting_function, self.is_noisy = function, reporting, noisy
        self.name = name_of(function).partition(" (")[0] if name is None else str(name)
        self.solution_dim = whole_number("solution_dim", solution_dim, 1, MAX_SOLUTION_DIM)
        self.descriptor = _descriptor(function, ranges, labels)
        if reporting is not None:
            self.reporting = _descriptor(reporting, reporting_ranges, reporting_labels)
        self.goal = _optional_number("goal", goal)
        self.min_objective = _optional_number("min_objective", min_objective)
        self.lower_bounds, self.upper_bounds = _limits(bounds, self.solution_dim)
        self.x0 = self._start(x0)
        if step_size is None:
            width = float(np.mean(self.upper_bounds - self.lower_bounds))
            step_size = _STEP_SHARE * width if np.isfinite(width) else _UNBOUNDED_STEP
        self.step_size = number("step_size", step_size, 1e-9)
        # For each function without ranges, how many measures it gave at first.
        self._widths: dict[str, int] = {}

    @cached_property
    def measure_dim(self) -> int:
        """The number of measures. Without `ranges`, the function is tried on `x0`."""
        return len(self.ranges) if self.ranges else self(self.x0[None]).measures.shape[1]

    def evaluate(
        self, solutions: Solutions, seed: int = 0, fields: Collection[str] = ()
    ) -> Evaluation:
        """Scores an (n, solution_dim) array; see `Problem.evaluate`."""
        vectors = self._vectors(solutions)
        seeds = (int(seed),) if self.is_noisy else ()
        result = call_users("function", self.function, vectors.copy(), *seeds)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise UserCodeError(
                f"The function {name_of(self.function)} must return two arrays, the objective and "
                f"the measures, not {_summary(result)}."
            )
        objective = _numbers(self.function, "objective", result[0], (len(vectors),))
        measures = self._measures(self.function, "measures", result[1], vectors, self.descriptor)
        goal = np.inf if self.goal is None else self.goal
        evaluation = {
            "objective": objective,
            "measures": measures,
            "assessments": objective[:, None].copy(),
            "solved": objective[:, None] >= goal,
        }
        if self.reporting_function and self.reporting:
            reported = call_users("reporting function", self.reporting_function, vectors.copy())
            evaluation["reported"] = self._measures(
                self.reporting_function, "reported measures", reported, vectors, self.reporting
            )
        return evaluation

    def _vectors(self, solutions: Solutions) -> np.ndarray:
        wanted = f"{self.name} takes floats of shape (batch, {self.solution_dim})"
        try:
            vectors = np.asarray(solutions, float)
        except TypeError, ValueError:
            raise ValueError(f"{wanted}, not genomes or other objects.") from None
        if vectors.ndim != 2 or vectors.shape[1] != self.solution_dim:
            raise ValueError(f"{wanted}, not {vectors.shape}.")
        return vectors

    def _measures(
        self,
        function: Callable[..., object],
        role: str,
        values: ArrayLike,
        vectors: np.ndarray,
        descriptor: Descriptor,
    ) -> np.ndarray:
        width = len(descriptor.ranges or descriptor.labels) or self._widths.get(role)
        measures = _numbers(function, role, values, (len(vectors), width))
        self._widths[role] = measures.shape[1]
        return measures

    def _start(self, x0: ArrayLike | None) -> np.ndarray:
        low, high = self.lower_bounds, self.upper_bounds
        if x0 is None:
            start, is_finite = np.clip(0.0, low, high), np.isfinite(high - low)
            start[is_finite] = (low[is_finite] + high[is_finite]) / 2
            return start
        try:
            start = np.broadcast_to(np.asarray(x0, float), self.solution_dim).copy()
        except TypeError, ValueError:
            raise ValueError(
                f"x0 must be a number or {self.solution_dim} numbers, not {_summary(x0)}."
            ) from None
        if not (np.isfinite(start) & (low <= start) & (start <= high)).all():
            raise ValueError("x0 must be finite and lie within the bounds.")
        return start


def _descriptor(
    function: Callable[..., Any],
    ranges: Sequence[tuple[float, float]] | None,
    labels: Sequence[str],
) -> Descriptor:
    """Its function is never called; it tells one space of measures from another."""
    if isinstance(labels, str) or not all(isinstance(label, str) for label in labels):
        raise ValueError(f"labels must be a list of names, not {labels!r}.")
    descriptor = Descriptor(function, ranges=ranges, labels=tuple(labels))
    if labels and descriptor.ranges and len(labels) != len(descriptor.ranges):
        raise ValueError(f"There are {len(descriptor.ranges)} ranges, but {len(labels)} labels.")
    return descriptor


def _optional_number(name: str, value: float | None) -> float | None:
    return None if value is None else number(name, value, -1e300)


def _limits(bounds: ArrayLike | None, solution_dim: int) -> tuple[np.ndarray, np.ndarray]:
    try:
        pairs = np.asarray((-np.inf, np.inf) if bounds is None else bounds, float)
    except TypeError, ValueError:
        pairs = np.empty(0)
    if pairs.shape not in ((2,), (solution_dim, 2)):
        raise ValueError(
            f"bounds must be one (low, high) pair or {solution_dim} pairs, not {_summary(bounds)}."
        )
    low, high = np.broadcast_to(pairs, (solution_dim, 2)).T.copy()
    if not (low < high).all():
        raise ValueError("bounds must have each low below its high; use infinity for no limit.")
    return low, high


def _numbers(
    function: Callable[..., object], role: str, values: ArrayLike, shape: tuple[int | None, ...]
) -> np.ndarray:
    """A checked copy of what a function gave. None in `shape` stands for any length above 0."""

    def fault(what: str) -> UserCodeError:
        return UserCodeError(f"The function {name_of(function)} gave {role} {what}.")

    try:
        array = np.asarray(values).astype(float, casting="same_kind")
    except TypeError, ValueError:
        raise fault(f"that cannot be read as real numbers: {_summary(values)}") from None
    fits = array.ndim == len(shape) and all(
        length > 0 if wanted is None else length == wanted
        for length, wanted in zip(array.shape, shape, strict=True)
    )
    if not fits:
        raise fault(f"of shape {array.shape}, not {str(shape).replace('None', 'measures')}")
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise fault(f"with a NaN or an infinity, first in row {row} of the batch: {array[row]}")
    return array


def _summary(value: object) -> str:
    return f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else f"{value!r:.80}"
