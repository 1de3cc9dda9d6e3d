"""Keep neat-python's `Population.run`, and get compiled rollouts and novelty search.

Your own `neat.Config`, with a stock `DefaultGenome`, works too: pass it as `neat_config=`.
"""

import neat

from shine_qd import Evaluator, NoveltyArchive

evaluator = Evaluator("ShineMaze-ClassicMedium-v0")
archive = NoveltyArchive(solution_dim=(), solution_dtype=object, measure_dim=2, seed=0)


def eval_genomes(pairs, config):
    genomes = [genome for _, genome in pairs]
    result = evaluator(genomes)
    novelty = archive.add(genomes, result.objective, result.measures)["novelty"]
    for genome, score in zip(genomes, novelty, strict=True):
        genome.fitness = float(score)


neat.Population(evaluator.neat_config, seed=0).run(eval_genomes, 40)
print(f"Best objective: {archive.best_elite['objective']:.3f}")
