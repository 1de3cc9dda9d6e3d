"""The best solutions of a run so far."""

from typing import NamedTuple

import numpy as np

from shine_qd.experiments.record import results_in
from shine_qd.problems.base import Evaluation, Problem


class Generation(NamedTuple):
    """An evaluated batch."""

    number: int  # From 1.
    seed: int
    solutions: np.ndarray
    evaluation: Evaluation

    def entry(self, place: int | np.integer) -> Entry:
        rows = slice(place, place + 1)
        results = {
            name: values[rows].copy() for name, values in results_in(self.evaluation).items()
        }
        flat = (self.number - 1) * len(self.solutions) + int(place)
        return Entry(self.solutions[rows].copy(), self.number, flat, self.seed, results)


class Entry(NamedTuple):
    """One solution, where it was found, and its results under one seed."""

    solution: np.ndarray  # A batch of one.
    generation: int
    evaluation: int  # Its flat number, or -1.
    seed: int = 0
    results: Evaluation | None = None  # Of the batch of one.


def batch_of(entries: list[Entry]) -> np.ndarray:
    return np.concatenate([entry.solution for entry in entries])


def packed(entries: list[Entry], confirmed_at: list[int], problem: Problem) -> Evaluation:
    """The arrays of `champions.npz`, from entries that have results."""
    results = [entry.results or {} for entry in entries]
    arrays = {name: np.concatenate([own[name] for own in results]) for name in results[0]}
    for name in ("generation", "evaluation", "seed"):
        arrays[name] = np.array([getattr(entry, name) for entry in entries], np.int64)
    arrays["confirmed_at"] = np.array([0, *confirmed_at], np.int64)
    return arrays | problem.pack(batch_of(entries))


class Champions:
    """The best single evaluation by the objective, and then by each assessment.

    Attributes:
        entries: A solution for each of those scores.
        solved_at: For each target, the generation that first reached it, or 0.
        changes: Counts the improvements.
    """

    def __init__(self, targets: int) -> None:
        self.scores = np.full(1 + targets, -np.inf)
        self.entries: list[Entry] = []
        self.solved_at = [0] * targets
        self.changes = 0

    def update(self, generation: Generation) -> None:
        evaluation = generation.evaluation
        columns = [evaluation["objective"], *evaluation["assessments"].T]
        for row, scores in enumerate(columns):
            best = scores.argmax()
            if scores[best] > self.scores[row]:
                self.scores[row] = scores[best]
                self.entries[row : row + 1] = [generation.entry(best)]
                self.changes += 1
        if not all(self.solved_at):
            for target in np.flatnonzero(evaluation["solved"].any(axis=0)).tolist():
                self.solved_at[target] = self.solved_at[target] or generation.number
