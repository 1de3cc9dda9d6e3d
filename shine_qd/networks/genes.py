"""The arrays that describe a network.

As in neat-python, inputs have the keys -1, -2, ... and outputs 0, 1, ... A link is one int64,
`source << 32 | target`, which is also its historical marking.
"""

from typing import Any, NamedTuple

import numpy as np

RECURRENT, FEED_FORWARD, CTRNN = range(3)
# Columns of `Genes.traits`.
ACTIVATION, SLOPE, BIAS, TIME_CONSTANT = range(4)
BIAS_KEY = -(2**30)  # The source of links that carry a constant 1.


class Layout(NamedTuple):
    """What all the networks of a population have in common."""

    inputs: int
    outputs: int
    mode: int
    time_step: float = 0.0  # Seconds a CTRNN advances in a step,
    settle_steps: int = 0  # and the steps it takes with zero inputs before an episode.


class Genes(NamedTuple):
    """Never changed in place, so parents and children share the arrays that are alike."""

    keys: np.ndarray  # (neurons,) int64, ascending, so the outputs come first
    traits: np.ndarray  # (neurons, 4) float32
    links: np.ndarray  # (links,) int64, ascending
    weights: np.ndarray  # (links,) float32


def link_of(source: Any, target: Any) -> Any:
    return source << 32 | target


def ends_of(link: Any) -> tuple[Any, Any]:
    return link >> 32, link & 0xFFFFFFFF


def sorted_genes(keys: Any, traits: Any, links: Any, weights: Any) -> Genes:
    keys, links = np.asarray(keys, np.int64), np.asarray(links, np.int64)
    by_key, by_link = keys.argsort(), links.argsort()
    traits, weights = np.asarray(traits, np.float32), np.asarray(weights, np.float32)
    return Genes(keys[by_key], traits[by_key], links[by_link], weights[by_link])


def starts_of(genes: list[Genes]) -> tuple[np.ndarray, np.ndarray]:
    """Where each one's neurons, and its links, start if they are put end to end."""
    neurons, links = [len(own.keys) for own in genes], [len(own.links) for own in genes]
    return np.cumsum([0, *neurons]), np.cumsum([0, *links])


class GeneBatch(NamedTuple):
    """The genes of many networks, end to end. Network i has those from start i to start i + 1."""

    keys: np.ndarray
    traits: np.ndarray
    links: np.ndarray
    weights: np.ndarray
    neuron_starts: np.ndarray
    link_starts: np.ndarray

    @classmethod
    def join(cls, genes: list[Genes]) -> "GeneBatch":
        return cls._make([*map(np.concatenate, zip(*genes, strict=True)), *starts_of(genes)])

    def genes(self, index: int) -> Genes:
        neurons = slice(*self.neuron_starts[index : index + 2])
        links = slice(*self.link_starts[index : index + 2])
        return Genes(
            self.keys[neurons], self.traits[neurons], self.links[links], self.weights[links]
        )
