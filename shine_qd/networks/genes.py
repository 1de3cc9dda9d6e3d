"""The arrays that describe a network.

As in neat-python, inputs have the keys -1, -2, ... and outputs 0, 1, ... A link is one int64,
`source << 32 | target`, which is also its historical marking.
"""

import io
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RECURRENT, FEED_FORWARD, CTRNN = range(3)
MODES = {"recurrent": RECURRENT, "feed-forward": FEED_FORWARD, "ctrnn": CTRNN}
# Columns of `Genes.traits`, and their number.
ACTIVATION, SLOPE, BIAS, TIME_CONSTANT, TRAITS = range(5)
BIAS_KEY = -(2**30)  # The source of links that carry a constant 1.
TARGET_BITS = 0xFFFFFFFF
_MARK_BYTES = 8
DTYPES = tuple(map(np.dtype, (np.int64, np.float32, np.int64, np.float32)))  # Of `Genes`.

# The four arrays of `Genes` as bytes. These are far cheaper than arrays to cut from a batch and to
# join into one, cannot be changed, and do not keep the rest of their batch alive.
type Packed = tuple[bytes, bytes, bytes, bytes]


class Layout(NamedTuple):
    """What all the networks of a population have in common."""

    inputs: int
    outputs: int
    mode: int
    time_step: float = 0.0  # Seconds a CTRNN advances in a step,
    settle_steps: int = 0  # and the steps it takes with zero inputs before an episode.

    def __str__(self) -> str:
        return f"{list(MODES)[self.mode]}, with {self.inputs} inputs and {self.outputs} outputs"


class Genes(NamedTuple):
    """One network."""

    keys: np.ndarray  # (neurons,) int64, ascending, so the outputs come first
    traits: np.ndarray  # (neurons, TRAITS) float32
    links: np.ndarray  # (links,) int64, ascending
    weights: np.ndarray  # (links,) float32

    @classmethod
    def unpack(cls, packed: Sequence[bytes | bytearray]) -> Genes:
        keys, traits, links, weights = map(np.frombuffer, packed, DTYPES, strict=True)
        return cls(keys, traits.reshape(-1, TRAITS), links, weights)

    def pack(self) -> Packed:
        keys, traits, links, weights = map(np.asarray, self, DTYPES, strict=True)
        return keys.tobytes(), traits.tobytes(), links.tobytes(), weights.tobytes()


def link_of[Keys: (int, np.ndarray)](source: Keys, target: Keys) -> Keys:
    return source << 32 | target


def ends_of[Keys: (int, np.ndarray)](link: Keys) -> tuple[Keys, Keys]:
    return link >> 32, link & TARGET_BITS


def sorted_genes(keys: ArrayLike, traits: ArrayLike, links: ArrayLike, weights: ArrayLike) -> Genes:
    given = keys, traits, links, weights
    keys, traits, links, weights = map(np.asarray, given, DTYPES, strict=True)
    by_key, by_link = keys.argsort(), links.argsort()
    return Genes(keys[by_key], traits[by_key], links[by_link], weights[by_link])


class GeneBatch(NamedTuple):
    """The genes of many networks, end to end. Network i has those from start i to start i + 1."""

    keys: np.ndarray
    traits: np.ndarray
    links: np.ndarray
    weights: np.ndarray
    neuron_starts: np.ndarray
    link_starts: np.ndarray

    @classmethod
    def join(cls, genes: Sequence[Genes]) -> GeneBatch:
        return cls.unpack([own.pack() for own in genes])

    @classmethod
    def unpack(cls, packed: Sequence[Packed]) -> GeneBatch:
        keys, traits, links, weights = zip(*packed, strict=True) if packed else ((), (), (), ())
        join = bytearray().join  # Kernels take arrays that can be written to.
        return cls(
            np.frombuffer(join(keys), np.int64),
            np.frombuffer(join(traits), np.float32).reshape(-1, TRAITS),
            np.frombuffer(join(links), np.int64),
            np.frombuffer(join(weights), np.float32),
            _starts(keys),
            _starts(links),
        )

    def pack(self) -> Iterator[Packed]:
        """Each network's genes."""
        neurons, links = self.neuron_counts(), self.link_counts()
        return zip(
            _cut(self.keys, neurons),
            _cut(self.traits, neurons * TRAITS),
            _cut(self.links, links),
            _cut(self.weights, links),
            strict=True,
        )

    @classmethod
    def empty(cls, networks: int, neurons: int, links: int) -> GeneBatch:
        """Room for a kernel to fill."""
        return cls(
            np.empty(neurons, np.int64),
            np.empty((neurons, TRAITS), np.float32),
            np.empty(links, np.int64),
            np.empty(links, np.float32),
            np.zeros(networks + 1, np.int64),
            np.zeros(networks + 1, np.int64),
        )

    def trimmed(self) -> GeneBatch:
        """Without the room that the networks do not use."""
        keys, traits, links, weights, neuron_starts, link_starts = self
        neurons, count = neuron_starts[-1], link_starts[-1]
        genes = keys[:neurons], traits[:neurons], links[:count], weights[:count]
        return GeneBatch(*genes, neuron_starts, link_starts)

    def size(self) -> int:
        return len(self.link_starts) - 1

    def neuron_counts(self) -> np.ndarray:
        return self.neuron_starts[1:] - self.neuron_starts[:-1]

    def link_counts(self) -> np.ndarray:
        return self.link_starts[1:] - self.link_starts[:-1]

    def genes(self, index: int) -> Genes:
        neurons = slice(*self.neuron_starts[index : index + 2])
        links = slice(*self.link_starts[index : index + 2])
        return Genes(
            self.keys[neurons], self.traits[neurons], self.links[links], self.weights[links]
        )


def _starts(marks: Sequence[bytes]) -> np.ndarray:
    """Where each of these runs of int64 starts, if they are put end to end."""
    offsets = itertools.accumulate(map(len, marks), initial=0)
    return np.fromiter(offsets, np.int64, len(marks) + 1) // _MARK_BYTES


def _cut(values: np.ndarray, counts: np.ndarray) -> Iterator[bytes]:
    """The bytes of so many of the values at a time."""
    return map(io.BytesIO(values.tobytes()).read, (counts * values.itemsize).tolist())
