import copy
import random
import shutil
import subprocess
import sys
from pathlib import Path

import neat
import numpy as np
import pytest
from conftest import DATA, GENOMES, described, episode, grown_genomes
from neat.export import export_network_json
from neat.reporting import ReporterSet
from ribs.archives import GridArchive

import shine_envs
from shine_qd import ArrayGenome, BatchSpeciesSet, Evaluator, NeatEmitter, load_neat_config
from shine_qd.networks import operators
from shine_qd.networks.config import DEFAULTS
from shine_qd.networks.controllers import Controllers
from shine_qd.networks.genes import SLOPE
from shine_qd.networks.species import SpeciesConfig

CLASSIC = "ShineMaze-ClassicHard-v0"
INPUTS = np.random.default_rng(0).uniform(-1, 1, (5, 1, 10)).astype(np.float32)


def outputs(evaluator, genomes, inputs=INPUTS):
    return Controllers(evaluator.compile(genomes), np.arange(len(genomes))).respond(inputs)


def assert_equals_neat_nn(env_id, genomes, config):
    kind = (
        neat.nn.FeedForwardNetwork
        if config.genome_config.feed_forward
        else neat.nn.RecurrentNetwork
    )
    ours = outputs(Evaluator(env_id, neat_config=config), genomes)
    for index, genome in enumerate(genomes):
        network = kind.create(genome, config)
        theirs = [network.activate(row.tolist()) for row in INPUTS[:, 0]]
        np.testing.assert_allclose(ours[:, index], np.clip(theirs, -1e6, 1e6), atol=2e-4, rtol=1e-3)


def stock_genomes(config, count=24, generations=8):
    archive = GridArchive(dims=[count], ranges=[(0, count)], seed=0, **GENOMES)
    emitter = NeatEmitter(archive, config, batch_size=count, crossover=0.5, seed=0)
    for generation in range(generations):
        genomes = emitter.ask()
        archive.add(genomes, np.full(count, generation), np.arange(count)[:, None])
    return genomes


@pytest.mark.parametrize("network", ["recurrent", "feed-forward"])
def test_our_genomes_equal_neat_nn(network):
    config = load_neat_config(DEFAULTS / "maze.ini", network=network)
    genomes = grown_genomes(config, 40, 120)
    assert max(genome.size()[0] for genome in genomes) > 30
    assert_equals_neat_nn("ShineMaze-Hard-v0", genomes, config)


@pytest.mark.parametrize("feed_forward", [True, False])
@pytest.mark.parametrize("activation", neat.activations.ActivationFunctionSet().functions)
def test_stock_genomes_equal_neat_nn(feed_forward, activation):
    config = load_neat_config(DATA / "stock.ini", feed_forward=feed_forward)
    genomes = stock_genomes(config)
    for genome in genomes:
        genome.nodes[1].activation = activation
    assert_equals_neat_nn(CLASSIC, genomes, config)


def test_a_stock_genome_from_an_emitter_is_evaluated_as_its_own_config_says():
    config = load_neat_config(DATA / "stock.ini", feed_forward=True)
    genomes = stock_genomes(config)
    told, untold = Evaluator(CLASSIC, neat_config=config), Evaluator(CLASSIC)
    np.testing.assert_array_equal(told(genomes).measures, untold(genomes).measures)


def test_a_ctrnn_follows_its_equation_after_settling():
    evaluator = Evaluator("ShineBiped-v0")
    genome = grown_genomes(evaluator.neat_config, 1, 20, seed=3)[0]
    nodes, links = genome.nodes, genome._links()
    assert {(0, 0), (1, 0), (4, 5)} <= grown_genomes(evaluator.neat_config, 1, 0)[
        0
    ].connections.keys()
    biases = dict(zip(nodes, genome.genes.traits[:, 2].tolist(), strict=True))
    potentials, values = dict.fromkeys(nodes, 0.0), dict.fromkeys(nodes, 0.0)
    for inputs in [(0, 0)] * 100 + [(1, 0)] * 5:
        values |= {-1: inputs[0], -2: inputs[1]}
        for key, node in nodes.items():
            total = sum(w * values.get(source, 0) for (source, to), w in links.items() if to == key)
            potentials[key] += 0.01 / node.time_constant * (total - potentials[key])
        values = {
            key: 1 / (1 + np.exp(-potentials[key] - node.bias)) for key, node in nodes.items()
        }
    ours = outputs(evaluator, [genome], np.float32([[[1, 0]]] * 5))[-1, 0]
    assert any(biases.values())
    np.testing.assert_allclose(ours, [values[key] for key in range(6)], atol=1e-5)


