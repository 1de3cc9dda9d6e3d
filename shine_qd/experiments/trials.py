"""Evaluations on fresh seeds, and races among solutions."""

import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from shine_qd.experiments.champions import Entry, batch_of
from shine_qd.experiments.evaluating import checked_trials
from shine_qd.experiments.files import FolderError, read_arrays, write_arrays
from shine_qd.problems.base import Problem

# The column of a trial's scores that holds the objective. Target i's score is in column 1 + i.
OBJECTIVE = 0


class Trials:
    """Scores solutions on seeds that it uses once only, and remembers the scores.

    A target's score is its assessment if the problem has a goal, and otherwise 1 for reaching it
    and 0 for not. Stored, the scores spare a resumed run from playing those episodes again.

    Attributes:
        spent: The evaluations so far, remembered ones included.
    """

    def __init__(self, problem: Problem, seeds: Iterator[int]) -> None:
        self._problem, self._seeds = problem, seeds
        self._stored: dict[tuple[int, int], np.ndarray] = {}
        self._used: dict[tuple[int, int], np.ndarray] = {}
        self.spent = 0

    def scores(self, entries: list[Entry], count: int) -> np.ndarray:
        """(entries, count, 1 + targets), on `count` new seeds that all the entries share."""
        seeds = list(itertools.islice(self._seeds, count))
        digests = [self._problem.digest(entry.solution) for entry in entries]
        keys = list(itertools.product(digests, seeds))
        if all(key in self._stored for key in keys):
            rows = np.array([self._stored[key] for key in keys])
        else:
            results = checked_trials(self._problem, batch_of(entries), seeds)
            targets = results["solved" if self._problem.goal is None else "assessments"]
            rows = np.dstack([results["objective"], targets]).reshape(len(keys), -1)
        self._used.update(zip(keys, rows, strict=True))
        self.spent += len(keys)
        return rows.reshape(len(entries), count, -1)

    def save(self, path: Path) -> None:
        keys = np.array(list(self._used), np.int64).reshape(-1, 2)
        scores = np.array(list(self._used.values())).reshape(-1, 1 + len(self._problem.targets))
        write_arrays(path, {"digest": keys[:, 0], "seed": keys[:, 1], "scores": scores})

    def load(self, path: Path) -> None:
        """Whatever is missing or damaged will be evaluated again."""
        try:
            stored = read_arrays(path)
            keys = zip(stored["digest"].tolist(), stored["seed"].tolist(), strict=True)
            self._stored = dict(zip(keys, stored["scores"], strict=True))
        except FolderError, KeyError:
            self._stored = {}


def standard_error(scores: np.ndarray) -> float:
    """Of the mean."""
    return float(scores.std(ddof=1) / math.sqrt(len(scores)))


def race(
    trials: Trials,
    entries: list[Entry],
    column: int,
    per_round: int,
    finalists: Sequence[Entry] = (),
) -> Entry:
    """Successive halving: each round drops the half whose mean on all seeds so far is worse.

    Args:
        entries: Of equals, the earlier wins.
        column: Which of a trial's scores decides.
        per_round: The evaluations that a round shares among those who are left.
        finalists: They skip to a last round, against the winner.
    """
    totals = np.zeros(len(entries))
    while len(entries) > 1:
        totals += trials.scores(entries, max(per_round // len(entries), 1))[..., column].sum(axis=1)
        better = np.sort(np.argsort(-totals, kind="stable")[: math.ceil(len(entries) / 2)])
        entries, totals = [entries[place] for place in better], totals[better]
    if not finalists:
        return entries[0]
    last = [*finalists, *entries]
    means = trials.scores(last, max(per_round // len(last), 1))[..., column].mean(axis=1)
    return last[means.argmax()]
