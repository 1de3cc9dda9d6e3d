"""Generational NEAT, on neat-python's reproduction, with scores from a pyribs ranker."""

import copy
from typing import Any

import neat
import numpy as np
from neat.reporting import ReporterSet
from ribs.archives import ArchiveBase

from shine_qd.archives.store import Batch
from shine_qd.emitters.breeder import Breeder
from shine_qd.emitters.rankers import RankerLike, make_ranker
from shine_qd.networks.species import BatchSpeciesSet, SpeciesConfig


class _ExactReproduction(neat.DefaultReproduction):
    @staticmethod
    def compute_spawn(
        adjusted_fitness: list[float], previous_sizes: list[int], pop_size: int, least: int
    ) -> list[int]:
        """neat-python raises if rounding many small species up overshoots the population."""
        stock = neat.DefaultReproduction.compute_spawn
        spawn = stock(adjusted_fitness, previous_sizes, pop_size, least)
        while sum(spawn) > pop_size:
            spawn[spawn.index(max(spawn))] -= 1
        return spawn


class NeatPopulationEmitter(Breeder):
    """Keeps a population of its own: each `ask` gives it, and each `tell` breeds the next.

    Args:
        ranker: "obj" (Eq. 4.3), "nov", "blend" (Eq. 3.2), "random", another of pyribs' names, a
            ranker, or a ranker's class.
        batch_size: The size of the population; by default the config's `pop_size`.
        speciation: If false, there is one species.
    """

    def __init__(
        self,
        archive: ArchiveBase,
        config: neat.Config,
        *,
        ranker: RankerLike = "nov",
        batch_size: int | None = None,
        speciation: bool = True,
        seed: Any = None,
    ) -> None:
        super().__init__(archive, config, batch_size, seed)
        self._ranker = make_ranker(ranker, self._rng.integers(2**63))
        self._ranker.reset(self, archive)
        breeding, reporters = config.reproduction_config, ReporterSet()
        if self.batch_size < max(breeding.min_species_size, breeding.elitism):
            raise ValueError("batch_size is below the config's min_species_size or elitism.")

        # Scores such as novelty need never rise, and that must not end in extinction.
        patience = copy.copy(config.stagnation_config)
        patience.species_elitism = max(patience.species_elitism, 1)
        is_stock = config.reproduction_type is neat.DefaultReproduction
        self._reproduction = (_ExactReproduction if is_stock else config.reproduction_type)(
            breeding, reporters, config.stagnation_type(patience, reporters)
        )
        self._reproduction.genome_indexer = self._keys
        self._reproduction.innovation_tracker = self._genome_config.innovation_tracker

        grouping = config.species_set_config
        if not isinstance(grouping, SpeciesConfig):
            grouping = SpeciesConfig(compatibility_threshold=grouping.compatibility_threshold)
        self.species = BatchSpeciesSet(grouping, reporters)
        self.species.limit = None if speciation else 1
        self.generation = 0
        with self._own_randomness():
            genomes = [self._new_genome() for _ in range(self.batch_size)]
        self._population = {genome.key: genome for genome in genomes}

    def ask(self) -> np.ndarray:
        return self._as_batch(self._population.values())

    def tell(
        self, solution: Any, objective: Any, measures: Any, add_info: Batch, **fields: Any
    ) -> None:
        if not len(solution):  # A BanditScheduler may have left this emitter out.
            return
        data = {"solution": solution, "objective": objective, "measures": measures, **fields}
        try:
            order, values = self._ranker.rank(self, self.archive, data, add_info)
        except KeyError as error:
            raise ValueError(
                f"The ranker needs {error}, which this archive does not give."
            ) from None
        scores = np.asarray(values, float)
        if scores.ndim > 1 or scores[order[0]] < scores[order[-1]]:
            scores = -np.argsort(order).astype(float)
        for genome, score in zip(solution, scores.tolist(), strict=True):
            genome.fitness = score
        self.species.speciate(self.config, self._population, self.generation)
        with self._own_randomness():
            self._population = self._reproduction.reproduce(
                self.config, self.species, self.batch_size, self.generation
            )
        self.generation += 1
        # neat-python keeps both histories for ever, and needs only a species' best score.
        self._reproduction.ancestors.clear()
        for species in self.species.species.values():
            species.fitness_history = [max(species.fitness_history)]
