"""Cases worked by hand."""

from math import inf, log, nan

import numpy as np
import pytest

from shine_qd import run
from shine_qd.analysis import metrics, statistics

RANGES = [(0, 10), (0, 10)]


def test_success_and_exits():
    assert list(metrics.success_probability([2, None, 4, 2], 5)) == [0, 0.5, 0.5, 0.75, 0.75]
    solved = np.zeros((3, 2, 4), bool)
    solved[0, 0, 1] = solved[1, 1, 1] = solved[2, 0, 0] = solved[2, 1, 3] = True
    assert list(metrics.exits_found(solved)) == [1, 1, 3]


def test_coverage_discards_points_outside():
    points = [(0, 0), (4.9, 1), (10, 10), (-0.1, 7), (7, -3)]
    assert metrics.coverage(points, RANGES, 2) == 0.5


def test_uniformity():
    assert metrics.exploration_uniformity([(1, 1), (1, 9), (9, 1), (9, 9)], RANGES, 2) == 1
    divergence = (log(1 / 0.625) + 0.25 * log(0.25 / 0.625) + 0.75 * log(2)) / 2
    assert metrics.exploration_uniformity([(1, 1)] * 3, RANGES, 2) == pytest.approx(1 - divergence)
    assert np.isnan(metrics.exploration_uniformity([(-1, 1)], RANGES, 2))


def test_illumination():
    ours = metrics.best_map([1, 2, 3, 99], [(1, 1), (2, 2), (1, 9), (11, 1)], RANGES, 2)
    np.testing.assert_equal(ours, [[2, 3], [nan, nan]])
    pooled = metrics.pooled_map([ours, [[4, 1], [5, nan]]])
    assert (metrics.qd_score(ours), metrics.global_performance(ours)) == (5, 3)
    assert metrics.reliability(ours, pooled) == (2 / 4 + 3 / 3 + 0) / 3
    assert metrics.precision(ours, pooled) == (2 / 4 + 3 / 3) / 2
    assert metrics.map_coverage(ours, pooled) == 2 / 3


def test_a_runs_curves_are_these_measures():
    folder = run("ShineMaze-DivergeU-v0", "ns", out="out", generations=300, population=12)
    record, curves, ranges = folder.record(), folder.curves(), [(0, 1000)] * 2
    for last in (1, 40, 300):
        seen, row = record[:last], curves.iloc[last - 1]
        assert row["coverage"] == pytest.approx(metrics.coverage(seen["measures"], ranges))
        best = metrics.best_map(seen["objective"], seen["measures"], ranges)
        assert row["qd_score"] == pytest.approx(metrics.qd_score(best))
        uniformity = metrics.exploration_uniformity(seen["measures"][-1], ranges)
        assert row["uniformity"] == pytest.approx(uniformity, nan_ok=True)


def test_unsolved_runs_are_censored_not_dropped():
    assert statistics.median_interval(statistics.censored([5, None, 7])) == (7, 5, inf)
    assert statistics.median_interval(statistics.censored([5, None, nan])).estimate == inf
    lucky, steady = statistics.censored([1, None, None, None]), [10, 11, 12, 13]
    assert statistics.mann_whitney({"lucky": lucky, "steady": steady})["first_higher"][0] == 0.75


def test_tests_and_their_correction():
    assert list(statistics.holm([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    ranked = statistics.mann_whitney({"a": [1, 2, 3], "b": [4, 5, 6], "c": [7, 8, 9]})
    assert list(ranked["p"]) == pytest.approx([2 / 20] * 3)
    assert list(ranked["p_holm"]) == pytest.approx([0.3] * 3)
    assert statistics.fisher({"a": [True] * 4, "b": [False] * 4})["p"][0] == pytest.approx(2 / 70)
    assert statistics.share_interval(10, 10) == pytest.approx((1, 10 / (10 + 1.96**2), 1), abs=1e-4)
