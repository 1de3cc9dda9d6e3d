"""SHINE, MADNS and novelty search as pyribs parts, with compiled NEAT rollouts."""

import importlib
from typing import Any

# Importing pyribs takes seconds, which `shine --help` and worker processes need not spend.
_HOMES = {
    "ArrayGenome": "networks.genome",
    "BatchSpeciesSet": "networks.species",
    "BlendRanker": "emitters.rankers",
    "Evaluator": "evaluation.evaluator",
    "FrontierEmitter": "emitters.frontier",
    "MadnsArchive": "archives.madns",
    "NeatEmitter": "emitters.neat",
    "NeatPopulationEmitter": "emitters.population",
    "NoveltyArchive": "archives.novelty",
    "Nsga2Emitter": "emitters.nsga2",
    "ParetoRanker": "emitters.rankers",
    "ShineArchive": "archives.shine",
    "Algorithm": "experiments.algorithms",
    "RunFolder": "experiments.folder",
    "frontier_options": "archives.frontier",
    "load_neat_config": "networks.config",
    "resume": "experiments.run",
    "run": "experiments.run",
    "run_study": "experiments.study",
    "shine_archive_plot": "analysis.archive_plot",
    "strategy_distances": "networks.descriptors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
