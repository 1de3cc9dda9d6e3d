"""Short lists of the walls near each place, so that a step need not test every wall.

Rays and collisions take a minimum over walls. So a list may hold its walls in any order, and may
hold any other wall of the maze too, without changing one bit of a result.
"""

from typing import NamedTuple

import numpy as np

from shine_envs.compiled.functions import clip
from shine_envs.compiled.jit import inline
from shine_envs.compiled.lanes import Lanes, bits, floor, fma, gather
from shine_envs.maze.geometry import Maze, distances_to_walls

# These bound the time and the memory that the lists take to make.
_MOST_CELLS = 256  # Along each side.
_MOST_PAIRS = 300_000  # Of a wall and a cell in the box around it.
_HEADER = 2


class WallLists(NamedTuple):
    """A grid of square cells, each with a list of walls. Those at its edge reach out for ever.

    Attributes:
        grid: (2 + cells, 4). The first row has the left, the top and the cells to a unit; the
            second, the columns and the rows. Then each cell has its first entry and its length.
        entries: The lists end to end, as indices of walls.
    """

    grid: np.ndarray
    entries: np.ndarray

    def typical_length(self) -> float:
        """The mean length of the list that an entry is in."""
        lengths = self.grid[_HEADER:, 1].astype(float)
        return float((lengths**2).sum() / max(lengths.sum(), 1))


@inline
def list_at(grid: np.ndarray, x: Lanes, y: Lanes) -> tuple[Lanes, int]:
    """The first entry of each lane's list, and the length of the longest of these lists.

    A lane with a shorter list then reads on into the next list, which does no harm.
    """
    left, top, cells_per_unit = grid[0, 0], grid[0, 1], grid[0, 2]
    columns, rows = grid[1, 0], grid[1, 1]
    column = clip(floor((x - left) * cells_per_unit), 0.0, columns - 1)
    row = clip(floor((y - top) * cells_per_unit), 0.0, rows - 1)
    first, length, _, _ = gather(grid, fma(row, columns, column), _HEADER)
    longest = 0
    while bits(length > longest):
        longest += 1
    return first, longest


def wall_lists(maze: Maze, reach: float, cell: float) -> WallLists:
    """Lists of all walls within `reach` of each cell. A large maze gets cells wider than `cell`."""
    ends = maze.walls.reshape(-1, 2, 2)
    reach += 1e-3 * reach + 1e-6 * np.abs(ends).max(initial=0)  # Room for float32's rounding.
    box = np.array([ends.min(axis=1) - reach, ends.max(axis=1) + reach])
    low, high = maze.occupied_bounds().T
    cell = max(cell, (high - low).max() / _MOST_CELLS)
    while True:
        corner, shape = low - cell, np.ceil((high - low) / cell).astype(int) + 2
        first, last = np.floor((box - corner) / cell).clip(0, shape - 1).astype(int)
        if (last - first + 1).prod(axis=1).sum() <= _MOST_PAIRS:
            break
        cell *= 1.25

    wall, place = _cells_in_boxes(first, last)
    distances = distances_to_walls(corner + (place + 0.5) * cell, maze.walls[wall])
    at_edge = ((place == 0) | (place == shape - 1)).any(axis=1)
    is_near = at_edge | (distances <= reach + cell / 2**0.5)
    wall, number = wall[is_near], place[is_near] @ (1, shape[0])
    lengths = np.bincount(number, minlength=shape.prod())
    grid = np.zeros((_HEADER + len(lengths), 4), np.float32)
    grid[0, :3], grid[1, :2] = (*corner, 1 / cell), shape
    grid[_HEADER:, :2] = np.column_stack([lengths.cumsum() - lengths, lengths])
    # The last list needs entries to read on into, like any other.
    padding = 0, int(lengths.max())
    return WallLists(grid, np.pad(wall[np.argsort(number, kind="stable")], padding))


def _cells_in_boxes(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every cell from each box's `first` (column, row) to its `last`: the box, and the cell."""
    sides = last - first + 1
    areas = sides.prod(axis=1)
    box = np.repeat(np.arange(len(areas)), areas)
    row, column = np.divmod(np.arange(len(box)) - (areas.cumsum() - areas)[box], sides[box, 0])
    return box, first[box] + np.column_stack([column, row])
