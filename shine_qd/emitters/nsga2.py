"""Multi-objective NEAT: Lehman, Stanley and Miikkulainen (2013), section 3.3; NS-LC."""

from collections.abc import Sequence
from typing import Any

import neat
import numpy as np
from ribs.archives import ArchiveBase

from shine_envs.checks import look_up, number
from shine_qd.archives.novelty import NoveltyArchive
from shine_qd.archives.store import Batch
from shine_qd.emitters.breeder import Breeder
from shine_qd.emitters.rankers import pareto_order

# Each objective's sign: NSGA-II prefers the young.
_SIGNS = {"objective": 1, "novelty": 1, "local_competition": 1, "age": -1}


class Nsga2Emitter(Breeder):
    """NSGA-II without speciation: parents and children compete, and the better half breeds.

    Args:
        archive: A `NoveltyArchive` if novelty or local competition is an objective. It scores
            the parents afresh in each generation, together with their children.
        objectives: From "objective", "novelty", "local_competition" and "age". Age is the number
            of generations since a genome's oldest ancestor was made; with it, each generation
            includes one new random genome.
        crossover: The share of children that have two parents. All are mutated.

    Attributes:
        population: The current parents' data, best first.
    """

    def __init__(
        self,
        archive: ArchiveBase,
        config: neat.Config,
        *,
        objectives: Sequence[str] = ("objective", "novelty"),
        batch_size: int | None = None,
        crossover: float = 0.7,
        seed: Any = None,
    ) -> None:
        super().__init__(archive, config, batch_size, seed)
        self._signs = {name: look_up("objective", name, _SIGNS) for name in objectives}
        if not self._signs:
            raise ValueError("objectives must name at least one.")
        self._rescores = bool(self._signs.keys() & {"novelty", "local_competition"})
        if self._rescores and not isinstance(archive, NoveltyArchive):
            raise ValueError("Novelty and local competition need a NoveltyArchive.")
        self._scorer: Any = archive
        self._crossover = number("crossover", crossover, 0, 1)
        self.population: Batch = {}
        self._ages = np.zeros(self.batch_size, int)  # Of the children last asked for.

    def ask(self) -> np.ndarray:
        with self._own_randomness():
            if not self.population:
                return self._as_batch(self._new_genome() for _ in range(self.batch_size))
            parents, bred = self.population["solution"], self.batch_size - ("age" in self._signs)
            # The parents are in order, so the winner of a binary tournament is the lower index.
            pairs = self._rng.integers(len(parents), size=(bred, 2, 2)).min(axis=2)
            alone = self._rng.random(bred) >= self._crossover
            pairs[alone, 1] = pairs[alone, 0]
            pairs.sort(axis=1)
            self._ages[:bred] = self.population["age"][pairs].max(axis=1)
            children = [
                self._child(parents[better], None if better == worse else parents[worse])
                for better, worse in pairs.tolist()
            ]
            return self._as_batch(children + [self._new_genome() for _ in self._ages[bred:]])

    def tell(
        self, solution: Any, objective: Any, measures: Any, add_info: Batch, **fields: Any
    ) -> None:
        if not len(solution):  # A BanditScheduler may have left this emitter out.
            return
        objective = np.zeros(len(solution)) if objective is None else objective
        rivals = {"solution": solution, "objective": objective, "measures": measures, **fields}
        rivals["age"] = self._ages
        if self._rescores:
            rivals["index"] = add_info["index"]
        # Children come first, so that they win ties and the search can drift.
        rivals = {
            name: np.concatenate([values, self.population.get(name, values[:0])])
            for name, values in rivals.items()
        }
        scores = rivals | (self._scorer.score(rivals) if self._rescores else {})
        table = np.column_stack([sign * scores[name] for name, sign in self._signs.items()])
        survivors = pareto_order(table.astype(float))[: self.batch_size]
        self.population = {name: values[survivors] for name, values in rivals.items()}
        self.population["age"] += 1
