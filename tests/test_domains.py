"""The rules of Asteroids, the retina, the logic gates and the biped."""

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from conftest import described, episode, grown_genomes
from hypothesis import given
from hypothesis import strategies as st

from shine_envs.asteroids import rules as r
from shine_qd import Evaluator, strategy_distances
from shine_qd.networks.eigenvector import leading_eigenvector
from shine_qd.networks.modularity import modularity


def measure(env, name):
    return env.descriptors[name].function(env.agents.states())[0]


def game(rocks, ship=(0.5, 0.5), heading=0.0, **kwargs):
    """A game with still rocks, each (x, y, size), and its state as a column that can be edited."""
    env = gym.make("ShineAsteroids-v0", **kwargs).unwrapped
    env.reset(seed=0)
    state = env.agents._blocks[0, :, 0]
    state[[r.X, r.Y, r.HEADING, r.ROCK_COUNT, r.SHIELD]] = *ship, heading, len(rocks), 0
    rows = np.ravel([(x, y, 0, 0, r.RADII[size]) for x, y, size in rocks])
    state[r.ROCKS : r.ROCKS + len(rows)] = rows
    return env, state


@pytest.mark.parametrize(
    ("rock", "ship", "heading", "cells"),
    [
        ((0.6, 0.55, 2), (0.5, 0.5), 0, [0]),
        ((0.6, 0.55, 2), (0.5, 0.5), 0.25, [9]),
        ((0.3, 0.55, 2), (0.5, 0.5), 0, [4]),
        ((0.25, 0.9, 2), (0.95, 0.95), 0, [11]),
        ((0.1, 0.1, 2), (0.5, 0.5), 0, []),
    ],
)
def test_the_dartboard_turns_with_the_ship_and_sees_across_edges(rock, ship, heading, cells):
    env, _ = game([rock], ship, heading)
    assert list(np.flatnonzero(env.step([0, 0, 0, 0])[0])) == cells


@pytest.mark.parametrize(("size", "points", "left"), [(0, 20, 2), (1, 50, 2), (2, 100, 4)])
def test_a_hit_scores_and_splits_and_the_last_brings_a_larger_wave(size, points, left):
    env, state = game([(0.8, 0.5, size)])
    rewards = [env.step([0, 0, 0, step == 0])[1] for step in range(30)]
    assert sum(rewards) == points
    assert state[r.ROCK_COUNT] == left
    assert state[r.ROCKS + r.BODY_SIZE] == np.float32(r.RADII[(size + 1) % 3])


def test_three_lives_and_the_timer_each_end_a_game():
    env, _ = game([(0.5, 0.5, 0)])
    ends = [env.step([0, 0, 0, 0])[2] for _ in range(1 + 2 * r.SHIELD_STEPS)]
    assert ends.index(True) == 2 * r.SHIELD_STEPS
    env, _ = game([(0.2, 0.1, 0)])
    assert [env.step([0, 0, 0, 0])[2] for _ in range(1000)].index(True) == 999
    assert measure(env, "ground-covered") == 1 / 400
    assert measure(env, "asteroid-distance") == pytest.approx(0.5 / np.sqrt(2), rel=1e-4)


def test_inertia_and_the_action_descriptors():
    env, state = game([(0.5, 0.1, 2)])
    for action in [(0, 0, 1, 0)] * 30 + [(0, 0.5, 0, 0)] * 90:
        env.step(action)
    assert state[r.VX] > 0.8 * 30 * r.ACCELERATION
    assert state[r.VY] == 0
    assert list(measure(env, "thrust-rotation")) == [0.25, 0.375]
    assert list(measure(env, "first-actions")) == [2] * 30 + [1] * 70


def test_the_objective_is_the_mean_of_ten_games():
    evaluator = Evaluator("ShineAsteroids-v0")
    genomes = grown_genomes(evaluator.neat_config, 3, 10)
    env = gym.make("ShineAsteroids-v0")
    scores = [episode(env, evaluator.policy(genomes[2]), s)[1] for s in evaluator.episode_seeds(4)]
    assert len(set(scores)) > 1
    assert evaluator(genomes, seed=4).objective[2] == pytest.approx(np.mean(scores))


def test_a_person_can_play():
    import pygame
    from gymnasium.utils.play import play

    taken = []

    def note(before, after, action, *_):
        taken.append(list(action))
        event = (pygame.KEYDOWN, {"key": pygame.K_w}) if len(taken) == 1 else (pygame.QUIT,)
        pygame.event.post(pygame.event.Event(*event))

    play(
        gym.make("ShineAsteroids-v0", render_mode="rgb_array"),
        callback=note,
        noop=np.zeros(4, np.float32),
    )
    assert taken == [[0, 0, 0, 0], [0, 0, 1, 0]]


def test_action_count_and_strategy_distance():
    evaluator = Evaluator("ShineAsteroids-v0", descriptor="action-count", hidden=(), episodes=1)
    weights = np.zeros((3, 13, 4))
    weights[[0, 1, 2], 12, [0, 3, 0]] = 1  # Always left; always fire; left unless cell 5 is lit.
    weights[2, 5, 2] = 2
    vectors = weights.reshape(3, -1)
    measures = evaluator(vectors).measures
    assert [set(row) for row in measures] == [{0}, {3}, {0, 2}]
    assert (evaluator(vectors, seed=1).measures[2] != measures[2]).any()
    assert strategy_distances(evaluator, vectors).tolist() == [
        [0, 100, 50],
        [100, 0, 100],
        [50, 100, 0],
    ]


