"""Which of a run's evaluations and elites its page needs, whichever axes the reader picks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shine_qd.plots.elites import Elite
from shine_qd.plots.findings import Findings

MOST_CELLS = 50  # Along one axis.
MOST_PAIRED = 10  # The map is complete on any two of this many measures.
MOST_NUMBERS = 250_000  # Points times measures.
_MOST_WITH_EARLIER = 1500  # Each elite costs an episode.

Pair = tuple[int, int]


class Selection(NamedTuple):
    """All that can hold a cell of the map."""

    elites: list[Elite]  # The champion first, then those that are most in need of details.
    evaluations: np.ndarray  # Each was once the best in a cell.
    pairs: list[Pair]  # The pairs of axes on which nothing is missing.
    stride: int  # The slider stops at every so many generations, counted back from the last.


def grid_of(findings: Findings) -> np.ndarray:
    """The number of the map's cells along each measure."""
    return np.minimum(findings.grid, MOST_CELLS)


def cells_along(measures: np.ndarray, findings: Findings) -> np.ndarray:
    """(points, measures): a cell along each axis. A point outside the ranges gets the nearest."""
    count = measures.shape[1]  # They may be only the first few.
    (low, high), grid = findings.ranges[:count].T, grid_of(findings)[:count]
    return np.floor(grid * (measures - low) / (high - low)).clip(0, grid - 1).astype(np.int16)


def record_holders(cells: np.ndarray, objective: np.ndarray) -> np.ndarray:
    """The rows that beat every earlier row of their cell, by cell and then in order."""
    order = np.argsort(cells, kind="stable")
    ranks = np.unique(objective, return_inverse=True)[1]
    # Each cell's keys lie above those of the one before, so one running maximum serves them all.
    keys = cells[order].astype(np.int64) * len(cells) + ranks[order]
    return order[np.diff(np.maximum.accumulate(keys), prepend=-1) > 0]


def _last_of_each(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return rows[np.diff(groups, append=-1) != 0]


class _History(NamedTuple):
    """The rows that were once the best in a cell of one pair of axes, by cell and then in order."""

    rows: np.ndarray
    cells: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, pair: Pair, objective: np.ndarray) -> _History:
        flat = cells[:, pair[0]] * MOST_CELLS + cells[:, pair[1]]
        rows = record_holders(flat, objective)
        return cls(rows, flat[rows].astype(np.int64))

    def finals(self) -> np.ndarray:
        return _last_of_each(self.rows, self.cells)


def select(findings: Findings, elites: Sequence[Elite]) -> Selection:
    """Keeps within `MOST_NUMBERS`: first with fewer stops of the slider, then with fewer pairs."""
    count = len(findings.labels)
    room = MOST_NUMBERS // count
    paired = range(min(count, MOST_PAIRED))
    pairs = [(first, second) for second in paired for first in range(second)] or [(0, 0)]
    elites = sorted(elites, key=lambda elite: (elite.generation, elite.evaluation))
    kept_cells = cells_along(np.array([elite.measures for elite in elites]), findings)
    kept_objective = np.array([elite.objective for elite in elites])
    found_cells = cells_along(findings.measures[:, :MOST_PAIRED], findings)

    champions = [row for row, elite in enumerate(elites) if elite.champion_row is not None]
    chosen = dict.fromkeys(sorted(champions, key=lambda row: elites[row].champion_row or 0))
    earlier: set[int] = set()
    finals: set[int] = set()
    histories: list[_History] = []
    for pair in pairs:
        kept = _History.of(kept_cells, pair, kept_objective)
        found = _History.of(found_cells, pair, findings.objective)
        finals.update(found.finals().tolist())
        if histories and len(finals) + len(chosen) + len(kept.finals()) > room:
            break
        # Shuffled, so that the ones with details are spread out if there is not room for all.
        chosen |= dict.fromkeys(np.random.default_rng(0).permutation(kept.finals()).tolist())
        earlier.update(kept.rows.tolist())
        histories.append(found)

    evaluations, stride = _at_stops(findings, histories, room - len(chosen))
    # Kept elites that a later one has beaten are seen only with the slider moved back.
    spare = max(0, min(room - len(evaluations), _MOST_WITH_EARLIER) - len(chosen))
    rows = [*chosen, *sorted(earlier - chosen.keys())[:spare]]
    return Selection([elites[row] for row in rows], evaluations, pairs[: len(histories)], stride)


def _at_stops(findings: Findings, histories: list[_History], room: int) -> tuple[np.ndarray, int]:
    """The evaluations that hold a cell at a stop of the slider, and a stride at which they fit."""
    stride, last = 1, findings.generations
    while True:
        holders = [
            _last_of_each(rows, cells * last + (last - findings.generation_of(rows)) // stride)
            for rows, cells in histories
        ]
        evaluations = np.unique(np.concatenate(holders))
        if len(evaluations) <= room or stride >= last:
            return evaluations, stride
        stride *= 2
