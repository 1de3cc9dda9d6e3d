"""The SHINE archive: Smith (2017), section 5.3."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from shine_envs.checks import bounds, look_up, number, whole_number
from shine_qd.archives.base import StoredArchive
from shine_qd.archives.equations import (
    SORTINGS,
    Leaves,
    Sorting,
    thesis_capacity,
    thesis_weight,
    worst_objective,
)
from shine_qd.archives.frontier import area, focused_weights
from shine_qd.archives.roulette import Roulette
from shine_qd.archives.store import Batch, grown
from shine_qd.archives.tree import CORNER, HIGH, LOW, Tree

MAX_ALPHA = 40  # Deeper cells would be narrower than float64 can tell apart.
_MAX_GROWTH = 60


class ShineArchive(StoredArchive):
    """Keeps representatives in the leaves of a tree that divides where points are dense.

    `len`, `data` and iteration cover all representatives, and `index` is the leaf of each.
    `retrieve` and `stats` go by each leaf's best representative.

    `add` returns `status` (2: the first in its leaf; 1: kept; 0: not kept) and `value`. Under
    objective sorting the value is the gain over the leaf's best, as in a `GridArchive`. Otherwise
    it is the leaf's selection weight, raised by up to a tenth for a better place within the leaf.

    Args:
        ranges: (low, high) for each measure. A point outside goes to the nearest edge cell.
        alpha: The greatest depth of the tree.
        beta: The most points that a leaf takes before it divides.
        sorting: d(x) of Eq. 5.2, of which the lowest stay: "corner", "objective", or a function of
            (objective, measures, outer corners).
        capacity: A function of (depth, alpha, measure_dim) in place of Eq. 5.1.
        weight: A function of `Leaves` in place of Eq. 5.3: each representative's share.
        inherit: Whether the representatives of a leaf that divides pass to its children, or go.
        focus: The share of `sample_elites` that leans towards good leaves, by `focused_weights`
            with `focus_power`. Given an extra field `assessments`, it leans towards each of them
            in place of the objective, leaving out those that a field `solved` has flagged.
        grow: Whether the root doubles to take in a point outside it. Depths and alpha then rise
            by one, so the finest cells keep their size.
        **options: `solution_dim`, `seed`, `extra_fields`, `qd_score_offset` and the dtypes.
    """

    def __init__(
        self,
        *,
        ranges: Sequence[tuple[float, float]],
        alpha: int = 7,
        beta: int = 80,
        sorting: str | Sorting = "corner",
        capacity: Callable[[int, int, int], int] = thesis_capacity,
        weight: Callable[[Leaves], np.ndarray] = thesis_weight,
        inherit: bool = True,
        focus: float = 0.0,
        focus_power: float = 1.0,
        grow: bool = False,
        **options: Any,
    ) -> None:
        self._ranges = bounds(ranges)
        self._first_alpha = whole_number("alpha", alpha, 1, MAX_ALPHA)
        self.beta = whole_number("beta", beta, 1)
        self._sorting = sorting if callable(sorting) else look_up("sorting", sorting, SORTINGS)
        self._capacity, self._weight, self._grows = capacity, weight, grow
        self._inherits = inherit
        self._focus = number("focus", focus, 0, 1)
        self._focus_power = number("focus_power", focus_power, 0, 5)
        super().__init__(measure_dim=len(self._ranges), **options)

    def clear(self) -> None:
        super().clear()
        self._tree, self._roulette = Tree(self._ranges), Roulette()
        self._set_alpha(self._first_alpha)
        self._populations = np.zeros(1, np.int64)
        self._best_rows = np.zeros(1, np.int64)  # Known only for the leaves not in `_stale`.
        self._stale: set[int] = set()
        # Of each leaf that can still divide: its points, end to end.
        self._points: dict[int, list[float]] = {}
        # Of each leaf: a heap of (-d(x), arrival, row), with the weakest on top.
        self._heaps: dict[int, list[tuple[float, int, int]]] = {}
        self._arrivals = 0
        self._solved: Any = np.False_

    def _set_alpha(self, alpha: int) -> None:
        self.alpha = alpha
        self._capacities = [
            whole_number("A leaf's capacity", self._capacity(depth, alpha, self.measure_dim), 1)
            for depth in range(alpha + 1)
        ]

    @property
    def lower_bounds(self) -> np.ndarray:
        return self._tree.boxes[0, LOW].astype(self.dtypes["measures"])

    @property
    def upper_bounds(self) -> np.ndarray:
        return self._tree.boxes[0, HIGH].astype(self.dtypes["measures"])

    @property
    def interval_size(self) -> np.ndarray:
        return self.upper_bounds - self.lower_bounds

    @property
    def cells(self) -> int:
        """The number of leaves that exist."""
        return len(self._tree.leaves())

    def leaves(self) -> Batch:
        """Each leaf's `index`, `lower_bounds`, `upper_bounds`, `depth`, `population`, number of
        `representatives`, and their best `objective` (NaN if it has none)."""
        leaves = self._tree.leaves()
        rows, described = self._best_of(leaves), self._describe(leaves)
        return {
            "index": leaves,
            "lower_bounds": self._tree.boxes[leaves, LOW],
            "upper_bounds": self._tree.boxes[leaves, HIGH],
            "depth": described.depth,
            "population": described.population,
            "representatives": described.representatives,
            "objective": np.where(rows >= 0, self._store.columns["objective"][rows], np.nan),
        }

    def index_of(self, measures: Any) -> np.ndarray:
        """The leaf of each point, or -1 where no point has landed yet."""
        return self._tree.locate(self._checked("measures", measures), create=False).astype(np.int32)

    def index_of_single(self, measures: Any) -> int:
        return int(self.index_of(np.asarray(measures)[None])[0])

    def _add(self, batch: Batch) -> Batch:
        """Algorithm 3: the whole batch shapes the tree (line 8), and then competes (line 10)."""
        measures, objective = batch["measures"], batch["objective"]
        changed = self._cover(measures) if self._grows and len(measures) else set()
        leaves = self._tree.locate(measures, create=True)
        crowded = self._count(leaves, measures)
        if crowded:
            changed |= self._divide(crowded)
            leaves = self._tree.locate(measures, create=False)
        batch["index"] = leaves.astype(np.int32)
        if "solved" in batch:
            self._solved = self._solved | batch["solved"].any(axis=0)

        keys = self._sorting(objective, measures, self._tree.boxes[leaves, CORNER])
        if self._sorting is worst_objective:
            rows = self._best_of(leaves)
            value = objective - np.where(rows >= 0, self._store.columns["objective"][rows], 0)
        arrivals = range(self._arrivals, self._arrivals + len(leaves))
        self._arrivals += len(leaves)
        status = self._compete(leaves, keys, arrivals, self._store.put(batch).tolist())

        touched = np.concatenate([leaves, np.array(sorted(changed), int)])
        weights = self._reweigh(touched)
        if self._sorting is not worst_objective:
            diagonal = np.linalg.norm(self._tree.boxes[0, HIGH] - self._tree.boxes[0, LOW])
            place = np.tanh(keys * 2.0 ** self._tree.depths[leaves] / diagonal)
            value = weights[: len(leaves)] * (1.05 - 0.05 * place)
        return {"status": np.array(status, np.int32), "value": value.astype(objective.dtype)}

    def _count(self, leaves: np.ndarray, measures: np.ndarray) -> set[int]:
        """Counts points into their leaves, and returns the leaves that must divide."""
        self._populations = grown(self._populations, len(self._tree))
        np.add.at(self._populations, leaves, 1)
        divisible = self._tree.depths[leaves] < self.alpha
        for leaf, point in zip(
            leaves[divisible].tolist(), measures[divisible].tolist(), strict=True
        ):
            self._points.setdefault(leaf, []).extend(point)
        return set(leaves[divisible & (self._populations[leaves] > self.beta)].tolist())

    def _divide(self, crowded: set[int]) -> set[int]:
        """Section 5.3.3.2. Returns the vertices whose representatives have changed."""
        displaced, changed = [], set(crowded)
        while crowded:
            coordinates = []
            for leaf in sorted(crowded):
                self._tree.split(leaf)
                coordinates += self._points.pop(leaf)
                displaced += self._heaps.pop(leaf, [])
            points = np.array(coordinates).reshape(-1, self.measure_dim)
            crowded = self._count(self._tree.locate(points, create=True), points)
        if not self._inherits:
            self._store.drop([row for _, _, row in displaced])
        elif displaced:
            displaced.sort(key=lambda entry: entry[1])
            _, arrivals, rows = zip(*displaced, strict=True)
            objective, measures = self._store.take(
                np.array(rows), ("objective", "measures"), "tuple"
            )
            leaves = self._tree.locate(measures, create=False)
            self._store.columns["index"][list(rows)] = leaves
            keys = self._sorting(objective, measures, self._tree.boxes[leaves, CORNER])
            self._compete(leaves, keys, arrivals, rows)
            changed.update(leaves.tolist())
        return changed

    def _compete(
        self, leaves: np.ndarray, keys: np.ndarray, arrivals: Sequence[int], rows: Sequence[int]
    ) -> list[int]:
        """Eq. 5.2, for stored rows in turn; the losers are dropped. Returns each one's status."""
        status, losers, homes = [], [], leaves.tolist()
        entries = zip((-keys).tolist(), arrivals, rows, strict=True)
        for leaf, depth, entry in zip(
            homes, self._tree.depths[leaves].tolist(), entries, strict=True
        ):
            heap = self._heaps.setdefault(leaf, [])
            if len(heap) < self._capacities[depth]:
                status.append(1 if heap else 2)
                heapq.heappush(heap, entry)
            else:
                # On a tie the older one leaves, as d(x) <= d(w) requires.
                loser = heapq.heappushpop(heap, entry)
                status.append(0 if loser is entry else 1)
                losers.append(loser[2])
        self._store.drop(losers)
        self._stale.update(homes)
        return status

    def _cover(self, measures: np.ndarray) -> set[int]:
        """Grows the root until it holds the points. Returns the vertices whose depth changed."""
        alpha = self.alpha
        for point in (measures.min(axis=0), measures.max(axis=0)):
            while (
                self.alpha < self._first_alpha + _MAX_GROWTH
                and ((point < self._tree.boxes[0, LOW]) | (point > self._tree.boxes[0, HIGH])).any()
            ):
                old_root = self._tree.grow(point)
                self._set_alpha(self.alpha + 1)
                self._populations = grown(self._populations, len(self._tree))
                self._populations[old_root] = self._populations[0]
                if 0 in self._heaps:
                    self._heaps[old_root] = self._heaps.pop(0)
                    self._points[old_root] = self._points.pop(0)
                    self._store.columns["index"][:] = old_root
                    self._stale.add(old_root)
        return set(range(len(self._tree))) if self.alpha > alpha else set()

    def _describe(self, leaves: np.ndarray) -> Leaves:
        sizes = np.array([len(self._heaps.get(leaf, ())) for leaf in leaves.tolist()], int)
        depths, populations = self._tree.depths[leaves], self._populations[leaves]
        return Leaves(depths, populations, sizes, self.alpha, self.beta, self.measure_dim)

    def _reweigh(self, vertices: np.ndarray) -> np.ndarray:
        """Updates the roulette, and returns the weight of one representative of each vertex."""
        described = self._describe(vertices)
        with np.errstate(divide="ignore", invalid="ignore"):  # Some have no representatives.
            weights = np.where(described.representatives > 0, self._weight(described), 0.0)
        self._roulette.set(vertices, weights * described.representatives)
        return weights

    def _draw_rows(self, count: int, replace: bool) -> np.ndarray:
        if not replace:
            rows = self._store.rows()
            leaves = self._store.columns["index"][rows]
            weights = self._roulette.weights[leaves] / self._describe(leaves).representatives
            return self._rng.choice(rows, count, replace=False, p=weights / weights.sum())
        on_wheel, in_leaf = self._rng.random((2, count))
        leaves = self._roulette.spin(on_wheel)
        if self._focus:
            focused = self._rng.random(count) < self._focus
            leaves[focused] = self._focused_leaves(on_wheel[focused])
        heaps = map(self._heaps.__getitem__, leaves.tolist())
        picks = zip(heaps, in_leaf.tolist(), strict=True)
        return np.array([heap[int(share * len(heap))][2] for heap, share in picks], int)

    def _focused_leaves(self, shares: np.ndarray) -> np.ndarray:
        leaves = np.flatnonzero(self._roulette.weights)
        columns = self._store.columns
        scores = columns.get("assessments", columns["objective"])[self._best_of(leaves)]
        scores = scores.reshape(len(leaves), -1)
        if "assessments" in columns and 0 < self._solved.sum() < self._solved.size:
            scores = scores[:, ~self._solved]
        areas = area(self._tree.depths[leaves], self.measure_dim)
        weights = focused_weights(self._roulette.weights[leaves], areas, scores, self._focus_power)
        totals = weights.cumsum()
        return leaves[totals.searchsorted(shares * totals[-1])]

    def _best_of(self, leaves: np.ndarray) -> np.ndarray:
        """The row of each leaf's best representative, or -1."""
        self._best_rows = grown(self._best_rows, len(self._tree))
        objective = self._store.columns["objective"]
        for leaf in self._stale:
            heap = self._heaps.get(leaf, [])
            if heap and self._sorting is worst_objective:
                self._best_rows[leaf] = max(heap)[2] + 1
            else:
                rows = [entry[2] for entry in heap]
                self._best_rows[leaf] = max(rows, key=objective.__getitem__, default=-1) + 1
        self._stale.clear()
        return np.where(leaves >= 0, self._best_rows[leaves] - 1, -1)  # Zeros stand for "none".

    def _rows_at(self, measures: np.ndarray) -> np.ndarray:
        return self._best_of(self._tree.locate(measures, create=False))

    def _cell_objectives(self) -> tuple[np.ndarray, float, int]:
        """Coverage is the share of the root's volume that lies in occupied leaves."""
        leaves = self.leaves()
        occupied = leaves["representatives"] > 0
        volume = (0.5 ** (leaves["depth"][occupied] * float(self.measure_dim))).sum()
        return leaves["objective"][occupied], volume, len(occupied)
