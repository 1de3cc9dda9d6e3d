"""The selection rules of `shine-frontier` (docs/algorithms.md), for a `ShineArchive`."""

from functools import partial
from typing import Any

import numpy as np

from shine_envs.checks import number
from shine_qd.archives.equations import Leaves

POWER = 1.5


def area(depth: np.ndarray, measure_dim: int) -> np.ndarray:
    """A leaf's share of the root, in at most two measures: volumes would starve the deep leaves."""
    return 0.5 ** (depth * float(min(measure_dim, 2)))


def sparseness_weight(leaves: Leaves, power: float = POWER) -> np.ndarray:
    """A leaf is drawn by (area / visits) ** power, and its representatives share that equally."""
    return (
        area(leaves.depth, leaves.measure_dim) / leaves.population
    ) ** power / leaves.representatives


def focused_weights(
    weights: np.ndarray, areas: np.ndarray, objectives: np.ndarray, power: float
) -> np.ndarray:
    """Divides each leaf's weight by (the area of the leaves that are at least as good) ** power.

    Near a goal, that area shrinks with the square of the distance, so each scale of distance gets
    a like share of the draws until it is crowded.
    """
    order = np.argsort(-objectives)
    ranked = objectives[order]
    last_of_tie = np.flatnonzero(np.r_[ranked[1:] != ranked[:-1], True])
    # Areas are powers of two, so these sums are exact, in whatever order ties were sorted.
    covered = np.repeat(areas[order].cumsum()[last_of_tie], np.diff(last_of_tie, prepend=-1))
    focused = np.empty(len(weights))
    focused[order] = weights[order] / covered**power
    return focused / focused.sum()


def _same_capacity(size: int, depth: int, alpha: int, measure_dim: int) -> int:
    return size


def frontier_options(
    *, alpha: int = 8, beta: int = 3, capacity: int = 4, power: float = POWER, focus: float = 0.5
) -> dict[str, Any]:
    """The arguments that turn a `ShineArchive` into that of `shine-frontier`."""
    number("power", power, 0, 5)
    return {
        "alpha": alpha,
        "beta": beta,
        "sorting": "objective",
        "capacity": partial(_same_capacity, capacity),
        "weight": partial(sparseness_weight, power=power),
        "focus": focus,
        "focus_power": power,
    }
