"""For every cell of SHINE's tree, at every depth: which path got there first, and how many came.

Cells are numbered as in a heap. The root is 1, and with m measures the children of cell c are
c * 2 ** m and the 2 ** m - 1 numbers after it.
"""

from typing import NamedTuple

import numpy as np

from shine_envs.compiled.jit import kernel

NEVER = np.iinfo(np.int32).max
_SHORT_CUT = 0.05  # An arrival that is earlier by this share makes a cell count as new again.


class Arrivals(NamedTuple):
    """Each array has a row for each cell."""

    steps: np.ndarray  # The step of the earliest arrival, or NEVER.
    rows: np.ndarray  # The row of the solution that made it, or -1.
    points: np.ndarray  # Its measures at that step.
    returns: np.ndarray  # Its rewards up to that step.
    counts: np.ndarray  # The episodes that have crossed the cell, and its draws.
    last_visitors: np.ndarray  # The number of the latest of those episodes.

    @classmethod
    def empty(cls, cells: int, measure_dim: int) -> Arrivals:
        steps, rows = np.full(cells, NEVER, np.int32), np.full(cells, -1, np.int32)
        points, returns = np.zeros((cells, measure_dim), np.float32), np.zeros(cells)
        return cls(steps, rows, points, returns, np.zeros(cells), np.full(cells, -1))


class Grid(NamedTuple):
    """The deepest cells."""

    lows: np.ndarray  # (measures,)
    scales: np.ndarray  # (measures,): cells to a unit
    bits: np.ndarray  # (measures, side): what each place along each axis adds to a cell's number
    first: int  # The number of the first cell.

    @classmethod
    def of(cls, ranges: np.ndarray, depth: int) -> Grid:
        measure_dim, places = len(ranges), np.arange(2**depth)
        spread = sum((places >> level & 1) << level * measure_dim for level in range(depth))
        bits = spread << np.arange(measure_dim)[:, None]
        scales = 2**depth / np.ptp(ranges, axis=1)
        return cls(ranges[:, 0].copy(), scales, bits, 2 ** (depth * measure_dim))


@kernel
def locate(grid: Grid, points: np.ndarray, cells: np.ndarray) -> None:
    """The deepest cell of each of (n, measures) points. One outside goes to the nearest edge."""
    last = grid.bits.shape[1] - 1
    cells[:] = grid.first
    for axis in range(len(grid.lows)):
        low, scale, bits = grid.lows[axis], grid.scales[axis], grid.bits[axis]
        for point in range(len(points)):
            cells[point] += bits[int(min(max((points[point, axis] - low) * scale, 0), last))]


@kernel
def visit(
    arrivals: Arrivals,
    cells: np.ndarray,
    paths: np.ndarray,
    returns: np.ndarray,
    steps: np.ndarray,
    rows: np.ndarray,
    first_visitor: int,
    shallowest: int,
    holdings: np.ndarray,
) -> None:
    """Enters a batch of paths. `cells` has the deepest cell of each (episode, sample).

    Cells numbered below `shallowest` are not kept track of. `holdings` counts each row's cells.
    """
    measure_dim = paths.shape[2]
    for episode in range(len(cells)):
        visitor = first_visitor + episode
        for sample in range(len(steps)):
            cell, step = cells[episode, sample], steps[sample]
            # An episode that has been in a cell has been in all the cells around it.
            while cell >= shallowest and arrivals.last_visitors[cell] != visitor:
                arrivals.last_visitors[cell] = visitor
                arrivals.counts[cell] += 1
                gain = arrivals.steps[cell] - step
                if gain > max(_SHORT_CUT * arrivals.steps[cell], steps[0]):
                    arrivals.counts[cell] = 1
                if gain > 0:
                    if arrivals.rows[cell] >= 0:
                        holdings[arrivals.rows[cell]] -= 1
                    holdings[rows[episode]] += 1
                    arrivals.steps[cell], arrivals.rows[cell] = step, rows[episode]
                    arrivals.returns[cell] = returns[episode, sample] if len(returns) else 0
                    for axis in range(measure_dim):
                        arrivals.points[cell, axis] = paths[episode, sample, axis]
                cell >>= measure_dim
