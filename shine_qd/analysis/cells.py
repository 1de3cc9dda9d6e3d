"""The cells in which coverage and QD-score are counted: a regular grid, or a CVT."""

import functools
import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.vq import kmeans2, vq

_SAMPLES_PER_CELL = 20
_LLOYD_STEPS = 10
_DISTANCES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Cells:
    """A division of a box of measures into cells.

    Attributes:
        ranges: (measures, 2): the box. A point outside it is in no cell.
        shape: The shape of a map: a grid's cells along each measure, or (cells,) for a CVT.
        centroids: (cells, measures) for a CVT, and None for a grid.
    """

    ranges: np.ndarray
    shape: tuple[int, ...]
    centroids: np.ndarray | None = None

    @classmethod
    def grid(cls, ranges: ArrayLike, size: ArrayLike) -> Cells:
        """A regular grid, with `size` cells along every measure, or a size for each."""
        box = np.asarray(ranges, float)
        return cls(box, tuple(np.broadcast_to(size, len(box)).tolist()))

    @classmethod
    def cvt(cls, ranges: ArrayLike, count: int) -> Cells:
        """A centroidal Voronoi tessellation, which is the same for all runs in the same box."""
        box = np.asarray(ranges, float)
        low, high = box.T
        return cls(box, (count,), low + (high - low) * _unit_centroids(len(box), count))

    @property
    def count(self) -> int:
        """The number of cells."""
        return math.prod(self.shape)

    def index_of(self, measures: ArrayLike) -> np.ndarray:
        """The flat index of the cell of each of the (..., measures) points, or -1 outside."""
        points = np.asarray(measures, float)
        if self.centroids is None:
            index = np.zeros(points.shape[:-1], int)
            for axis, (size, (low, high)) in enumerate(zip(self.shape, self.ranges, strict=True)):
                place = np.floor(size * (points[..., axis] - low) / (high - low))
                index = index * size + place.clip(0, size - 1).astype(int)
        else:
            index = self._nearest(points.reshape(-1, len(self.ranges))).reshape(points.shape[:-1])
        for axis, (low, high) in enumerate(self.ranges):
            index = np.where((low <= points[..., axis]) & (points[..., axis] <= high), index, -1)
        return index

    def _nearest(self, points: np.ndarray) -> np.ndarray:
        """Distances are taken in the unit cube, so that no measure's unit weighs more."""
        low, high = self.ranges.T
        centroids = (self.centroids - low) / (high - low)
        parts = np.array_split(points, len(points) * self.count // _DISTANCES_AT_ONCE + 1)
        nearest = [vq((part - low) / (high - low), centroids)[0] for part in parts]
        return np.concatenate(nearest).astype(int)

    def best_map(self, objective: ArrayLike, index: np.ndarray) -> np.ndarray:
        """The best objective in each cell, or NaN, of points whose cells are `index`."""
        best = np.full(self.count + 1, np.nan)  # The spare last place takes the points outside.
        np.fmax.at(best, index.ravel(), np.asarray(objective, float).ravel())
        return best[:-1].reshape(self.shape)


@functools.cache
def _unit_centroids(dimensions: int, count: int) -> np.ndarray:
    """Lloyd's algorithm on uniform samples of the unit cube, from a fixed seed."""
    samples = np.random.default_rng(0).random((count * _SAMPLES_PER_CELL, dimensions))
    with warnings.catch_warnings(action="ignore"):  # A centroid with no sample stays in place.
        return kmeans2(samples, samples[:count], _LLOYD_STEPS, minit="matrix")[0]
