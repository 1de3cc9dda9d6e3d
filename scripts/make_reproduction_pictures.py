"""Draws the curves of docs/reproduction.md from the runs in docs/results.

python scripts/make_reproduction_pictures.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shine_qd.analysis.metrics import success_probability
from shine_qd.analysis.statistics import censored
from shine_qd.studies.figures.panels import styles_of

DOCS = Path(__file__).resolve().parents[1] / "docs"
MAZE_LABELS = ["ns", "madns", "ns-max", "obj-max", "mcns", "mc-madns", "random"]
SHINE_LABELS = ["ns", "madns", "shine", "shine by vertex", "map-elites"]


def runs_of(*studies, env=""):
    runs = pd.concat(pd.read_csv(DOCS / "results" / study / "runs.csv") for study in studies)
    return runs[runs["env_label"].str.contains(env)].assign(
        solved=lambda table: table["solved_at"].notna(),
        generations=lambda table: table["solved_at"].fillna(table["budget"]),
    )


def swept(runs, column, key):
    return runs[column].str.extract(rf"{key}=([\d.]+)", expand=False).astype(float)


def draw_solved(axes, title, runs, labels):
    styles = styles_of(labels)
    for label, own in runs.groupby("label", sort=False):
        shares = success_probability(censored(own["solved_at"]), own["budget"].max())
        axes.plot(np.r_[0, shares], drawstyle="steps-post", label=label, c=styles[label]["color"])
    axes.set(title=title, xlabel="generation", ylabel="share of runs solved", ylim=(-0.03, 1.03))
    axes.legend(fontsize=8)


def draw_against(axes, runs, column, how, **texts):
    """A line for each `label`, against `x`."""
    styles = styles_of(runs["label"])
    for label, own in runs.groupby("label", sort=False):
        axes.plot(own.groupby("x")[column].agg(how), label=label, ms=4, **styles[label])
    axes.set(xticks=sorted(set(runs["x"])), **texts)
    axes.set_ylim(bottom=0)
    axes.legend(fontsize=8)


def sheet(rows, columns):
    figure = Figure(figsize=(5 * columns, 3.4 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns).ravel()


def shine():
    figure, (hard, scaled, open_start) = sheet(1, 3)
    draw_solved(hard, "Hard", runs_of("hard"), SHINE_LABELS)
    draw_solved(scaled, "Scaled, width 10,000", runs_of("scaled-shine"), SHINE_LABELS)
    draw_solved(open_start, "The same without its hall", runs_of("scaled-no-hall"), SHINE_LABELS)
    return figure


def madns():
    figure, panels = sheet(3, 2)
    studies = "multi-exit", "multi-exit-unbounded", "scaled", "scaled-unbounded", "random-selection"
    mazes = "Diverge", "DivergeU", "Subset", "SubsetU", "Scaled", "ScaledU"
    for axes, maze in zip(panels, mazes, strict=True):
        runs = runs_of(*studies, env=f"-{maze}-v1(?: width=1000)?$")
        draw_solved(axes, maze, runs, MAZE_LABELS)
    return figure


def sweeps():
    figure, (alpha, beta, width, blend, length, difficulty) = sheet(3, 2)
    share = {"column": "solved", "how": "mean", "ylabel": "share of runs solved"}
    best = {"column": "best_objective", "how": "median", "ylabel": "median best objective"}

    runs = runs_of("alpha-beta")
    for axes, key, other, published in ((alpha, "alpha", "beta", 80), (beta, "beta", "alpha", 7)):
        grid = runs.assign(x=swept(runs, "label", key))
        pooled = grid.assign(label=f"every {other}")
        line = grid[swept(runs, "label", other) == published].assign(label=f"{other} {published}")
        draw_against(axes, pd.concat([pooled, line]), **share, title="SHINE in Hard", xlabel=key)

    runs = runs_of("scaled")
    runs = runs.assign(x=swept(runs, "env_label", "width"))
    texts = {"title": "Scaled", "xlabel": "width", "ylabel": "median generations to solve"}
    draw_against(width, runs, "generations", "median", **texts)

    runs = runs_of("asteroids-small")
    descriptors = runs["label"].str.extract(r"descriptor=(.*)", expand=False)
    blends = runs.assign(x=swept(runs, "label", "lambda").round(2), label=descriptors).dropna(
        subset="label"
    )
    pure = runs[runs["label"] == "objective"]  # Which is lambda 0, whatever the descriptor.
    at_zero = [pure.assign(x=0.0, label=label) for label in blends["label"].unique()]
    draw_against(blend, pd.concat([*at_zero, blends]), **best, title="Asteroids", xlabel="lambda")

    runs = runs_of("random-mazes")
    runs = runs.assign(x=swept(runs, "env_label", "path_length"))
    draw_against(length, runs, **share, title="Random mazes", xlabel="path length")

    summary = pd.read_csv(DOCS / "results" / "biped-small" / "summary.csv")
    summary = summary[summary["measure"] == "best_objective"]
    walks = summary.assign(
        x=swept(summary, "env_label", "difficulty"), metres=np.sqrt(summary["estimate"])
    )
    texts = {"title": "Biped", "xlabel": "difficulty", "ylabel": "median metres walked"}
    draw_against(difficulty, walks, "metres", "median", **texts)
    return figure


for draw in (shine, madns, sweeps):
    draw().savefig(DOCS / "images" / f"reproduction-{draw.__name__}.png", dpi=100)
