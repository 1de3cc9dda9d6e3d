"""NEAT's operators on batches of genes, against odds worked by hand."""

import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from conftest import grown_genomes

from shine_qd import ArrayGenome, load_neat_config
from shine_qd.networks import edits, operators
from shine_qd.networks.activations import ACTIVATION_NUMBERS
from shine_qd.networks.checks import check_genes
from shine_qd.networks.config import DEFAULTS
from shine_qd.networks.distances import compatibility
from shine_qd.networks.genes import (
    ACTIVATION,
    BIAS,
    BIAS_KEY,
    SLOPE,
    TIME_CONSTANT,
    GeneBatch,
    ends_of,
    link_of,
    sorted_genes,
)
from shine_qd.networks.genome import joined
from shine_qd.networks.genome_config import GenomeConfig

NAMES = ["mutate_weights", "add_link", "remove_link", "add_neuron", "mutate_slopes"]
# One input, and one output. The input reaches it directly, and through neurons 5 and 6 in turn.
LINKS = {(BIAS_KEY, 0): 1, (-1, 0): 2, (-1, 5): 3, (5, 6): 4, (6, 0): 5}
COUNT = 3000


def genes_with(links, keys=(0, 5, 6), slope=1):
    marks = [link_of(*ends) for ends in links]
    return sorted_genes(keys, [(0, slope, 0, 1)] * len(keys), marks, list(links.values()))


def links_of(genes):
    return dict(zip(map(ends_of, genes.links.tolist()), genes.weights.tolist(), strict=True))


def only(operator, **settings):
    rates = {f"{name}_prob": 0 for name in NAMES} | {f"{operator}_prob": 1}
    return GenomeConfig(num_inputs=1, num_outputs=1, **(rates | settings))


def children_of(config, links=LINKS, count=COUNT, **options):
    batch = operators.mutate(GeneBatch.join([genes_with(links)] * count), config, 0, **options)
    check_genes(batch, config.layout)
    return batch


def each(batch):
    return [batch.genes(index) for index in range(batch.size())]


def shares(values):
    return {value: count / len(values) for value, count in Counter(values).items()}


def test_a_new_genome_links_every_input_with_triangular_weights():
    config = GenomeConfig(num_inputs=2, num_outputs=2, new_weight=3, min_slope=1, max_slope=2)
    batch = operators.minimal(config, 500, 0)
    check_genes(batch, config.layout)
    assert links_of(batch.genes(7)).keys() == {(s, t) for s in (BIAS_KEY, -1, -2) for t in (0, 1)}
    assert batch.weights.std() == pytest.approx(3 / np.sqrt(6), rel=0.04)
    assert set(batch.traits[:, SLOPE]) == {1.5}


@pytest.mark.parametrize("network", ["feed-forward", "recurrent", "ctrnn"])
def test_a_new_genomes_hidden_layer_stands_between_inputs_and_outputs(network):
    config = GenomeConfig(num_inputs=2, num_outputs=2, num_hidden=3, network=network)
    batch = operators.minimal(config, 50, 0)
    inward = {(source, target) for source in (BIAS_KEY, -1, -2) for target in (2, 3, 4)}
    outward = {(source, target) for source in (BIAS_KEY, 2, 3, 4) for target in (0, 1)}
    assert links_of(batch.genes(7)).keys() == inward | outward
    for seed in range(30):
        batch = operators.mutate(batch, config, seed)
    check_genes(batch, config.layout)


@pytest.mark.parametrize(
    ("settings", "odds"),
    [
        ({"severe_prob": 0}, [1, 0, 0]),
        ({"severe_prob": 1}, [0.7, 0.2, 0.1]),
        ({"severe_prob": 0.25, "severe_rule": "redraw"}, [0.75, 0.25, 0]),
        # Links come from four sources: that of a random link for certain, and each other by chance.
        ({"severe_prob": 0, "source_share": 0.5}, [0.64, 0, 0.36]),
    ],
)
def test_the_shares_of_weights_perturbed_redrawn_and_left(settings, odds):
    config = only("mutate_weights", weight_power=0.2, new_weight=0.5, **settings)
    weights = children_of(config).weights.reshape(COUNT, 5)
    changes = weights - [1, 2, 3, 4, 5]
    redrawn, left = abs(weights) <= 0.5, changes == 0
    perturbed = ~redrawn & ~left
    np.testing.assert_allclose([perturbed.mean(), redrawn.mean(), left.mean()], odds, atol=0.02)
    assert changes[perturbed].std() == pytest.approx(0.2 / np.sqrt(6), rel=0.03)
    if not redrawn.any():  # The two links out of the input change together.
        np.testing.assert_array_equal(left[:, 1], left[:, 2])