def test_a_float_vector_is_a_plain_layered_network():
    evaluator = Evaluator("ShineMaze-Hard-v0", hidden=(4, 5))
    vector = np.random.default_rng(0).normal(size=evaluator.solution_dim)
    first, second, third = np.split(vector, [44, 69])
    signal = INPUTS[0, 0]
    for layer in (first.reshape(11, 4), second.reshape(5, 5)):
        signal = np.tanh(np.r_[signal, 1] @ layer)
    expected = 1 / (1 + np.exp(-np.r_[signal, 1] @ third.reshape(6, 3)))
    np.testing.assert_allclose(evaluator.policy(vector)(INPUTS[0, 0]), expected, atol=1e-6)


def test_a_runaway_linear_loop_never_gives_a_nan_action():
    changes = {"output_activation": "linear", "twin_outputs": True, "new_weight": 8}
    config = load_neat_config(DEFAULTS / "classic-maze.ini", **changes)
    evaluator = Evaluator(CLASSIC, neat_config=config)
    genomes = grown_genomes(config, 30, 5)
    assert abs(outputs(evaluator, genomes, np.repeat(INPUTS, 50, 0))).max() == 1e6
    info, _ = episode(described(CLASSIC), evaluator.policy(genomes[0]))
    assert list(info["measures"]) == list(evaluator(genomes).measures[0])


def test_one_operator_a_child_in_the_thesis_proportions():
    config = load_neat_config(DEFAULTS / "maze.ini").genome_config
    random.seed(0)
    parent = operators.minimal(config)
    kept = copy.deepcopy(parent)
    children = [operators.mutate(parent, config) for _ in range(20_000)]
    np.testing.assert_equal(tuple(parent), tuple(kept))
    same_shape = [child for child in children if child.links is parent.links]
    reweighted = [child for child in same_shape if child.weights is not parent.weights]
    assert all(child.traits is parent.traits for child in reweighted)
    # Operators that cannot apply are drawn again, which favours the one that always can.
    assert 0.8 / 0.96 < len(reweighted) / len(children) < 0.93
    changes = np.array([child.weights - parent.weights for child in reweighted])
    mild = changes[(abs(changes) <= 0.2001).all(axis=1) & (changes != 0).all(axis=1)]
    assert len(mild) / len(changes) == pytest.approx(0.75, abs=0.02)
    assert mild.std() == pytest.approx(0.2 / np.sqrt(6), rel=0.02)
    slopes = np.concatenate([child.traits[:, SLOPE] for child in children])
    assert 0.0099 < slopes.min() < 0.1 < 0.9 < slopes.max() <= 1

    split = next(child for child in children if len(child.keys) == 4)
    before, after = (
        ArrayGenome.from_genes(0, g, config.layout).connections for g in (parent, split)
    )
    [(source, target)], new = before.keys() - after.keys(), split.keys[3]
    assert after[source, new].weight == 1
    assert after[new, target].weight == before[source, target].weight


def test_crossover_and_distance():
    config = load_neat_config(DEFAULTS / "maze.ini")
    first, second = grown_genomes(config, 2, 40, seed=1)
    first.fitness, second.fitness, child = 0, 1, ArrayGenome(2)
    child.configure_crossover(first, second, config.genome_config)
    ours, theirs = second._links(), first._links()
    shared = ours.keys() & theirs.keys()
    assert child._links().keys() == ours.keys() != theirs.keys()
    origins = {(w == ours[ends], w == theirs.get(ends)) for ends, w in child._links().items()}
    assert origins - {(True, True)} == {(True, False), (False, True)}
    gap = np.mean([abs(ours[ends] - theirs[ends]) for ends in shared])
    expected = len(ours.keys() ^ theirs.keys()) + 0.5 * gap
    assert first.distance(second, config.genome_config) == pytest.approx(expected)


def test_neat_pythons_export_takes_our_genome():
    config = load_neat_config(DEFAULTS / "retina.ini")
    network = neat.nn.FeedForwardNetwork.create(grown_genomes(config, 1, 9)[0], config)
    assert "signed_sigmoid" in export_network_json(network)


