"""A neat-python genome type that is backed by arrays, and the way from genomes to a batch."""

import itertools
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TextIO

import neat
import numpy as np
from neat.genome import DefaultGenomeConfig

from shine_qd.networks import operators
from shine_qd.networks.activations import ACTIVATIONS
from shine_qd.networks.checks import check_arrays
from shine_qd.networks.distances import compatibility
from shine_qd.networks.genes import (
    BIAS_KEY,
    FEED_FORWARD,
    RECURRENT,
    GeneBatch,
    Genes,
    Layout,
    Packed,
    ends_of,
)
from shine_qd.networks.genome_config import GenomeConfig
from shine_qd.networks.stock import stock_genes

_NO_GENES: Packed = (b"", b"", b"", b"")
_NO_LAYOUT = Layout(0, 0, RECURRENT)


class Node(NamedTuple):
    key: int
    activation: str
    bias: float
    response: float
    time_constant: float
    aggregation: str = "sum"


class Connection(NamedTuple):
    key: tuple[int, int]
    weight: float
    enabled: bool = True


class ArrayGenome:
    """A genome with the thesis's operators. It implements neat-python's genome interface.

    Like neat-python's own genomes, its methods draw from the global `random`. The emitters breed
    whole batches with the same operators, and draw from generators of their own.

    Args:
        key: Its number within a population. A genome made from this alone is empty until
            `configure_new` or `configure_crossover` is called.
        packed: Its genes, as `Genes.pack` gives them.
        layout: The numbers of inputs and outputs, and the kind of network.
        parent: The `origin` of its leading parent, or -1.

    Attributes:
        fitness: Its score, where a population has given it one.
        origin: The number of the evaluation at which a run first saw it, or -1.
    """

    __slots__ = ("fitness", "key", "layout", "origin", "packed", "parent")

    def __init__(
        self, key: int, packed: Packed = _NO_GENES, layout: Layout = _NO_LAYOUT, parent: int = -1
    ) -> None:
        self.key = key
        self.packed = packed
        self.layout = layout
        self.parent = parent
        self.origin = -1
        self.fitness: float | None = None

    @classmethod
    def from_genes(cls, key: int, genes: Genes, layout: Layout) -> ArrayGenome:
        """A genome with a copy of these genes."""
        genome = cls(key, layout=layout)
        genome.genes = genes
        return genome

    @property
    def genes(self) -> Genes:
        """Its neurons and links, as read-only arrays. Assign new `Genes` to change them."""
        return Genes.unpack(self.packed)

    @genes.setter
    def genes(self, genes: Genes) -> None:
        check_arrays(GeneBatch.join([genes]))
        self.packed = genes.pack()

    @classmethod
    def parse_config(cls, section: dict[str, str]) -> GenomeConfig:
        return GenomeConfig.parse(section, f"[{cls.__name__}]")

    @classmethod
    def write_config(cls, file: TextIO, config: GenomeConfig) -> None:
        file.writelines(f"{key} = {value}\n" for key, value in config.model_dump().items())

    def configure_new(self, config: GenomeConfig) -> None:
        """Links every input to every output, through any `num_hidden`, with random weights."""
        self._become(operators.minimal(config, 1, config.new_seed()))
        self.layout = config.layout

    def configure_crossover(
        self, first: ArrayGenome, second: ArrayGenome, config: GenomeConfig
    ) -> None:
        """Takes the fitter parent's structure, and each matching gene from either parent."""
        if first is not second and first.fitness < second.fitness:  # type: ignore[operator]
            first, second = second, first
        self.packed, self.layout, self.parent = first.packed, first.layout, first.origin
        if first is not second:
            parents = GeneBatch.unpack([first.packed, second.packed])
            self._become(operators.cross(parents, [0], [1], config.new_seed()))

    def mutate(self, config: GenomeConfig) -> None:
        """Applies one operator."""
        self._become(operators.mutate(GeneBatch.unpack([self.packed]), config, config.new_seed()))

    def _become(self, batch: GeneBatch) -> None:
        keys, traits, links, weights, *_ = batch
        self.packed = keys.tobytes(), traits.tobytes(), links.tobytes(), weights.tobytes()

    def distance(self, other: ArrayGenome, config: GenomeConfig) -> float:
        """NEAT's compatibility distance."""
        ours, theirs = (GeneBatch.unpack([genome.packed]) for genome in (self, other))
        return compatibility(ours, theirs, config).item()

    def size(self) -> tuple[int, int]:
        """The numbers of neurons and of links, not counting links from the bias."""
        genes = self.genes
        return len(genes.keys), int(np.count_nonzero(ends_of(genes.links)[0] != BIAS_KEY))

    @property
    def connections(self) -> Mapping[tuple[int, int], Connection]:
        """Its links by (source, target), as neat-python has them; read-only."""
        return MappingProxyType(
            {ends: Connection(ends, w) for ends, w in self._links().items() if ends[0] != BIAS_KEY}
        )

    @property
    def nodes(self) -> Mapping[int, Node]:
        """In neat-python's terms: the slope is a response, and a link from the bias a bias."""
        genes, links, names, nodes = self.genes, self._links(), list(ACTIVATIONS), {}
        for key, traits in zip(genes.keys.tolist(), genes.traits.tolist(), strict=True):
            activation, slope, bias, time_constant = traits
            name = names[int(activation)]
            response = slope ** ACTIVATIONS[name].slope_power
            bias += response * links.get((BIAS_KEY, key), 0)
            nodes[key] = Node(key, name, bias, response, time_constant)
        return MappingProxyType(nodes)

    def _links(self) -> dict[tuple[int, int], float]:
        genes = self.genes
        return dict(zip(map(ends_of, genes.links.tolist()), genes.weights.tolist(), strict=True))

    def __repr__(self) -> str:
        return "ArrayGenome(key={}, neurons={}, links={})".format(self.key, *self.size())


