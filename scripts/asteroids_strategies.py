"""Gives the strategy distance of thesis section 3.2.7.2 among the winners of each run's four best
generations, and draws the matrices of figures 3.6 and 3.7. It also scores ships that only spin.

python scripts/asteroids_strategies.py STUDY_FOLDER PICTURE.png
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from shine_qd import Evaluator, RunFolder, strategy_distances
from shine_qd.analysis.statistics import median_interval
from shine_qd.experiments.running import stored_plan
from shine_qd.experiments.seeds import UNSEEN

BEST = 4
PAIRS = np.triu_indices(BEST, 1)
evaluator = Evaluator("ShineAsteroids-v0", hidden=())


def best_spinner():
    spinners = np.zeros((6, 13, 4))  # Only biases: never left, some right, no thrust, always fire.
    spinners[:, -1] = [(-20, right, -20, 20) for right in (-3, -2, -1, 0, 1, 20)]
    trials = evaluator.trials(spinners.reshape(6, -1), range(UNSEEN, UNSEEN + 100))
    return trials["objective"].mean(axis=1).max()


def distances(folder):
    """The winners are bred again from the record, which takes no simulating."""
    plan, record = stored_plan(folder), folder.record()
    scheduler, winners = plan.scheduler(plan.problem()), []
    for row in record:
        winners.append(scheduler.ask()[row["objective"].argmax()])
        scheduler.tell(row["objective"], row["measures"])
    ranked = dict.fromkeys(winners[i] for i in np.argsort(-record["objective"].max(axis=1)))
    return strategy_distances(evaluator, list(ranked)[:BEST])


def draw(matrices, file):
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    figure.suptitle("Sensor states in which two of a run's four best ships act differently, in %")
    for place, (label, matrix) in enumerate(matrices.items(), 1):
        axes = figure.add_subplot(2, 3, place)
        axes.imshow(matrix, cmap="Blues", vmin=0, vmax=100)
        for (row, column), value in np.ndenumerate(matrix):
            colour = "white" if value > 60 else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour)
        axes.set_title(label.replace(" descriptor=", "\n"), size=10)
        axes.set_xticks(range(BEST), range(1, BEST + 1))
        axes.set_yticks(range(BEST), range(1, BEST + 1))
    figure.savefig(file, dpi=90)


study, picture = map(Path, sys.argv[1:])
runs = pd.read_csv(study / "runs.csv")
compared = runs[runs["label"].str.contains("objective|lambda=0.1667")]
first_seeds = {}
for label, own in compared.groupby("label", sort=False):
    each = [distances(RunFolder(study / folder)) for folder in own["folder"]]
    interval = median_interval([matrix[PAIRS].mean() for matrix in each])
    print("{}: distance {:.0f}% ({:.0f} to {:.0f})".format(label, *interval))
    first_seeds[label] = each[0]
draw(first_seeds, picture)
print(f"The best of six rates of spin, on the unseen games: {best_spinner():,.0f}")
