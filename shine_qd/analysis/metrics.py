"""The papers' measures of performance, diversity and illumination.

A *map* holds the best objective in each cell of a grid, and NaN where no solution has landed.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import jensenshannon

GRID = 30  # Thesis section 5.4.8.
_GENERATIONS_AT_ONCE = 256


def cells_of(measures: ArrayLike, ranges: ArrayLike, size: int = GRID) -> np.ndarray:
    """The flat index of each point's cell (section 4.4.7), or -1 outside the ranges."""
    points, (low, high) = np.asarray(measures, float), np.asarray(ranges, float).T
    inside = ((low <= points) & (points <= high)).all(axis=-1)
    places = np.floor(size * (points - low) / (high - low)).clip(0, size - 1).astype(int)
    return np.where(inside, places @ size ** np.arange(len(low))[::-1], -1)


def best_map(
    objective: ArrayLike, measures: ArrayLike, ranges: ArrayLike, size: int = GRID
) -> np.ndarray:
    cells, shape = cells_of(measures, ranges, size), (size,) * len(np.asarray(ranges))
    best = np.full(np.prod(shape), np.nan)
    np.fmax.at(best, cells[cells >= 0], np.asarray(objective, float)[cells >= 0])
    return best.reshape(shape)


def success_probability(solved_at: ArrayLike, generations: int) -> np.ndarray:
    """Section 4.4.6: the share of runs solved by generation 1, 2, ...; None or NaN is never."""
    times = np.asarray(solved_at, float)
    return np.searchsorted(np.sort(times), np.arange(1, generations + 1), "right") / len(times)


def exits_found(solved: ArrayLike) -> np.ndarray:
    """From (generations, population, exits) flags: the exits reached by each generation."""
    return np.logical_or.accumulate(np.any(solved, axis=1)).sum(axis=1)


def coverage(measures: ArrayLike, ranges: ArrayLike, size: int = GRID) -> float:
    """Eq. 4.7."""
    cells = cells_of(measures, ranges, size)
    return len(np.unique(cells[cells >= 0])) / size ** len(np.asarray(ranges))


def _uniformity(counts: np.ndarray) -> Any:
    with np.errstate(invalid="ignore"):
        return 1 - jensenshannon(counts, np.ones_like(counts), axis=-1) ** 2


def exploration_uniformity(measures: ArrayLike, ranges: ArrayLike, size: int = GRID) -> float:
    """Eq. 4.8 for one population, with the divergence in nats. NaN if no point is inside."""
    cells, total = cells_of(measures, ranges, size), size ** len(np.asarray(ranges))
    return float(_uniformity(np.bincount(cells[cells >= 0], minlength=total).astype(float)))


def qd_score(one_map: ArrayLike) -> float:
    """Eq. 2.7."""
    return float(np.nansum(np.asarray(one_map)))


def global_performance(one_map: ArrayLike) -> float:
    """Eq. 5.6."""
    return float(np.fmax.reduce(np.ravel(one_map)))


def pooled_map(maps: ArrayLike) -> np.ndarray:
    """The best of all the maps in each cell: O of Eq. 5.7."""
    return np.fmax.reduce(maps)


def _shares(one_map: ArrayLike, pooled: ArrayLike) -> np.ndarray:
    """m / O over the cells of O, and NaN where m is empty. Reaching O scores 1, even at 0."""
    filled = ~np.isnan(pooled)
    own, best = np.asarray(one_map)[filled], np.asarray(pooled)[filled]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(own == best, 1, own / best)


def reliability(one_map: ArrayLike, pooled: ArrayLike) -> float:
    """Eq. 5.7. Like `precision`, it needs objectives of 0 or more."""
    return float(np.nan_to_num(_shares(one_map, pooled)).mean())


def precision(one_map: ArrayLike, pooled: ArrayLike) -> float:
    """Eq. 5.8."""
    return float(pd.Series(_shares(one_map, pooled)).mean())


def map_coverage(one_map: ArrayLike, pooled: ArrayLike) -> float:
    """Eq. 5.9."""
    return float((~np.isnan(_shares(one_map, pooled))).mean())


def progress(record: np.ndarray, ranges: Any) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """A run's measures in each generation, and its final maps of `best` and of `visits`.

    The grid spans the first two measures. Without ranges there is none.
    """
    objective = record["objective"]
    curves = {
        "generation": np.arange(1, len(record) + 1),
        "best_objective": np.maximum.accumulate(objective.max(axis=1)),
        "mean_objective": objective.mean(axis=1),
        "targets_found": exits_found(record["solved"]),
    }
    on_grid = np.full((3, len(record)), np.nan)
    maps = {}
    if ranges is not None:
        ranges = np.array(ranges[:2], float)
        shape, total = (GRID,) * len(ranges), GRID ** len(ranges)
        best, visits = np.full((1, total), np.nan), np.zeros(total, int)
        for first in range(0, len(record), _GENERATIONS_AT_ONCE):
            part = slice(first, first + _GENERATIONS_AT_ONCE)
            cells = cells_of(record["measures"][part, :, :2], ranges)
            inside = cells >= 0
            places = (np.arange(len(cells))[:, None] * total + cells)[inside]
            counts = np.bincount(places, minlength=len(cells) * total).reshape(-1, total)
            bests = np.full(counts.shape, np.nan)
            bests[0] = best[-1]
            np.fmax.at(bests.reshape(-1), places, objective[part][inside])
            best, visits = np.fmax.accumulate(bests), visits + counts.sum(axis=0)
            filled = (~np.isnan(best)).mean(axis=1)
            on_grid[:, part] = filled, np.nansum(best, axis=1), _uniformity(counts.astype(float))
        maps = {"best": best[-1].reshape(shape), "visits": visits.reshape(shape), "ranges": ranges}
    names = ("coverage", "qd_score", "uniformity")
    return pd.DataFrame(curves | dict(zip(names, on_grid, strict=True))), maps
