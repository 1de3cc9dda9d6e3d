"""The emitter of `shine-frontier` (docs/frontier.md)."""

import math
import random
from typing import Any

import neat
from ribs.archives import ArchiveBase

from shine_envs.checks import number
from shine_qd.emitters.neat import NeatEmitter
from shine_qd.networks import operators
from shine_qd.networks.genome import ArrayGenome


class FrontierEmitter(NeatEmitter):
    """A `NeatEmitter` that needs no mutation size: each child draws its own.

    A weight mutation moves the links out of one input or neuron, with a power drawn log-uniformly.
    The first generation is mutated too, one to three times. A stock `DefaultGenome` mutates as its
    config says.

    Args:
        powers: The least and the greatest power, as multiples of the config's `max_weight`.
        **options: Those of `NeatEmitter`.
    """

    def __init__(
        self,
        archive: ArchiveBase,
        config: neat.Config,
        *,
        powers: tuple[float, float] = (0.3, 6.0),
        **options: Any,
    ) -> None:
        super().__init__(archive, config, **options)
        if not isinstance(powers, list | tuple) or len(powers) != 2:
            raise ValueError(f"powers must be [least, greatest], not {powers!r}.")
        self._log_powers = [math.log(number("powers", power, 1e-9, 1e6)) for power in powers]

    def _new_genome(self) -> Any:
        genome = super()._new_genome()
        for _ in range(random.randint(1, 3)):
            self._mutate(genome)
        return genome

    def _mutate(self, child: Any) -> None:
        config = self._genome_config
        if type(child) is not ArrayGenome:
            super()._mutate(child)
        else:
            power = config.max_weight * math.exp(random.uniform(*self._log_powers))
            child.genes = operators.mutate(child.genes, config, (power, 0.0))