def test_each_child_has_its_own_power_and_weights_stay_within_the_limit():
    config, powers = only("mutate_weights", severe_prob=0), np.tile([0.01, 99, 99], 50)
    batch = children_of(config, count=150, powers=powers, chosen=np.arange(150) % 3 < 2)
    changes = abs(batch.weights.reshape(50, 3, 5) - [1, 2, 3, 4, 5]).max(axis=(0, 2))
    np.testing.assert_allclose(changes, [0.01, 13, 0], rtol=0.2)


def new_links(config):
    return shares([min(links_of(child).keys() - LINKS) for child in each(children_of(config))])


def test_a_new_feed_forward_link_is_any_that_closes_no_loop():
    allowed = [(BIAS_KEY, 5), (BIAS_KEY, 6), (-1, 6), (5, 0)]
    found = new_links(only("add_link", network="feed-forward"))
    assert found == pytest.approx(dict.fromkeys(allowed, 0.25), abs=0.025)


def test_a_new_recurrent_link_follows_the_two_odds():
    loops, between = [(0, 0), (5, 5), (6, 6)], [(0, 5), (0, 6), (5, 0), (6, 5)]
    expected = dict.fromkeys(loops, 0.6 * 0.25 / 3) | dict.fromkeys(
        between, 0.6 * 0.75 / 4 + 0.4 / 7
    )
    expected |= dict.fromkeys([(BIAS_KEY, 5), (BIAS_KEY, 6), (-1, 6)], 0.4 / 7)
    assert new_links(only("add_link", recurrent_prob=0.6)) == pytest.approx(expected, abs=0.02)


def test_a_neuron_never_loses_its_last_input():
    links = LINKS | {(BIAS_KEY, 6): 6}
    children = each(children_of(only("remove_link"), links))
    lost = shares([min(links.items() - links_of(child).items())[0] for child in children])
    expected = dict.fromkeys([(BIAS_KEY, 0), (BIAS_KEY, 6), (-1, 0), (6, 0)], 0.25)
    assert lost == pytest.approx(expected, abs=0.025)


def test_a_new_neuron_splits_a_link_and_has_the_same_key_in_any_lineage():
    slopes = {"min_slope": 0.5, "max_slope": 1.5, "slope_power": 0.3}
    config, splits, traits = only("add_neuron", activations="linear:3 hat:1", **slopes), set(), []
    for child in each(children_of(config, count=600)):
        links, [key] = links_of(child), set(child.keys.tolist()) - {0, 5, 6}
        [(source, target)] = LINKS.keys() - links.keys()
        assert links.items() - LINKS.items() == {
            ((source, key), 1),
            ((key, target), LINKS[source, target]),
        }
        splits.add((source, target, key))
        traits.append(child.traits[-1])
    assert len(splits) == len({key for *_, key in splits}) == 4  # Never the link from the bias.
    activations, drawn = np.array(traits)[:, [ACTIVATION, SLOPE]].T
    expected = {ACTIVATION_NUMBERS["linear"]: 0.75, ACTIVATION_NUMBERS["hat"]: 0.25}
    assert shares(activations) == pytest.approx(expected, abs=0.05)
    assert (drawn.mean(), drawn.std()) == pytest.approx((1, 0.3 / np.sqrt(6)), abs=0.015)


def test_one_operator_a_child_drawn_again_if_it_cannot_apply():
    rates = dict(zip((f"{name}_prob" for name in NAMES), [0.1, 0.2, 0.5, 0.25, 0.1], strict=True))
    config = only("mutate_activation", activations="unsigned_sigmoid hat", **rates)
    config.slope_power, config.min_slope, parent = 0.5, 0.9, genes_with(LINKS)

    def change(child):
        if len(child.links) != 5:
            return len(child.links) - 5, len(child.keys) - 3
        traits = (child.traits != parent.traits).any(axis=0)
        return (child.weights != parent.weights).any(), traits[SLOPE], traits[ACTIVATION]

    batch = children_of(config)
    # 3 of 5 links can go, 4 can be split, and half of the activations drawn are new. A slope at its
    # limit stays put half of the time, and all three do so an eighth of the time.
    odds = {(1, 0, 0): 0.1, (1, 0): 0.2, (-1, 0): 0.3, (1, 1): 0.2, (0, 0, 1): 0.5}
    odds |= {(0, 1, 0): 0.1 * 7 / 8, (0, 0, 0): 0.1 / 8}
    expected = {key: value / 1.4 for key, value in odds.items()}
    assert shares(list(map(change, each(batch)))) == pytest.approx(expected, abs=0.02)
    assert (batch.traits[:, SLOPE].min(), batch.traits[:, SLOPE].max()) == (np.float32(0.9), 1)