def test_retina_scores():
    def expert(pixels):
        left, right = ("".join("01"[int(p > 0)] for p in half) for half in (pixels[:4], pixels[4:]))
        on_left = left.count("1") >= 3 or left in ("1010", "1000", "0010")
        return [
            1 if on_left and (right.count("1") >= 3 or right in ("0101", "0100", "0001")) else -1
        ]

    env = described("ShineRetina-v0")
    for policy, score in ((expert, 1), (lambda _: [-1], 0.75), (lambda _: [0], 0)):
        info, total = episode(env, policy)
        assert info["objective"] == total == score
        assert info["solved"][0] == (score == 1)


@given(st.integers(0, 10**6), st.integers(2, 25))
def test_modularity_equals_networkx_for_the_same_partition(seed, size):
    graph = nx.gnp_random_graph(size, 0.15, seed=seed, directed=True)
    graph.add_edge(0, 1)
    score, modules = modularity(nx.to_numpy_array(graph))
    partition = [set(np.flatnonzero(modules == module)) for module in set(modules)]
    assert score == pytest.approx(nx.community.modularity(graph, partition), abs=1e-9)
    assert score >= 0


@given(st.integers(0, 10**6), st.integers(1, 45), st.sampled_from([0.0, 0.03, 0.2, 1.0]))
def test_the_leading_eigenvector_is_lapacks(seed, size, density):
    """Sparse matrices of small whole numbers fall into blocks, and have tied eigenvalues."""
    rng = np.random.default_rng(seed)
    half = rng.integers(-2, 3, (size, size)) * (rng.random((size, size)) < density)
    matrix = (half + half.T).astype(float)
    ours, theirs = leading_eigenvector(matrix), np.linalg.eigh(matrix)[1][:, -1]
    assert ours * np.sign(ours @ theirs) == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("cliques", [2, 3, 4])
def test_modularity_finds_known_modules(cliques):
    sizes = range(4, 4 + cliques)
    graph = nx.disjoint_union_all(nx.complete_graph(size, nx.DiGraph) for size in sizes)
    graph.add_edge(0, 5)
    modules = modularity(nx.to_numpy_array(graph))[1]
    assert [len(set(part)) for part in np.split(modules, np.cumsum(sizes)[:-1])] == [1] * cliques
    assert len(set(modules)) == cliques
    assert modularity(np.zeros((3, 3)))[0] == 0


def test_the_retinas_descriptor_is_that_of_the_genomes_graph():
    evaluator = Evaluator("ShineRetina-v0")
    genomes = grown_genomes(evaluator.neat_config, 12, 6)
    for genome, (cost, score) in zip(genomes, evaluator(genomes).measures, strict=True):
        assert cost == pytest.approx(sum(gene.weight**2 for gene in genome.connections.values()))
        graph = nx.to_numpy_array(nx.DiGraph(list(genome.connections)))
        assert score == pytest.approx(modularity(graph)[0], abs=0.03)  # Ties depend on node order.


def test_logic_gates_by_eq_3_8():
    xor = lambda inputs: [-0.75 * inputs[0] * inputs[1]]  # noqa: E731
    info, total = episode(described("ShineLogicGates-v0"), xor)
    assert list(info["measures"]) == [-0.75, 0.75, 0.75, -0.75]
    assert list(info["assessments"]) == [12.75, 6.75, 6.75, 15.75, 3.75, 12.75]
    assert list(np.flatnonzero(info["solved"])) == [3]
    assert total == 15.75
    assert episode(described("ShineLogicGates-v0", gate="XNOR"), xor)[1] == 3.75


STAND = [1, 1, 0.5, 0.5, 1.3 / 2.9, 1.3 / 2.9]


def test_the_biped_stands_and_has_the_papers_mass():
    env = gym.make("ShineBiped-v0", difficulty=0)
    env.reset()
    steps = [env.step(STAND) for _ in range(1500)]
    assert steps[-1][2:4] == (False, True)
    assert list(steps[-1][0]) == [1, 1]
    assert steps[-1][4]["objective"] < 0.01
    assert env.unwrapped.agents.physics.model.body_mass.sum() == pytest.approx(3.2)


def test_support_scales_with_difficulty_and_rights_the_torso():
    agents = gym.make("ShineBiped-v0", difficulty=0.75).unwrapped.new_agents(1)
    agents.reset(np.array([0]), np.array([0]))
    agents.walk.qpos[0, 3:7] = np.cos(0.15), np.sin(0.15), 0, 0  # Rolled 0.3 rad about x.
    agents.walk.qvel[0, 3] = 2
    agents.step(np.float32([STAND]))
    torque = 0.25 * (-2 * np.sin(0.3) - 0.3 * 2)
    np.testing.assert_allclose(agents.walk.xfrc_applied[0, 1], [0, 0, 5, torque, 0, 0], atol=1e-12)


def test_a_fall_pads_the_descriptor():
    info, total = episode(described("ShineBiped-v0"), lambda _: [0, 1, 0.5, 0.5, 0, 0.2])
    offset = info["position"]
    assert total == pytest.approx(offset @ offset) == info["objective"]
    np.testing.assert_array_equal(info["measures"][10:], np.tile(offset * abs(offset), 10))


def test_a_blow_up_ends_one_episode_as_a_fall():
    envs = gym.make_vec("ShineBiped-v0", 2)
    envs.reset(seed=0)
    envs._agents.walk.qvel[1] = np.nan
    observations, rewards, terminated, _, info = envs.step([STAND] * 2)
    assert list(terminated) == [False, True]
    assert np.isfinite([*observations.ravel(), *rewards, *info["objective"]]).all()
    assert not envs.step([STAND] * 2)[2].any()
