"""NEAT's operators as the thesis ran them (MultiNEAT, appendix B). Each returns new genes.

Like neat-python's own, they draw from `random`, which an emitter points at a stream of its own.
"""

import bisect
import math
import random

import numpy as np
from neat.graphs import creates_cycle

from shine_envs.compiled.draws import uniform
from shine_envs.compiled.jit import kernel
from shine_qd.networks.activations import ACTIVATION_NUMBERS
from shine_qd.networks.genes import (
    ACTIVATION,
    BIAS,
    BIAS_KEY,
    CTRNN,
    SLOPE,
    TIME_CONSTANT,
    Genes,
    ends_of,
    link_of,
    sorted_genes,
)
from shine_qd.networks.genome_config import GenomeConfig

_LINK_TRIES = 32
_FIRST_HIDDEN_KEY = 2**20

Step = tuple[float, float]  # In place of the config's weight_power and source_share.


def _noise(power: float) -> float:
    """Triangular on (-power, power)."""
    return (random.random() - random.random()) * power


def _new_traits(config: GenomeConfig, activation: int) -> list[float]:
    slope = (config.min_slope + config.max_slope) / 2
    if config.layout.mode != CTRNN:
        return [activation, slope, 0, 1]
    log_range = math.log(config.min_time_constant), math.log(config.max_time_constant)
    return [
        activation,
        slope,
        _noise(min(1, config.max_bias)),
        math.exp(random.uniform(*log_range)),
    ]


def _draw_activation(config: GenomeConfig) -> int:
    weights = config.activation_weights
    return random.choices(list(weights), list(weights.values()))[0]


def minimal(config: GenomeConfig) -> Genes:
    """Every input, and the bias, linked to every output."""
    outputs = config.output_keys
    links = [link_of(source, key) for source in (BIAS_KEY, *config.input_keys) for key in outputs]
    if config.twin_outputs:
        links += [link_of(source, key) for key in outputs for source in (key, key ^ 1)]
    activation = ACTIVATION_NUMBERS[config.output_activation]
    power = min(config.new_weight, config.max_weight)
    traits = [_new_traits(config, activation) for _ in outputs]
    return sorted_genes(outputs, traits, links, [_noise(power) for _ in links])


@kernel
def _perturb(
    links: np.ndarray,
    weights: np.ndarray,
    seed: int,
    severe: bool,
    power: float,
    source_share: float,
    new_weight: float,
    limit: float,
) -> None:
    # Draws below zero pick the sources: one for certain, and each other by chance.
    certain = links[int(uniform(seed, -1) * len(links))] >> 32
    for link in range(len(weights)):
        source = links[link] >> 32
        if source != certain and uniform(seed, BIAS_KEY - 2 - source) >= source_share:
            continue
        noise = uniform(seed, 3 * link) - uniform(seed, 3 * link + 1)
        fate = uniform(seed, 3 * link + 2) if severe else 0.0
        if fate < 0.9:
            weight = weights[link] + noise * power if fate < 0.7 else noise * new_weight
            weights[link] = min(max(weight, -limit), limit)


def mutate_weights(genes: Genes, config: GenomeConfig, step: Step | None = None) -> Genes:
    """Perturbs every link; or, if severe, perturbs 70%, redraws 20% and leaves 10%."""
    weights = genes.weights.copy()
    severe = random.random() < config.severe_prob
    power, share = step or (config.weight_power, config.source_share)
    limits = config.new_weight, config.max_weight
    _perturb(genes.links, weights, random.getrandbits(62), severe, power, share, *limits)
    return Genes(genes.keys, genes.traits, genes.links, weights)


def add_link(genes: Genes, config: GenomeConfig) -> Genes | None:
    keys, links = genes.keys.tolist(), genes.links.tolist()
    feed_forward = config.feed_forward
    recurrent = not feed_forward and random.random() < config.recurrent_prob
    is_loop = recurrent and random.random() < config.loop_prob
    if recurrent:
        sources = keys
    else:
        sources = [BIAS_KEY, *config.input_keys, *keys[config.num_outputs * feed_forward :]]
    for _ in range(_LINK_TRIES):
        target = random.choice(keys)
        source = target if is_loop else random.choice(sources)
        link = link_of(source, target)
        if link in links or (source == target and not is_loop):
            continue
        if feed_forward and source >= 0:
            inner = [ends_of(other) for other in links if other >= 0]
            if creates_cycle(inner, (source, target)):
                continue
        weights = [*genes.weights.tolist(), _noise(min(config.new_weight, config.max_weight))]
        return sorted_genes(keys, genes.traits, [*links, link], weights)
    return None