@pytest.mark.parametrize(("network", "rate"), [("ctrnn", 0.3), ("recurrent", 0)])
def test_only_a_ctrnns_biases_and_time_constants_mutate(network, rate):
    traits = children_of(only("mutate_weights", network=network)).traits[::3]
    biases, times = traits[:, BIAS] != 0, traits[:, TIME_CONSTANT] != 1
    found = biases.mean(), times.mean(), (biases & times).mean()
    assert found == pytest.approx((rate, rate, rate**2), abs=0.025)


@pytest.mark.parametrize("network", ["recurrent", "feed-forward", "ctrnn"])
def test_genes_stay_sound_from_no_links_through_many_mutations(network):
    rates = {f"{name}_prob": 1 for name in NAMES}
    config = only("mutate_activation", network=network, **rates)
    batch = GeneBatch.join([genes_with({}, keys=[0])] * 20)
    for seed in range(150):
        before, parents = list(batch.pack()), batch
        batch = operators.mutate(parents, config, seed)
        assert list(parents.pack()) == before
    check_genes(batch, config.layout)
    assert batch.neuron_counts().min() > 9
    graphs = (nx.DiGraph(list(links_of(genes))) for genes in each(batch))
    assert all(map(nx.is_directed_acyclic_graph, graphs)) == (network == "feed-forward")


def test_a_cross_has_the_leaders_structure_and_either_parents_shared_genes():
    mate = genes_with({(-1, 0): 20, (-1, 7): 1, (5, 6): 40, (7, 0): 1}, keys=(0, 5, 6, 7), slope=2)
    parents, averaged = GeneBatch.join([mate, genes_with(LINKS)]), np.arange(800) < 8
    children = operators.cross(parents, [1] * 800, [0] * 800, 0, averaged=averaged)
    assert all(links_of(child).keys() == LINKS.keys() for child in each(children))
    weights = list(map(tuple, children.weights.reshape(800, 5).tolist()))
    assert set(weights[:8]) == {(1, 11, 3, 22, 5)}
    expected = {(1, first, 3, second, 5): 0.25 for first in (2, 20) for second in (4, 40)}
    assert shares(weights[8:]) == pytest.approx(expected, abs=0.05)
    assert children.traits[:, SLOPE].mean() == pytest.approx(1.5, abs=0.04)


def test_neat_python_calls_the_same_operators_one_genome_at_a_time():
    config = load_neat_config(DEFAULTS / "maze.ini")
    settings, child = config.genome_config, ArrayGenome(2)
    worse, better = grown_genomes(config, 2, 40, seed=1)
    worse.fitness, better.fitness, better.origin = 0, 1, 7
    random.seed(0)
    child.configure_crossover(worse, better, settings)
    assert child.connections.keys() == better.connections.keys() != worse.connections.keys()
    assert child.parent == 7
    child.mutate(settings)
    random.seed(0)
    batch = operators.cross(joined([worse, better]), [1], [0], random.getrandbits(63))
    assert [child.packed] == list(operators.mutate(batch, settings, random.getrandbits(63)).pack())


def test_distances_count_unmatched_links_and_average_the_gaps():
    config = load_neat_config(DEFAULTS / "maze.ini", disjoint_coefficient=2)
    genomes = grown_genomes(config, 21, 12)
    expected = []
    for ours in (links_of(genome.genes) for genome in genomes[:19]):
        for theirs in (links_of(genome.genes) for genome in genomes):
            gap = np.mean([abs(ours[ends] - theirs[ends]) for ends in ours.keys() & theirs])
            expected.append(2 * len(ours.keys() ^ theirs) + 0.5 * gap)
    found = compatibility(joined(genomes), joined(genomes[:19]), config.genome_config)
    np.testing.assert_allclose(found.ravel(), expected, rtol=1e-6)
    assert genomes[3].distance(genomes[4], config.genome_config) == found[4, 3]


def test_genes_are_added_to_and_taken_from_a_batch():
    batch, extra = GeneBatch.join([genes_with(LINKS)] * 2), {(3, 0): 7, (-1, 3): 8}
    nothing, some = genes_with({}, keys=[]), genes_with(extra, keys=[3], slope=2)
    some = some._replace(links=some.links[::-1], weights=some.weights[::-1])
    longer = edits.extended(batch, GeneBatch.join([nothing, some]))
    check_genes(longer, only("add_link").layout)
    assert list(map(links_of, each(longer))) == [LINKS, LINKS | extra]
    assert list(longer.genes(1).traits[:, SLOPE]) == [1, 2, 1, 1]
    shorter = edits.filtered(longer, longer.keys != 3, longer.weights < 7)
    np.testing.assert_equal(tuple(shorter), tuple(batch))
