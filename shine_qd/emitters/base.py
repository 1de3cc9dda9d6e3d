"""The base of the NEAT emitters: a private config and generator, and genomes to start from."""

from collections.abc import Sequence

import neat
import numpy as np
from ribs.archives import ArchiveBase
from ribs.emitters import EmitterBase

from shine_envs.checks import whole_number
from shine_qd.archives.base import Seed
from shine_qd.emitters.variation import BatchVariation, SingleVariation, Variation
from shine_qd.networks.genome import ArrayGenome, Genome, unwrapped

type Genomes = Sequence[Genome] | np.ndarray


class GenomeEmitter(EmitterBase):
    """What every emitter of genomes has.

    Attributes:
        batch_size: The number of genomes that `ask` returns.
        config: A private copy of the config.
        variation: What makes its genomes.
    """

    def __init__(
        self, archive: ArchiveBase, config: neat.Config, batch_size: int | None, seed: Seed
    ) -> None:
        if archive.solution_dim != () or np.dtype(archive.dtypes["solution"]).kind != "O":
            raise ValueError("Genomes need an archive with solution_dim=(), solution_dtype=object.")
        if not isinstance(config, neat.Config):
            raise ValueError(
                f"config must be a neat.Config (see load_neat_config), not {config!r}."
            )
        super().__init__(
            archive, solution_dim=(), bounds=None, lower_bounds=None, upper_bounds=None
        )
        size = config.pop_size if batch_size is None else batch_size
        self.batch_size = whole_number("batch_size", size, 1)
        self._rng = np.random.default_rng(seed)
        is_batched = config.genome_type is ArrayGenome
        self.variation: Variation = (
            self._batch_variation(config) if is_batched else SingleVariation(config, self._rng)
        )
        self.config = self.variation.config
        self._starters = np.empty(0, object)
        self._handed_out = 0

    def _batch_variation(self, config: neat.Config) -> BatchVariation:
        return BatchVariation(config, self._rng)

    def start_from(self, solutions: Genomes) -> None:
        """Begins from genomes that you already have, in place of random ones.

        An emitter that breeds from an archive returns copies of them all from its next calls of
        `ask`. One with a population of its own takes the first `batch_size`. Mutants of the leading
        ones fill any places that are left.

        Args:
            solutions: Genomes, best first. They are not changed. Stored `ArrayGenome`s serve a
                `[DefaultGenome]` config if such a config bred them, and stock genomes serve any.

        Raises:
            ValueError: There are none, they are not genomes, or their inputs, outputs or kind of
                network are not the config's.
        """
        genomes = unwrapped(solutions)
        if not genomes or not all(hasattr(genome, "configure_new") for genome in genomes):
            raise ValueError(
                "A NEAT emitter starts from one or more genomes, and not from vectors of floats."
            )
        self._starters, self._handed_out = self.variation.adopted(genomes), 0

    @property
    def _is_starting(self) -> bool:
        return len(self._starters) > 0

    def _next_starters(self, *, is_last: bool = False) -> np.ndarray:
        """A batch of those given to `start_from`, filled up with their mutants."""
        starters, first = self._starters, self._handed_out
        self._handed_out += self.batch_size
        batch = starters[first : self._handed_out]
        if is_last or self._handed_out >= len(starters):
            self._starters = np.empty(0, object)
        parents = np.resize(starters, self.batch_size - len(batch)).tolist()
        return np.concatenate([batch, self.variation.mutants(parents)])