def remove_link(genes: Genes, config: GenomeConfig) -> Genes | None:
    """Never leaves a neuron without an input other than the bias."""
    links = genes.links.tolist()
    index = random.randrange(len(links))
    target = ends_of(links.pop(index))[1]
    if not any(end == target and source != BIAS_KEY for source, end in map(ends_of, links)):
        return None
    kept = genes.links != genes.links[index]
    return Genes(genes.keys, genes.traits, genes.links[kept], genes.weights[kept])


def add_neuron(genes: Genes, config: GenomeConfig) -> Genes | None:
    """Replaces a link by a neuron, with weight 1 in and the old weight out."""
    keys, links, weights = genes.keys.tolist(), genes.links.tolist(), genes.weights.tolist()
    index = random.randrange(len(links))
    source, target = ends_of(links[index])
    if source == BIAS_KEY:
        return None
    # The key is a hash of the link, so the same split gets the same marking in any lineage, with
    # no table of innovations to share between emitters.
    key = _FIRST_HIDDEN_KEY + links[index] * 0x9E3779B97F4A7C15 % (2**30 - 35)
    while key in keys:
        key += 1
    traits = _new_traits(config, _draw_activation(config))
    slope = traits[SLOPE] + _noise(config.slope_power)
    traits[SLOPE] = min(max(slope, config.min_slope), config.max_slope)
    links[index] = link_of(key, target)
    all_traits = [*genes.traits.tolist(), traits]
    return sorted_genes([*keys, key], all_traits, [*links, link_of(source, key)], [*weights, 1])


def _jitter(genes: Genes, trait: int, power: float, low: float, high: float) -> Genes:
    traits = genes.traits.copy()
    values = traits[:, trait].tolist()
    traits[:, trait] = [min(max(value + _noise(power), low), high) for value in values]
    return Genes(genes.keys, traits, genes.links, genes.weights)


def mutate_slopes(genes: Genes, config: GenomeConfig) -> Genes:
    return _jitter(genes, SLOPE, config.slope_power, config.min_slope, config.max_slope)


def mutate_activation(genes: Genes, config: GenomeConfig) -> Genes | None:
    neuron, activation = random.randrange(len(genes.keys)), _draw_activation(config)
    if genes.traits[neuron, ACTIVATION] == activation:
        return None
    traits = genes.traits.copy()
    traits[neuron, ACTIVATION] = activation
    return Genes(genes.keys, traits, genes.links, genes.weights)


OPERATORS = (mutate_weights, add_link, remove_link, add_neuron, mutate_slopes, mutate_activation)


def mutate(genes: Genes, config: GenomeConfig, step: Step | None = None) -> Genes:
    """Applies one operator, drawing again if it cannot apply."""
    thresholds = config.operator_thresholds
    for _ in range(_LINK_TRIES):
        which = bisect.bisect(thresholds, random.random() * thresholds[-1])
        child = OPERATORS[which](genes, config) if which else mutate_weights(genes, config, step)
        if child is not None:
            genes = child
            break
    if config.network == "ctrnn":
        if random.random() < config.trait_prob:
            genes = _jitter(genes, BIAS, config.trait_power, -config.max_bias, config.max_bias)
        if random.random() < config.trait_prob:
            limits = config.min_time_constant, config.max_time_constant
            genes = _jitter(genes, TIME_CONSTANT, config.trait_power, *limits)
    return genes


@kernel
def _inherit(
    marks: np.ndarray, values: np.ndarray, mate_marks: np.ndarray, mates: np.ndarray, seed: int
) -> None:
    """Takes the mate's value for half of the genes that both have."""
    mate = 0
    for gene in range(len(marks)):
        while mate < len(mate_marks) - 1 and mate_marks[mate] < marks[gene]:
            mate += 1
        if mate_marks[mate] == marks[gene] and uniform(seed, gene) < 0.5:
            size = values.size // len(marks)
            for part in range(size):
                values.flat[gene * size + part] = mates.flat[mate * size + part]


def crossover(fitter: Genes, other: Genes) -> Genes:
    """The fitter parent's structure, with each matching gene from either parent."""
    if fitter is other:
        return fitter
    weights, traits = fitter.weights.copy(), fitter.traits
    _inherit(fitter.links, weights, other.links, other.weights, random.getrandbits(62))
    if traits is not other.traits:
        traits = traits.copy()
        _inherit(fitter.keys, traits, other.keys, other.traits, random.getrandbits(62))
    return Genes(fitter.keys, traits, fitter.links, weights)
