"""The novelty archive: Lehman and Stanley (2011); Smith (2017), section 2.8."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import look_up, number, whole_number
from shine_qd.archives.base import StoredArchive
from shine_qd.archives.neighbours import Neighbours
from shine_qd.archives.store import Batch

ADMISSIONS = ("threshold", "random", "most-novel", "none")
# The moving threshold counts this many calls of `add_single` as one generation.
_SINGLES_PER_GENERATION = 100


class NoveltyArchive(StoredArchive):
    """Scores each solution by its mean distance to the k nearest in the archive and the batch.

    `add` returns `novelty` (also as `value`), `local_competition`, `status` (2: admitted; 0: not)
    and `index`, which numbers the admitted in order and is -1 for the rest. An empty archive
    always admits someone, so that emitters have a parent. `retrieve` gives the nearest member.

    Args:
        k_neighbors: With fewer neighbours the mean is over those that there are; with none it is 0.
        metric: "euclidean", or "hamming": the number of measures that differ (Eq. 3.3).
        admission: "threshold" (Eq. 2.4), "random", "most-novel" or "none". With "none" the archive
            holds just the latest batch, which is no one's neighbour later.
        novelty_threshold: Where the threshold starts; by default, the first batch's median novelty.
            It rises by 20% after a generation that admits more than four, and falls by 5% after
            ten that admit none.
        admit: How many of each batch "random" and "most-novel" take.
        max_size: Beyond this, the oldest members leave.
        criterion: The minimal criterion of Eq. 4.2: a function from a batch's data (a dict with
            `objective`, `measures` and any extra fields) to a flag for each solution.
        **options: `solution_dim`, `measure_dim`, `seed`, `extra_fields`, `qd_score_offset` and
            the dtypes.
    """

    def __init__(
        self,
        *,
        k_neighbors: int = 15,
        metric: str = "euclidean",
        admission: str = "threshold",
        novelty_threshold: float | None = None,
        admit: int = 4,
        max_size: int | None = None,
        criterion: Callable[[Batch], ArrayLike] | None = None,
        **options: Any,
    ) -> None:
        self.k_neighbors = whole_number("k_neighbors", k_neighbors, 1, 100_000)
        self._hamming = look_up("metric", metric, {"euclidean": False, "hamming": True})
        self._admission = look_up("admission", admission, {name: name for name in ADMISSIONS})
        if novelty_threshold is not None:
            number("novelty_threshold", novelty_threshold, 0)
        self._first_threshold = novelty_threshold
        self._admit = whole_number("admit", admit, 1)
        self._max_size = None if max_size is None else whole_number("max_size", max_size, 1)
        self._criterion = criterion
        super().__init__(**options)

    def clear(self) -> None:
        super().clear()
        self._neighbours = Neighbours(self.measure_dim, self._hamming)
        self._queue: deque[int] = deque()  # The members' rows, oldest first.
        self.novelty_threshold = self._first_threshold
        self._offered = self._admitted = self._barren_generations = 0

    @property
    def lower_bounds(self) -> np.ndarray:
        """The least of the members' measures."""
        return self.data("measures").min(axis=0) if len(self) else np.zeros(self.measure_dim)

    @property
    def upper_bounds(self) -> np.ndarray:
        return self.data("measures").max(axis=0) if len(self) else np.ones(self.measure_dim)

    def score(self, population: Batch) -> Batch:
        """The `novelty` and `local_competition` of a population, without adding it.

        Args:
            population: `objective`, `measures`, any extra fields and, so that no member counts as
                its own neighbour, optionally the `index` that `add` returned.
        """
        measures = self._checked("measures", population["measures"])
        objective = self._checked("objective", population["objective"], len(measures))
        own = np.asarray(population.get("index", np.full(len(measures), -1)), np.int64)
        distances, labels = self._neighbours.nearest(measures, self.k_neighbors, own)
        found = np.isfinite(distances)
        novelty = np.where(found, distances, 0).sum(1) / np.maximum(found.sum(1), 1)  # Eq. 4.1
        beaten = found & (self._neighbours.objectives(labels, objective) < objective[:, None])
        meets = np.asarray(self._criterion(population) if self._criterion else np.ones(len(own)))
        if meets.shape != novelty.shape:
            raise ValueError(f"The criterion gave shape {meets.shape}, not {novelty.shape}.")
        constrained = np.where(meets, novelty, 0)  # Eq. 4.2
        return {
            "novelty": self._reward(population, novelty, constrained),
            "local_competition": beaten.sum(1),  # Eq. 2.6
            "sparseness": constrained,
        }

    def _reward(
        self, population: Batch, novelty: np.ndarray, constrained: np.ndarray
    ) -> np.ndarray:
        return constrained

    def _add(self, batch: Batch) -> Batch:
        info = self.score(batch)
        chosen = self._choose(info.pop("sparseness"))
        batch["index"] = np.full(len(batch["objective"]), -1, np.int32)
        if self._admission == "none":
            surplus = len(self._queue) if len(chosen) else 0
        else:
            batch["index"][chosen] = self._neighbours.end + np.arange(len(chosen))
            self._neighbours.extend(batch["measures"][chosen], batch["objective"][chosen])
            surplus = max(len(self) + len(chosen) - self._max_size, 0) if self._max_size else 0
            self._neighbours.drop_oldest(surplus)
        self._queue.extend(self._store.put(batch, chosen).tolist())
        self._store.drop(np.array([self._queue.popleft() for _ in range(surplus)], int))
        status = np.zeros(len(batch["index"]), np.int32)
        status[chosen] = 2
        return info | {"status": status, "value": info["novelty"].copy(), "index": batch["index"]}

    def _choose(self, novelty: np.ndarray) -> np.ndarray:
        """The indices of those to admit."""
        if self._admission == "none" or not len(novelty):
            return np.arange(len(novelty))
        if self._admission == "threshold":
            chosen = self._over_threshold(novelty)
        else:
            is_random = self._admission == "random"
            order = (
                self._rng.permutation(len(novelty))
                if is_random
                else (-novelty).argsort(stable=True)
            )
            chosen = np.sort(order[novelty[order] > 0][: self._admit])
        return novelty.argmax(0, keepdims=True) if self.empty and not len(chosen) else chosen

    def _over_threshold(self, novelty: np.ndarray) -> np.ndarray:
        if self.novelty_threshold is None:
            if not novelty.any():
                return np.empty(0, int)
            self.novelty_threshold = float(np.median(novelty[novelty > 0]))
        chosen = np.flatnonzero(novelty > self.novelty_threshold)  # Eq. 2.4
        self._offered += len(novelty)
        self._admitted += len(chosen)
        if len(novelty) > 1 or self._offered >= _SINGLES_PER_GENERATION:
            self._barren_generations = 0 if self._admitted else self._barren_generations + 1
            if self._admitted > 4:
                self.novelty_threshold *= 1.2
            elif self._barren_generations == 10:
                self.novelty_threshold *= 0.95
                self._barren_generations = 0
            self._offered = self._admitted = 0
        return chosen

    def _rows_at(self, measures: np.ndarray) -> np.ndarray:
        if self.empty:
            return np.full(len(measures), -1)
        rows, members = np.array(self._queue), self._neighbours
        if self._admission == "none":
            members = Neighbours(self.measure_dim, self._hamming)
            members.extend(*self._store.take(rows, ("measures", "objective"), "tuple"))
        labels = members.nearest(measures, 1, np.full(len(measures), -1), among_batch=False)[1]
        return rows[labels[:, 0] - members.first]

    def _cell_objectives(self) -> tuple[np.ndarray, float, int]:
        """As in pyribs' `ProximityArchive`, each member is a cell."""
        return self.data("objective"), float(not self.empty), len(self)
