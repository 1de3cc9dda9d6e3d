"""Tests the claims of docs/reproduction.md that span several conditions of a study.

Conditions share their seeds, so each seed gives one value: its mean over the pooled conditions.

python scripts/pooled_tests.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from shine_qd.analysis.statistics import holm, mann_whitney

RESULTS = Path(__file__).resolve().parents[1] / "docs" / "results"


def against_published(runs, key, published):
    """The share of runs solved at each value of `key`, and Wilcoxon's test against the thesis's."""
    values = runs["label"].str.extract(rf"{key}=(\d+)", expand=False).astype(int)
    shares = runs["solved_at"].notna().groupby([runs["seed"], values]).mean().unstack()
    others = shares.drop(columns=published)
    p = [stats.wilcoxon(others[value], shares[published]).pvalue for value in others]
    table = {"share solved": shares.mean(), "p_holm": pd.Series(holm(p), others.columns)}
    print(pd.DataFrame(table).rename_axis(key).round(3))
    overall = stats.friedmanchisquare(*shares.to_numpy().T).pvalue
    print(f"Friedman's test of any effect of {key}: p = {overall:.2g}\n")


def compare(runs, kinds, measure):
    means = measure.groupby([runs["seed"], kinds]).mean().unstack()
    print(means.median().rename_axis(None).round(1).to_string())
    print(mann_whitney(means.to_dict("list")).round(3).to_string(index=False), "\n")


grid = pd.read_csv(RESULTS / "alpha-beta" / "runs.csv")
against_published(grid, "alpha", 7)
against_published(grid, "beta", 80)

ships = pd.read_csv(RESULTS / "asteroids-small" / "runs.csv")
compare(
    ships, ships["label"].str.replace(r" descriptor=.*", "", regex=True), ships["best_objective"]
)

walkers = pd.read_csv(RESULTS / "biped-longer" / "runs.csv")
aids = walkers["label"].str.extract("(alone|speciation|age)$", expand=False)
compare(walkers, aids, np.sqrt(walkers["best_objective"]))