type Genome = ArrayGenome | neat.DefaultGenome


def genomes_of(
    batch: GeneBatch, layout: Layout, keys: Iterable[int], parents: Iterable[int] | None = None
) -> np.ndarray:
    """An array of `ArrayGenome`s. `parents` has the `origin` of each one's leading parent."""
    parents = itertools.repeat(-1) if parents is None else parents
    genomes = map(ArrayGenome, keys, batch.pack(), itertools.repeat(layout), parents)
    return np.fromiter(genomes, object, batch.size())


def unwrapped(genomes: Iterable[Any]) -> list[Any]:
    """`add_single` of some pyribs archives leaves each genome inside an array of no dimensions."""
    listed = genomes.tolist() if isinstance(genomes, np.ndarray) else list(genomes)
    if np.ndarray not in set(map(type, listed)):
        return listed
    return [each.item() if getattr(each, "shape", None) == () else each for each in listed]


def layout_of(genome_config: GenomeConfig | DefaultGenomeConfig) -> Layout:
    if isinstance(genome_config, GenomeConfig):
        return genome_config.layout
    mode = FEED_FORWARD if genome_config.feed_forward else RECURRENT
    return Layout(genome_config.num_inputs, genome_config.num_outputs, mode)


def genes_of(genome: Genome) -> Genes:
    """The genes of our genome, or of anything with neat-python's `nodes` and `connections`."""
    return genome.genes if isinstance(genome, ArrayGenome) else stock_genes(genome)


def joined(genomes: Iterable[Genome]) -> GeneBatch:
    """The genes of any genomes, end to end."""
    return GeneBatch.unpack(
        [
            genome.packed if isinstance(genome, ArrayGenome) else stock_genes(genome).pack()
            for genome in genomes
        ]
    )


def batch_of(genomes: Iterable[Genome], config: neat.Config | None) -> tuple[GeneBatch, Layout]:
    """`joined`, and the layout that the genomes share. `config` is the user's, if there is one."""
    genomes = unwrapped(genomes)
    batch = joined(genomes)
    # A stock genome knows its layout only if one of our emitters made it.
    layouts = {getattr(genome, "layout", None) for genome in genomes}
    if None in layouts:
        if config is None:
            raise ValueError(
                "A stock genome does not say whether it is feed-forward or recurrent: "
                "give the Evaluator its neat_config."
            )
        layouts = layouts - {None} | {layout_of(config.genome_config)}
    if _NO_LAYOUT in layouts:
        raise ValueError("A genome is empty: call its configure_new first.")
    if len(layouts) != 1:
        raise ValueError("A batch needs genomes of one network type and size, from one config.")
    return batch, layouts.pop()  # type: ignore[return-value]
