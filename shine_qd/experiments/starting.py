"""Beginning a run from solutions that exist already."""

import os
import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

from shine_qd.experiments.folder import RunFolder
from shine_qd.experiments.settings import Judging
from shine_qd.experiments.summary import cells_for
from shine_qd.networks.storage import unpack_solutions
from shine_qd.problems.base import Problem, Solutions

# A run folder or its path; or genomes or float vectors, the best first.
type StartFrom = str | os.PathLike[str] | RunFolder | Solutions
# More from a folder would use up much of a run's budget before it bred anything.
MOST_FROM_A_FOLDER = 10_000


def _solutions_of(folder: RunFolder) -> np.ndarray:
    """The champions, and then the archive's other solutions from best to worst."""
    champions, held = folder.champions(), folder.archive()
    order = np.argsort(-held["objective"], kind="stable")
    if len(order) > MOST_FROM_A_FOLDER:
        order = _spread(order, held["measures"])
    if not len(order):
        return champions["solution"]
    return np.concatenate([champions["solution"], held["solution"][order]])


def _spread(order: np.ndarray, measures: np.ndarray) -> np.ndarray:
    """Thins the order: it keeps the best of each cell, then the second best, and so on."""
    low, high = measures.min(axis=0), measures.max(axis=0)
    cells = cells_for(Judging(), list(zip(low, np.where(high > low, high, low + 1), strict=True)))
    assert cells is not None
    index = cells.index_of(measures[order])
    rank = pd.Series(index).groupby(index).cumcount().to_numpy()
    return order[np.sort(np.argsort(rank, kind="stable")[:MOST_FROM_A_FOLDER])]


def packed_start(source: StartFrom, problem: Problem) -> dict[str, np.ndarray]:
    """The solutions to begin from, each once, as the arrays of `start.npz`.

    Raises:
        ValueError: If there are none, or they are not solutions of this problem.
    """
    if isinstance(source, str | os.PathLike):
        source = RunFolder(source)
    solutions = _solutions_of(source) if isinstance(source, RunFolder) else source
    if not hasattr(solutions, "__len__") or not len(solutions):
        raise ValueError("start_from must be a run folder, or a list of one solution or more.")
    misfit = f"The solutions of start_from do not fit {problem.name}"
    try:
        _check_kind(solutions, problem)
        digests = [problem.digest(solutions[row : row + 1]) for row in range(len(solutions))]
        firsts = np.sort(np.unique(digests, return_index=True)[1])
        return problem.pack([solutions[row] for row in firsts])
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{misfit}: {error}") from None


def _check_kind(solutions: Solutions, problem: Problem) -> None:
    if np.ndim(solutions[0]) == 0:
        if problem.neat_config is None:
            raise ValueError(f"it takes rows of {problem.solution_dim} numbers, and no genomes.")
    elif np.shape(solutions)[1:] != (problem.solution_dim,):
        raise ValueError(
            f"they have {np.size(solutions[0])} numbers each, and it takes {problem.solution_dim}."
        )
    elif not np.isfinite(solutions).all():
        raise ValueError("some of their numbers are NaN or infinite.")


def checksum(start: Mapping[str, np.ndarray]) -> int:
    return zlib.crc32(b"".join(start[name].tobytes() for name in sorted(start)))


def begin_from(
    start: Mapping[str, np.ndarray] | None, problem: Problem, scheduler: Scheduler, population: int
) -> list[np.ndarray]:
    """Hands the solutions to the emitters, if they all have a method `start_from`.

    Returns:
        Otherwise, batches that the run must itself evaluate and add to the archives, from which
        such emitters breed.

    Raises:
        ValueError: If the algorithm breeds another kind of solution.
    """
    if start is None:
        return []
    solutions = unpack_solutions(start)["solution"]
    if solutions.shape[1:] != np.empty(scheduler.archive.solution_dim).shape:
        kinds = ["genomes", "float vectors"]
        given, bred = kinds if solutions.dtype == object else kinds[::-1]
        raise ValueError(
            f"The solutions of start_from are {given}, but this algorithm breeds {bred} on "
            f"{problem.name}. Choose one that breeds {given}."
        )
    emitters = scheduler.emitters
    are_able = all(hasattr(emitter, "start_from") for emitter in emitters)
    for place, emitter in enumerate(emitters):
        share = solutions[place % len(solutions) :: len(emitters)]
        if hasattr(emitter, "start_from"):
            emitter.start_from(share if are_able else share[:1])
        elif isinstance(emitter, EvolutionStrategyEmitter):
            emitter._opt.reset(share[0])  # As it restarts itself; pyribs has no public way.
    if are_able:
        return []
    # Every generation has the same size, so the best fill up the last one.
    rows = np.arange(-(-len(solutions) // population) * population) % len(solutions)
    return list(solutions[rows.reshape(-1, population)])
