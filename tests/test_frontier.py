import numpy as np
import pytest
from conftest import GENOMES

from shine_qd import Evaluator, FrontierEmitter, ShineArchive, frontier_options, run
from shine_qd.archives.frontier import focused_weights
from shine_qd.networks.genes import ends_of


def shares(archive):
    return np.bincount(archive.sample_elites(20_000)["solution"].astype(int), minlength=4) / 20_000


@pytest.mark.parametrize("focus", [0, 0.5, 1])
def test_leaves_are_drawn_by_area_over_visits_and_focused_by_rank(focus):
    settings = frontier_options(alpha=1, beta=1, capacity=1, power=1, focus=focus)
    archive = ShineArchive(solution_dim=(), ranges=[(-1, 1)] * 2, seed=0, **settings)
    names = np.array([0, 1, 2, 2, 3, 3, 3, 3])  # A leaf in each quarter; the last is the best.
    archive.add(names, names, np.c_[names // 2, names % 2] - 0.5)
    plain = 1 / np.array([1, 1, 2, 4])
    focused = plain / [4, 3, 2, 1]
    expected = (1 - focus) * plain / plain.sum() + focus * focused / focused.sum()
    np.testing.assert_allclose(shares(archive), expected, atol=0.01)


def test_leaves_that_tie_share_one_rank():
    weights = focused_weights(np.ones(3), np.full(3, 0.25), np.array([5, 9, 5]), power=1)
    assert list(weights) == pytest.approx([0.2, 0.6, 0.2])


def test_the_emitter_moves_one_source_by_steps_of_many_sizes():
    config = Evaluator("ShineMaze-Hard-v0").neat_config
    archive = ShineArchive(ranges=[(0, 1)], **GENOMES)
    emitter = FrontierEmitter(archive, config, batch_size=500, seed=0)
    parent = emitter.ask()[0]
    archive.add_single(parent, 0, [0])
    steps = []
    for child in emitter.ask():
        if child.genes.links is parent.genes.links:
            change = child.genes.weights - parent.genes.weights
            assert len(set(ends_of(parent.genes.links[change != 0])[0])) <= 1
            steps.append(abs(change).max())
    assert np.quantile(steps, 0.25) < 2 < 6 < np.quantile(steps, 0.75)


def test_the_default_run_solves_the_hard_maze():
    summary = run(out="out", generations=100, stop_when_solved=True).summary()
    assert (summary["algorithm"], summary["env"]) == ("shine-frontier", "ShineMaze-Hard-v0")
    assert summary["solved_at"]
