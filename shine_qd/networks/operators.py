"""NEAT's operators, on whole batches of genes. Each returns new genes, which its seed fixes."""

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.compiled.draws import uniform
from shine_envs.compiled.jit import inline, kernel
from shine_qd.networks.activations import ACTIVATION_NUMBERS
from shine_qd.networks.genes import (
    ACTIVATION,
    BIAS,
    BIAS_KEY,
    SLOPE,
    TIME_CONSTANT,
    TRAITS,
    GeneBatch,
    link_of,
)
from shine_qd.networks.genome_config import GenomeConfig
from shine_qd.networks.mutations import mutate_batch


def _noise(rng: np.random.Generator, power: float, count: int) -> np.ndarray:
    """Triangular on (-power, power)."""
    return rng.triangular(-1, 0, 1, count) * power


def _new_traits(config: GenomeConfig, count: int, seed: int) -> np.ndarray:
    traits = np.empty((count, TRAITS), np.float32)
    traits[:, ACTIVATION] = ACTIVATION_NUMBERS[config.output_activation]
    traits[:, SLOPE] = (config.min_slope + config.max_slope) / 2
    if config.network == "ctrnn":
        rng = np.random.default_rng([seed, 1])
        span = config.max_time_constant / config.min_time_constant
        traits[:, BIAS] = _noise(rng, min(1, config.max_bias), count)
        traits[:, TIME_CONSTANT] = config.min_time_constant * span ** rng.random(count)
    else:
        traits[:, BIAS], traits[:, TIME_CONSTANT] = 0, 1
    return traits


def minimal(config: GenomeConfig, count: int, seed: int) -> GeneBatch:
    """`count` networks in which every input, and the bias, is linked to every output, or else
    to every neuron of a hidden layer, which is linked to every output."""
    outputs = config.output_keys
    hidden = range(len(outputs), len(outputs) + config.num_hidden)
    neurons = [*outputs, *hidden]
    links = [link_of(BIAS_KEY, key) for key in neurons]
    links += [link_of(source, key) for source in config.input_keys for key in hidden or outputs]
    links += [link_of(source, key) for source in hidden for key in outputs]
    if config.twin_outputs:
        links += [link_of(source, key) for key in outputs for source in (key, key ^ 1)]
    power = min(config.new_weight, config.max_weight)
    return GeneBatch(
        np.tile(neurons, count),
        _new_traits(config, count * len(neurons), seed),
        np.tile(sorted(links), count),
        _noise(np.random.default_rng(seed), power, count * len(links)).astype(np.float32),
        np.arange(count + 1) * len(neurons),
        np.arange(count + 1) * len(links),
    )


def mutate(
    parents: GeneBatch,
    config: GenomeConfig,
    seed: int,
    *,
    powers: np.ndarray | None = None,
    chosen: np.ndarray | None = None,
) -> GeneBatch:
    """A child of each parent, changed by one operator.

    Args:
        parents: Their genes.
        config: The operators' rates and sizes.
        seed: From 0 to 2**63 - 1.
        powers: (parents,) floats, in place of the config's `weight_power`.
        chosen: (parents,) flags. Those not chosen are copied unchanged.
    """
    count = parents.size()
    children = GeneBatch.empty(count, len(parents.keys) + count, len(parents.links) + count)
    mutate_batch(
        parents,
        children,
        _each(count, True, chosen),
        _each(count, float(config.weight_power), powers),
        _new_traits(config, count, seed),
        *config.mutation_tables,
        np.array([seed, 0]),
        np.empty(len(parents.links) + 1, np.int64),
    )
    return children.trimmed()


def _each(count: int, default: float, given: np.ndarray | None) -> np.ndarray:
    """An array of the default's type, with a value for each child."""
    values = np.empty(count, type(default))
    values[:] = default if given is None else given
    return values


@inline
def _match(marks: np.ndarray, place: int, end: int, mark: int) -> int:
    """The first place from this one on whose mark is not below `mark`, or `end`."""
    while place < end and marks[place] < mark:
        place += 1
    return place


@kernel
def _cross(
    parents: GeneBatch,
    leaders: np.ndarray,
    mates: np.ndarray,
    averaged: np.ndarray,
    seed: int,
    children: GeneBatch,
) -> None:
    neurons = links = 0
    for child in range(len(leaders)):
        leader, mate = leaders[child], mates[child]
        theirs, end = parents.neuron_starts[mate], parents.neuron_starts[mate + 1]
        for ours in range(parents.neuron_starts[leader], parents.neuron_starts[leader + 1]):
            key = children.keys[neurons] = parents.keys[ours]
            theirs = _match(parents.keys, theirs, end, key)
            is_shared = theirs < end and parents.keys[theirs] == key
            donor = theirs if is_shared and uniform(seed, -1 - neurons) < 0.5 else ours
            for trait in range(TRAITS):
                children.traits[neurons, trait] = parents.traits[donor, trait]
            neurons += 1

        theirs, end = parents.link_starts[mate], parents.link_starts[mate + 1]
        for ours in range(parents.link_starts[leader], parents.link_starts[leader + 1]):
            link = children.links[links] = parents.links[ours]
            theirs = _match(parents.links, theirs, end, link)
            other = theirs if theirs < end and parents.links[theirs] == link else ours
            if averaged[child]:
                children.weights[links] = (parents.weights[ours] + parents.weights[other]) / 2
            else:
                donor = other if uniform(seed, links) < 0.5 else ours
                children.weights[links] = parents.weights[donor]
            links += 1
        children.neuron_starts[child + 1], children.link_starts[child + 1] = neurons, links


def cross(
    parents: GeneBatch,
    leaders: ArrayLike,
    mates: ArrayLike,
    seed: int,
    *,
    averaged: np.ndarray | None = None,
) -> GeneBatch:
    """Children with their leaders' structure, and each matching gene from either parent.

    Args:
        parents: Their genes.
        leaders: (children,) the index of each one's fitter parent.
        mates: (children,) that of its other parent. If it is the leader, the child is a copy.
        seed: From 0 to 2**63 - 1.
        averaged: (children,) flags for those whose matching links take the mean of the weights.
    """
    places = np.arange(parents.size())  # Indexing this checks the indices.
    leaders, mates = places[np.array([leaders, mates], int)]
    neurons, links = parents.neuron_counts()[leaders].sum(), parents.link_counts()[leaders].sum()
    children = GeneBatch.empty(len(leaders), neurons, links)
    _cross(parents, leaders, mates, _each(len(leaders), False, averaged), seed, children)
    return children
