"""The k nearest neighbours of a batch, among itself and a large, slowly changing set of points."""

import numpy as np
from scipy.spatial import KDTree

from shine_envs.compiled.jit import kernel

_MAX_TREE_DIMENSIONS = 8


@kernel
def _scan(
    points: np.ndarray,
    own: np.ndarray,
    columns: np.ndarray,
    labels: np.ndarray,
    hamming: bool,
    nearest: np.ndarray,
    nearest_labels: np.ndarray,
) -> None:
    """Merges candidates, given as (measures, candidates), into each point's ascending list.

    Distances are squared, or counts of differences. Point i skips the two labels `own[i]`.
    """
    gaps, last = np.empty(len(labels)), nearest.shape[1] - 1
    for index, point in enumerate(points):
        gaps[:] = 0
        for axis, column in enumerate(columns):
            coordinate = point[axis]
            if hamming:
                for candidate in range(len(gaps)):
                    gaps[candidate] += column[candidate] != coordinate
            else:
                for candidate in range(len(gaps)):
                    gaps[candidate] += (column[candidate] - coordinate) ** 2
        best, best_labels = nearest[index], nearest_labels[index]
        worst = best[last]
        for candidate, gap in enumerate(gaps):
            if gap < worst and own[index, 0] != labels[candidate] != own[index, 1]:
                place = last
                while place > 0 and best[place - 1] > gap:
                    best[place], best_labels[place] = best[place - 1], best_labels[place - 1]
                    place -= 1
                best[place], best_labels[place] = gap, labels[candidate]
                worst = best[last]


class Neighbours:
    """A queue of points with their objectives, numbered in order of arrival.

    A k-d tree covers the middle of the queue. Points that came after it was built, and those that
    will soon leave, are scanned directly, so the tree is seldom rebuilt.
    """

    def __init__(self, measure_dim: int, hamming: bool) -> None:
        self._hamming = hamming
        self._points, self._objectives = np.empty((0, measure_dim)), np.empty(0)
        self._offset = self.first = self.end = 0  # Number `_offset` is in row 0.
        self._tree: KDTree | None = None
        self._tree_first = self._tree_end = 0
        self._has_dropped = False

    def extend(self, points: np.ndarray, objectives: np.ndarray) -> None:
        if self.end + len(points) - self._offset > len(self._points):
            held, spare = self._rows(self.first, self.end), self.end - self.first + 2 * len(points)
            self._points = np.pad(self._points[held], ((0, spare), (0, 0)))
            self._objectives = np.pad(self._objectives[held], (0, spare))
            self._offset = self.first
        rows = self._rows(self.end, self.end + len(points))
        self._points[rows], self._objectives[rows] = points, objectives
        self.end += len(points)

    def drop_oldest(self, count: int) -> None:
        self.first += count
        self._has_dropped |= count > 0

    def _rows(self, first: int, end: int) -> slice:
        return slice(first - self._offset, end - self._offset)

    def _refresh_tree(self) -> None:
        slack = int(10 * (self.end - self.first) ** 0.5) + 500
        if self._tree_first >= self.first and self.end - self._tree_end <= slack:
            return
        first = self.first + slack // 2 * self._has_dropped
        suits = not self._hamming and self._points.shape[1] <= _MAX_TREE_DIMENSIONS
        self._tree, self._tree_first, self._tree_end = None, self.first, self.first
        if suits and self.end - first > slack:
            points = self._points[self._rows(first, self.end)].copy()
            self._tree = KDTree(points, balanced_tree=False, compact_nodes=False)
            self._tree_first, self._tree_end = first, self.end

    def nearest(
        self, points: np.ndarray, k: int, own: np.ndarray, *, among_batch: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's k least distances, padded with infinity, and the neighbours' numbers.

        Point i of the batch has the number `end + i`, and also `own[i]` if it is in the queue.
        """
        self._refresh_tree()
        points = np.array(points, float, order="C")
        gaps, labels = np.full((len(points), k), np.inf), np.full((len(points), k), self.first)
        if self._tree is not None:
            found, places = self._tree.query(points, k + 1)
            places = np.minimum(places, self._tree.n - 1) + self._tree_first
            keep = np.argsort(places == own[:, None], axis=1, kind="stable")[:, :k]
            gaps = np.take_along_axis(found, keep, 1) ** 2
            labels = np.take_along_axis(places, keep, 1)
        loose = np.r_[self.first : self._tree_first, self._tree_end : self.end]
        candidates = self._points[loose - self._offset]
        in_batch = self.end + np.arange(len(points))
        if among_batch:
            candidates, loose = np.vstack([points, candidates]), np.r_[in_batch, loose]
        columns, skipped = np.ascontiguousarray(candidates.T), np.column_stack([in_batch, own])
        _scan(points, skipped, columns, loose, self._hamming, gaps, labels)
        return gaps if self._hamming else np.sqrt(gaps), labels

    def objectives(self, labels: np.ndarray, batch_objectives: np.ndarray) -> np.ndarray:
        in_batch = labels >= self.end
        values = np.empty(labels.shape)
        values[in_batch] = batch_objectives[labels[in_batch] - self.end]
        values[~in_batch] = self._objectives[labels[~in_batch] - self._offset]
        return values
