"""MultiNEAT's reproduction, with which the thesis ran its baselines (appendix B.1)."""

import dataclasses
import math

import numpy as np

from shine_envs.checks import number, whole_number
from shine_qd.emitters.reproduction import Generation, Reproduction
from shine_qd.emitters.variation import Matings, Variation, fitter_first
from shine_qd.networks.genome import Genome
from shine_qd.networks.species import BatchSpeciesSet

_LEAST_SCORE = 1e-4
_STAGNATION_PENALTY = 1e-7
_MATE_TRIES = 32


@dataclasses.dataclass(frozen=True, kw_only=True)
class MultiNeatRules:
    """The settings of MultiNEAT's reproduction. The defaults are those of appendix B.1.

    Attributes:
        crossover_rate: The share of children with two parents. The rest are always mutated.
        mutation_rate: The share of those with two parents that are mutated too.
        multipoint_rate: The share of crosses that take each shared weight from either parent. The
            rest take the mean of the two.
        interspecies_rate: The share of crosses whose second parent is from a random species.
        young_age: A species is young while it has bred fewer times than this, this time included.
        young_boost: What a young species' scores are multiplied by.
        old_age: It is old once it has bred more times than this.
        old_penalty: What an old species' scores are multiplied by.

    Raises:
        ValueError: A value is out of range.
    """

    crossover_rate: float = 0.7
    mutation_rate: float = 0.25
    multipoint_rate: float = 0.75
    interspecies_rate: float = 0.0001
    young_age: int = 5
    young_boost: float = 1.1
    old_age: int = 30
    old_penalty: float = 1.0

    def __post_init__(self) -> None:
        for name in ("crossover_rate", "mutation_rate", "multipoint_rate", "interspecies_rate"):
            number(name, getattr(self, name), 0, 1)
        for name in ("young_age", "old_age"):
            whole_number(name, getattr(self, name), 0)
        for name in ("young_boost", "old_penalty"):
            number(name, getattr(self, name), 1e-6, 1e6)


MAZE_RULES = MultiNeatRules(mutation_rate=0.15, young_age=15, old_age=35)  # Table B.1


def apportioned(shares: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers in proportion to the shares, by largest remainders, that sum to `total`."""
    exact = shares / shares.sum() * total
    counts = exact.astype(int)
    counts[(counts - exact).argsort(stable=True)[: total - counts.sum()]] += 1
    return counts


class MultiNeatReproduction(Reproduction):
    """Each species gets places by its mean score, keeps its champion, and breeds by roulette."""

    def __init__(
        self, variation: Variation, species: BatchSpeciesSet, rules: MultiNeatRules
    ) -> None:
        super().__init__(variation, species)
        self._rules = rules
        self._best_key: int | None = None  # The species with the highest score ever.

    def next_population(self, generation: Generation, rng: np.random.Generator) -> list[Genome]:
        # A roulette has no room for scores below 0, so those are measured from the lowest.
        scores = generation.scores - min(generation.scores.min(), 0)
        slots = np.where(scores > 0, scores, _LEAST_SCORE)
        ranked = generation.ranked_members()
        self._update_records(generation, ranked)
        shares = [slots[own].mean() * self._factor(key, generation) for key, own in ranked.items()]
        counts = dict(zip(ranked, apportioned(np.array(shares), len(scores)), strict=True))
        living = [key for key in ranked if counts[key]]
        self._keep_species(living)

        wheels = _Wheels(list(ranked.values()), slots, rng)
        owners = np.arange(len(ranked)).repeat([max(count - 1, 0) for count in counts.values()])
        champions = [int(ranked[key][0]) for key in living]
        return self._bred(generation, champions, self._matings(generation, owners, wheels, rng))

    def _update_records(self, generation: Generation, ranked: dict[int, np.ndarray]) -> None:
        everyone = self._species.species
        for key, own in ranked.items():
            species, best = everyone[key], generation.scores[own[0]]
            if best > max(species.fitness_history, default=-math.inf):
                species.fitness_history, species.last_improved = [best], generation.number
        best_key = max(sorted(ranked), key=lambda key: everyone[key].fitness_history[0])
        if self._best_key != best_key and self._best_key in everyone:
            # The former best starts afresh, so that it does not end the moment it is overtaken.
            former = everyone[self._best_key]
            former.created = former.last_improved = generation.number
        self._best_key = best_key

    def _factor(self, key: int, generation: Generation) -> float:
        """What a species' age, and its want of progress, multiply its scores by."""
        rules, species, factor = self._rules, self._species.species[key], 1.0
        age = generation.number - species.created + 1
        if age < rules.young_age:
            factor *= rules.young_boost
        if age > rules.old_age:
            factor *= rules.old_penalty
        patience = self._variation.config.stagnation_config.max_stagnation
        if generation.number - species.last_improved > patience and key != self._best_key:
            factor *= _STAGNATION_PENALTY
        return factor

    def _matings(
        self,
        generation: Generation,
        owners: np.ndarray,
        wheels: _Wheels,
        rng: np.random.Generator,
    ) -> Matings:
        """For children of the species with these places among the wheels."""
        rules = self._rules
        to_cross, to_stray, to_average, to_mutate = rng.random((4, len(owners)))
        crossed = (to_cross < rules.crossover_rate) & (wheels.sizes[owners] > 1)
        strays = crossed & (to_stray < rules.interspecies_rate)
        first = wheels.spin(owners)
        second = first.copy()
        second[strays] = wheels.spin(rng.integers(len(wheels.sizes), size=strays.sum()))
        for _ in range(_MATE_TRIES):
            alone = crossed & (first == second)
            if not alone.any():
                break
            second[alone] = wheels.spin(owners[alone])

        # Of two parents with the same score, the one with fewer links leads.
        genomes, scores = generation.genomes, generation.scores
        for child in np.flatnonzero((scores[first] == scores[second]) & (first != second)):
            if genomes[second[child]].size()[1] < genomes[first[child]].size()[1]:
                first[child], second[child] = second[child], first[child]
        return fitter_first(first, second, scores)._replace(
            averaged=to_average >= rules.multipoint_rate,
            mutated=~crossed | (to_mutate < rules.mutation_rate),
        )


class _Wheels:
    """A roulette wheel for each species. As in MultiNEAT, a species of two tosses a coin."""

    def __init__(
        self, members: list[np.ndarray], slots: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.sizes = np.array([len(own) for own in members])
        self._members, self._rng = np.concatenate(members), rng
        totals = [(slots[own] if len(own) > 2 else np.ones(len(own))).cumsum() for own in members]
        # Wheel i runs from i to i + 1.
        self._edges = np.concatenate([i + own / own[-1] for i, own in enumerate(totals)])

    def spin(self, wheels: np.ndarray) -> np.ndarray:
        """The index of a member of each of these species."""
        marks = wheels + 1 - self._rng.random(len(wheels))
        return self._members[self._edges.searchsorted(marks)]
