import numpy as np
import pytest
from conftest import GENOMES

from shine_qd import Evaluator, FrontierEmitter, ShineArchive, frontier_options, run
from shine_qd.archives.frontier import focused_weights
from shine_qd.networks.genes import ends_of


def shares(archive):
    return np.bincount(archive.sample_elites(20_000)["solution"].astype(int), minlength=4) / 20_000


def quarters(**options):
    """One leaf in each quarter, with 1, 1, 2 and 4 visits, and representatives 0 to 3."""
    fields = {"assessments": (2, float), "solved": (2, bool)}
    settings = frontier_options(alpha=1, beta=1, capacity=1, power=1, **options)
    archive = ShineArchive(
        solution_dim=(), ranges=[(-1, 1)] * 2, extra_fields=fields, seed=0, **settings
    )

    def add(names, solved=False):
        names = np.array(names)
        measures, scores = np.c_[names // 2, names % 2] - 0.5, np.c_[names, -names]
        archive.add(
            names, names, measures, assessments=scores, solved=[[solved, False]] * len(names)
        )

    add([0, 1, 2, 2, 3, 3, 3])
    return archive, add


def test_a_leaf_is_drawn_by_its_area_over_its_visits():
    archive, add = quarters(focus=0)
    add([3])
    np.testing.assert_allclose(shares(archive), np.array([4, 4, 2, 1]) / 11, atol=0.01)


@pytest.mark.parametrize("solved", [False, True])
def test_the_focus_leans_towards_each_open_goal(solved):
    archive, add = quarters(focus=0.5)
    add([3], solved)
    plain = np.array([4, 4, 2, 1])
    first, second = plain / [4, 3, 2, 1], plain / [1, 2, 3, 4]
    goals = [second] if solved else [first, second]
    focused = np.mean([goal / goal.sum() for goal in goals], axis=0)
    np.testing.assert_allclose(shares(archive), (plain / 11 + focused) / 2, atol=0.01)


def test_leaves_that_tie_share_one_rank():
    weights = focused_weights(np.ones(3), np.full(3, 0.25), np.c_[[5, 9, 5]], power=1)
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
