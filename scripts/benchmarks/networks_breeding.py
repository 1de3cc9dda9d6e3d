"""What breeding, archives and large networks cost. Prints two tables, in milliseconds."""

import time
from collections.abc import Iterator
from typing import Any

import neat
import numpy as np
from harness import HARD, genomes, one_core, seconds, table
from ribs.archives import GridArchive
from ribs.schedulers import Scheduler

from shine_qd import (
    Evaluator,
    FrontierEmitter,
    NeatEmitter,
    NeatPopulationEmitter,
    NoveltyArchive,
    ShineArchive,
    frontier_options,
)

POPULATION, WARM_UP, GENERATIONS = 200, 3, 60
GENOMES: dict[str, Any] = {"solution_dim": (), "solution_dtype": object, "seed": 0}


def generations() -> Iterator[list[Any]]:
    evaluator = Evaluator("ShineMaze-ClassicHard-v0", threads=1)
    ranges, config = evaluator.ranges, evaluator.neat_config
    parts = {
        "map-elites": (GridArchive(dims=(30, 30), ranges=ranges, **GENOMES), NeatEmitter),
        "shine-frontier": (
            ShineArchive(ranges=ranges, **frontier_options(), **GENOMES),
            FrontierEmitter,
        ),
        "ns": (NoveltyArchive(measure_dim=2, **GENOMES), NeatPopulationEmitter),
    }
    for name, (archive, kind) in parts.items():
        scheduler = Scheduler(archive, [kind(archive, config, batch_size=POPULATION, seed=0)])
        spans = []
        for _ in range(WARM_UP + GENERATIONS):
            marks = [time.perf_counter()]
            solutions = scheduler.ask()
            marks.append(time.perf_counter())
            evaluator.compile(solutions)
            marks.append(time.perf_counter())
            result = evaluator(solutions)
            marks.append(time.perf_counter())
            scheduler.tell(result.objective, result.measures)
            spans.append(np.diff([*marks, time.perf_counter()]))
        ask, arrange, evaluate, tell = np.mean(spans[WARM_UP:], axis=0) * 1e3
        yield [name, ask, arrange, tell, ask + arrange + tell, evaluate - arrange]


def other_costs() -> Iterator[list[Any]]:
    evaluator = Evaluator(HARD, threads=1)
    for hidden in (0, 30):
        batch = genomes(evaluator, POPULATION, hidden)
        name = f"Hard, {POPULATION} unrelated networks with {hidden} hidden neurons"
        yield [name, seconds(lambda batch=batch: evaluator(batch)) * 1e3]

    retina = Evaluator("ShineRetina-v0", threads=1)
    retina(genomes(retina, 2))
    for hidden in (0, 30):
        batch = genomes(retina, POPULATION, hidden)
        name = f"The retina, {POPULATION} unrelated networks with {hidden} hidden neurons"
        # Once, since a second evaluation would find each modularity remembered.
        yield [name, seconds(lambda batch=batch: retina(batch), 1) * 1e3]

    def score(pairs: list[tuple[int, Any]], _: neat.Config) -> None:
        for key, genome in pairs:
            genome.fitness = key % 7

    population = neat.Population(evaluator.neat_config, seed=0)
    yield ["A generation of `neat.Population`", seconds(lambda: population.run(score, 5)) * 200]


if __name__ == "__main__":
    with one_core():
        headings = ["Ask", "Join and arrange", "Tell", "All three", "Simulating"]
        table([f"A generation of {POPULATION} in ClassicHard", *headings], generations())
        table(["Case", "Time"], other_costs())
