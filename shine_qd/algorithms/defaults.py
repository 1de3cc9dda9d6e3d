"""What a run uses when the user names no algorithm or population."""

from collections.abc import Iterator, Mapping
from typing import Any

from shine_qd.algorithms.algorithm import Algorithm, is_for_networks
from shine_qd.algorithms.table import ALGORITHMS
from shine_qd.problems.base import Problem
lazy from shine_qd.emitters.paths import can_carry_kicks

_FUNCTION_POPULATION = 180
_MOST_GRID_MEASURES = 3
# CMA-ES's time for a generation grows with at least the square of this length.
_MOST_CMA_DIM = 1_000


def default_algorithm(problem: Problem, settings: Mapping[str, Any]) -> tuple[str, str]:
    """Chooses an algorithm that suits a problem.

    Args:
        problem: What is to be searched.
        settings: What the user gave. An algorithm that would refuse one is passed over.

    Returns:
        A name in `ALGORITHMS`, and the reason as a clause that can follow "because".
    """
    suited = list(_suited(problem, settings))
    keys = [key for key, value in settings.items() if value is not None and _is_specific(key)]
    for name, reason in suited:
        if all(ALGORITHMS[name].applies(key, settings, problem) for key in keys):
            is_first = name == suited[0][0]
            return name, reason if is_first else f"{suited[0][0]} does not take these settings"
    return suited[-1]  # It will refuse them by name.


def _suited(problem: Problem, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The algorithms that suit a problem, best first."""
    has_networks = problem.neat_config is not None
    is_hamming = problem.descriptor.metric == "hamming"
    has_ranges = settings.get("ranges") is not None or problem.ranges is not None
    if has_networks and problem.is_noisy:
        yield "shine-robust", "an episode's score depends on luck"
    if has_networks and has_ranges and not is_hamming and _has_cheap_paths(problem):
        yield "shine-paths", "the problem is deterministic, and its measures trace a path"
    if not has_networks and has_ranges and not is_hamming:
        if problem.measure_dim <= _MOST_GRID_MEASURES and problem.solution_dim <= _MOST_CMA_DIM:
            yield "cma-mae", "the problem is a function of a short vector, with few measures"
        elif problem.measure_dim <= _MOST_GRID_MEASURES:
            yield "map-elites-line", "the problem is a function of a vector too long for CMA-ES"
    if not is_hamming:
        yield "shine-frontier", "it needs no tuning, whatever the measures"
    else:
        yield "fitness-novelty" if has_networks else "shine-robust", "the distance is Hamming"


def _has_cheap_paths(problem: Problem) -> bool:
    has_path = problem.descriptor.path is not None and len(problem.path_steps) > 0
    is_few = problem.measure_dim <= _MOST_GRID_MEASURES
    return has_path and is_few and not problem.is_noisy and can_carry_kicks(problem.neat_config)


def _is_specific(key: str) -> bool:
    """Whether some algorithms take a setting and others do not."""
    return is_for_networks(key) or any(key in row.settings for row in ALGORITHMS.values())


def default_population(problem: Problem, algorithm: Algorithm | None = None) -> int:
    """How many solutions a generation has, unless the user says.

    Args:
        problem: What is to be searched.
        algorithm: What will search it.

    Returns:
        The algorithm's own number if it has one, or else the NEAT config's `pop_size`, or else 180.
    """
    if algorithm is not None and algorithm.population is not None:
        return algorithm.population
    config = problem.neat_config
    return _FUNCTION_POPULATION if config is None else config.pop_size