def test_species_are_those_of_neat_python():
    config = load_neat_config(DEFAULTS / "maze.ini", elitism=0)  # So that no cap applies.
    settings = SpeciesConfig(compatibility_threshold=7, threshold_step=0)
    ours, theirs = (
        kind(settings, ReporterSet()) for kind in (BatchSpeciesSet, neat.DefaultSpeciesSet)
    )
    for generation in range(3):
        population = dict(enumerate(grown_genomes(config, 60, 7, seed=generation)))
        for genome in population.values():
            genome.key += 100 * generation
        for species in (ours, theirs):
            species.speciate(config, {g.key: g for g in population.values()}, generation)
        assert ours.genome_to_species == theirs.genome_to_species
    assert 3 < len(ours.species) < 40


@pytest.mark.parametrize("name", [DEFAULTS / "maze.ini", DATA / "stock.ini"])
def test_a_config_as_people_save_it(name):
    lines = [f"  {line}  # é" if "=" in line else line for line in name.read_text().splitlines()]
    Path("odd.ini").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    assert load_neat_config("odd.ini").text == load_neat_config(name).text
    load_neat_config(name).save("saved.ini")
    assert load_neat_config("saved.ini").genome_config.num_inputs == 10


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        (DEFAULTS / "maze.ini", {"weight_powr": 1}, "Did you mean 'weight_power'"),
        (DEFAULTS / "maze.ini", {"add_link_prob": 2}, "add_link_prob"),
        (DEFAULTS / "maze.ini", {"activations": "signed_gaus:1"}, "Did you mean 'signed_gauss'"),
        (DEFAULTS / "maze.ini", {"pop_size": "many"}, "pop_size"),
        (DATA / "stock.ini", {"conn_ad_prob": 1}, "Did you mean 'conn_add_prob'"),
        (DATA / "maze.txt", {}, "no section headers"),
    ],
)
def test_bad_configs(name, changes, cause):
    with pytest.raises(ValueError, match=cause):
        load_neat_config(name, **changes)


def test_bad_solutions():
    evaluator = Evaluator("ShineMaze-Hard-v0")
    for solutions, cause in [
        (np.zeros((2, 5)), r"shape \(batch, 115\)"),
        (np.full((2, 115), np.nan), "NaN"),
        ([None], "must be a genome"),
        (list(enumerate(grown_genomes(evaluator.neat_config, 2, 0))), "a genome, or 115 floats"),
        (grown_genomes(evaluator.neat_config, 1, 0)[0], "a list or an array"),
        (grown_genomes(Evaluator(CLASSIC).neat_config, 2, 0), "needs 10 and 3"),
    ]:
        with pytest.raises(ValueError, match=cause):
            evaluator(solutions)
    with pytest.raises(ValueError, match="Did you mean 'ShineMaze-Hard-v0'"):
        Evaluator("ShineMaze-Hrad-v0")


@pytest.mark.parametrize(
    ("trait", "usual", "name"), [("aggregation", "sum", "max"), ("activation", "tanh", "my_own")]
)
def test_a_neuron_that_cannot_be_compiled_is_refused_before_it_is_bred(trait, usual, name):
    def evaluator(rate):
        values = {"default": usual, "options": f"{usual} {name}", "mutate_rate": rate}
        changes = {f"{trait}_{key}": value for key, value in values.items()}
        config = load_neat_config(DATA / "stock.ini", **changes)
        return Evaluator(CLASSIC, neat_config=config)

    assert evaluator(rate=0).neat_config.genome_type is neat.DefaultGenome
    with pytest.raises(ValueError, match=name):
        evaluator(rate=0.01)


def test_an_edit_to_a_callee_in_another_file_is_never_stale():
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(shine_envs.__file__).parent, "shine_envs", ignore=ignore)
    Path("shine_envs/probe.py").write_text(
        "from shine_envs.compiled.draws import uniform\n"
        "from shine_envs.compiled.jit import kernel\n"
        "@kernel\ndef probe():\n    return uniform(1, 1)\n"
    )
    script = "from shine_envs.probe import probe; print(probe(), len(probe.stats.cache_hits))"
    call = lambda: subprocess.check_output([sys.executable, "-B", "-c", script]).split()  # noqa: E731
    first, cached = call(), call()
    draws = Path("shine_envs/compiled/draws.py")
    draws.write_text(draws.read_text().replace("2.0**-53", "2.0**-52"))
    assert cached == [first[0], b"1"]
    assert float(call()[0]) == 2 * float(first[0])
