"""Breeding from an archive: thesis Algorithms 2 and 3."""

from typing import Any

import neat
import numpy as np
from ribs.archives import ArchiveBase

from shine_envs.checks import number
from shine_qd.emitters.breeder import Breeder
from shine_qd.networks.genome import unwrapped


class NeatEmitter(Breeder):
    """Mutates genomes drawn from any pyribs archive: SHINE from a `ShineArchive`, MAP-Elites from
    a `GridArchive`. While the archive is empty, it makes minimal random genomes.

    Args:
        batch_size: By default the config's `pop_size`.
        crossover: The share of children that have two parents. All are mutated.
    """

    def __init__(
        self,
        archive: ArchiveBase,
        config: neat.Config,
        *,
        batch_size: int | None = None,
        crossover: float = 0.0,
        seed: Any = None,
    ) -> None:
        super().__init__(archive, config, batch_size, seed)
        self._crossover = number("crossover", crossover, 0, 1)

    def ask(self) -> np.ndarray:
        size = self.batch_size
        with self._own_randomness():
            if self.archive.empty:
                return self._as_batch(self._new_genome() for _ in range(size))
            crossed = self._rng.binomial(size, self._crossover)
            elites = self.archive.sample_elites(size + crossed)
            parents, objective = unwrapped(elites["solution"]), elites["objective"]
            children = [self._child(parent) for parent in parents[crossed:size]]
            for first, second in enumerate(range(size, size + crossed)):
                pair = [first, second] if objective[first] >= objective[second] else [second, first]
                children.append(self._child(*(parents[index] for index in pair)))
            return self._as_batch(children)
