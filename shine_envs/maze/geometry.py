"""A maze's walls, start and exits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import bounds as check_bounds
from shine_envs.checks import number, whole_number

MAX_WALLS = 20_000
MAX_EXITS = 1_000
# Robots move in float32, which resolves 1/16 of a unit here.
MAX_COORDINATE = 1_000_000


def _points(name: str, values: ArrayLike, columns: int, most: int) -> np.ndarray:
    form = f"{name} must be rows of {columns} numbers"
    try:
        table = np.array(values, dtype=float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{form}.") from error
    if table.size and table.shape[1:] != (columns,):
        raise ValueError(f"{form}, not of shape {table.shape}.")
    if len(table) > most:
        raise ValueError(f"{name} has {len(table):,} rows; the limit is {most:,}.")
    if not (np.abs(table) <= MAX_COORDINATE).all():
        raise ValueError(f"{name} must be finite and within +-{MAX_COORDINATE:,}.")
    table = table.reshape(-1, columns)
    table.flags.writeable = False
    return table


@dataclass(init=False, eq=False)
class Maze:
    """A maze, with y pointing down.

    Args:
        walls: (x1, y1, x2, y2) for each wall.
        start: (x, y).
        exits: (x, y) for each exit.
        heading: In degrees: 0 is along +x, and 90 along +y.
        bounds: ((x low, x high), (y low, y high)); by default the box around everything.
        steps: The length of an episode; by default the robot's own.
        freezes: Whether the robot stops for good at its first collision.
    """

    walls: np.ndarray
    start: np.ndarray
    exits: np.ndarray
    heading: float
    bounds: np.ndarray
    steps: int | None
    freezes: bool

    def __init__(
        self,
        walls: ArrayLike,
        start: ArrayLike,
        exits: ArrayLike,
        *,
        heading: float = 0.0,
        bounds: ArrayLike | None = None,
        steps: int | None = None,
        freezes: bool = False,
    ) -> None:
        self.walls = _points("walls", walls, 4, MAX_WALLS)
        self.exits = _points("exits", exits, 2, MAX_EXITS)
        starts = _points("start", start, 2, 1)
        if not len(self.exits) or not len(starts):
            raise ValueError("A maze needs a start and at least one exit.")
        self.start = starts[0]
        self.heading = number("heading", heading, -MAX_COORDINATE, MAX_COORDINATE)
        if bounds is None:
            points = np.vstack([self.walls.reshape(-1, 2), self.exits, self.start])
            bounds = np.transpose([points.min(0), np.maximum(points.max(0), points.min(0) + 1)])
        self.bounds = check_bounds(bounds)
        if len(self.bounds) != 2:
            raise ValueError("bounds must be ((x low, x high), (y low, y high)).")
        self.steps = None if steps is None else whole_number("steps", steps, 1)
        self.freezes = bool(freezes)

    @property
    def diagonal(self) -> float:
        return float(np.hypot(*np.ptp(self.bounds, axis=1)))

    def heart(self) -> np.ndarray:
        """The part of `bounds` that is worth a picture: all of it, unless most of it is empty."""
        points = np.vstack([self.walls.reshape(-1, 2), self.exits, self.start])
        inner = points[((self.bounds[:, 0] < points) & (points < self.bounds[:, 1])).all(axis=1)]
        half = 0.65 * np.ptp(inner, axis=0).max() if len(inner) > 8 else 0
        if not 0 < half < np.ptp(self.bounds, axis=1).min() / 4:
            return self.bounds
        return (inner.min(axis=0) + inner.max(axis=0))[:, None] / 2 + [-half, half]

    def projections(self) -> np.ndarray:
        """For each wall, the vector whose dot product with an offset is the share along it."""
        spans = self.walls[:, 2:] - self.walls[:, :2]
        return spans / np.maximum((spans**2).sum(1, keepdims=True), 1e-12)

    def wall_at_start(self, radius: float) -> int | None:
        """The index of a wall that a robot of this radius would start inside."""
        offsets = self.start - self.walls[:, :2]
        along = (offsets * self.projections()).sum(1, keepdims=True).clip(0, 1)
        gaps = np.hypot(*(offsets - along * (self.walls[:, 2:] - self.walls[:, :2])).T)
        return int(gaps.argmin()) if (gaps < radius).any() else None

    def to_dict(self) -> dict[str, Any]:
        """The constructor's arguments, fit for JSON."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}
