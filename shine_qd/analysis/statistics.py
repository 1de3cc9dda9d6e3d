"""Comparing runs, with SciPy. An unsolved run is censored: it counts, as slower than any."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

_RESAMPLES = 2000


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float


def censored(solved_at: ArrayLike) -> np.ndarray:
    """Generations to solve, with infinity for None or NaN."""
    return pd.Series(solved_at, dtype="Float64").to_numpy(float, na_value=np.inf)


def median_interval(values: ArrayLike) -> Interval:
    """By the percentile bootstrap, seeded. Values, and so the results, may be infinite."""
    sample = np.asarray(values, float)
    if len(sample) < 2:
        return Interval(sample[0] if len(sample) else np.nan, np.nan, np.nan)
    # SciPy interpolates between values, so a huge number stands in for infinity.
    huge = 1e150
    bounds = stats.bootstrap(
        (np.minimum(sample, huge),),
        np.median,
        n_resamples=_RESAMPLES,
        batch=100,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Interval(float(np.median(sample)), *(np.inf if end > 1e100 else end for end in bounds))


def share_interval(successes: int, runs: int) -> Interval:
    """By Wilson's method."""
    bounds = stats.binomtest(successes, runs).proportion_ci(method="wilson")
    return Interval(successes / runs, *bounds)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction for multiple comparisons, which holds however the tests depend."""
    values = np.asarray(p_values, float)
    order, adjusted = values.argsort(), np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)


def _pairwise(samples: Mapping[str, ArrayLike], test: str) -> pd.DataFrame:
    rows = []
    for first, second in itertools.combinations(samples, 2):
        ours, theirs = np.asarray(samples[first], float), np.asarray(samples[second], float)
        ranked = stats.mannwhitneyu(ours, theirs)
        table = (
            [[flags.sum(), (1 - flags).sum()] for flags in (ours, theirs)]
            if test == "Fisher"
            else None
        )
        p_value = stats.fisher_exact(table).pvalue if table else np.nan_to_num(ranked.pvalue, nan=1)
        rows.append((first, second, test, ranked.statistic / ours.size / theirs.size, p_value))
    result = pd.DataFrame(rows, columns=["first", "second", "test", "first_higher", "p"])
    return result.assign(p_holm=holm(result["p"]))


def mann_whitney(samples: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Two-tailed tests of every pair of samples, corrected as one family.

    `first_higher` is the chance that a run of the first exceeds one of the second (ties: half).
    """
    return _pairwise(samples, "Mann-Whitney")


def fisher(flags: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """As `mann_whitney`, for whether each run succeeded."""
    return _pairwise(flags, "Fisher")
