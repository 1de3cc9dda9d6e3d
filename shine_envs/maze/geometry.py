"""A maze's walls, start and exits."""

import math
from collections.abc import Sequence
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
_COORDINATES = ("walls", "start", "exits", "bounds")


def checked_points(name: str, values: ArrayLike, columns: int, most: int) -> np.ndarray:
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


def checked_scale(scale: float) -> float:
    return number("scale", scale, 1 / MAX_COORDINATE, MAX_COORDINATE)


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _projections(walls: np.ndarray) -> np.ndarray:
    spans = walls[:, 2:] - walls[:, :2]
    return spans / np.maximum((spans**2).sum(1, keepdims=True), 1e-12)


def distances_to_walls(points: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """From one (x, y) to each wall, or from each of as many points to its own wall."""
    offsets = points - walls[:, :2]
    along = (offsets * _projections(walls)).sum(1, keepdims=True).clip(0, 1)
    return np.hypot(*(offsets - along * (walls[:, 2:] - walls[:, :2])).T)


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
        route: How far a robot may have to go. If `steps` are too few for that, it gets more.
        outlines: Whether the walls are the closed outlines of the free space, with solid beyond.

    Raises:
        ValueError: If an argument has the wrong shape or is past a limit, or an exit is in solid.
    """

    walls: np.ndarray
    start: np.ndarray
    exits: np.ndarray
    heading: float
    bounds: np.ndarray
    steps: int | None
    freezes: bool
    route: float | None
    outlines: bool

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
        route: float | None = None,
        outlines: bool = False,
    ) -> None:
        self.walls = checked_points("walls", walls, 4, MAX_WALLS)
        self.exits = checked_points("exits", exits, 2, MAX_EXITS)
        starts = checked_points("start", start, 2, 1)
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
        self.route = None if route is None else number("route", route, 0)
        self.outlines = bool(outlines)
        for index, point in enumerate(self.exits):
            if self.is_solid(point):
                raise ValueError(f"Exit {index} is {self._in_solid(point)}.")

    @property
    def diagonal(self) -> float:
        """The length of the diagonal of `bounds`."""
        return float(np.hypot(*np.ptp(self.bounds, axis=1)))

    def replace(self, **changes: ArrayLike | None) -> Maze:
        """A copy with some of the constructor's arguments changed. None changes nothing."""
        given: dict[str, Any] = {name: new for name, new in changes.items() if new is not None}
        return Maze(**(vars(self) | given)) if given else self

    def scaled(self, scale: float) -> Maze:
        """A copy with every coordinate multiplied. A larger maze gets a `route` to match."""
        if checked_scale(scale) == 1:
            return self
        route = self.longest_route() if self.route is None and scale > 1 else self.route
        lengths = {name: getattr(self, name) * scale for name in _COORDINATES}
        return self.replace(**lengths, route=None if route is None else route * scale)

    def longest_route(self) -> float:
        """A bound on the shortest way between two places: straight on, and round every wall."""
        length = np.hypot(*(self.walls[:, 2:] - self.walls[:, :2]).T).sum()
        # An outline has both sides of an obstacle, and a robot need follow only the shorter.
        return self.diagonal + float(length / 2 if self.outlines else length)

    def occupied_bounds(self) -> np.ndarray:
        """The part of `bounds` that is worth a picture: all of it, unless most of it is empty."""
        points = np.vstack([self.walls.reshape(-1, 2), self.exits, self.start])
        inner = points[((self.bounds[:, 0] < points) & (points < self.bounds[:, 1])).all(axis=1)]
        half = 0.65 * np.ptp(inner, axis=0).max() if len(inner) > 8 else 0
        if not 0 < half < np.ptp(self.bounds, axis=1).min() / 4:
            return self.bounds
        return (inner.min(axis=0) + inner.max(axis=0))[:, None] / 2 + [-half, half]

    def projections(self) -> np.ndarray:
        """For each wall, the vector whose dot product with an offset is the share along it."""
        return _projections(self.walls)

    def wall_distances(self, point: np.ndarray) -> np.ndarray:
        """The distance from (x, y) to each wall."""
        return distances_to_walls(point, self.walls)

    def has_wall_between(self, first: np.ndarray, second: np.ndarray) -> bool:
        """Whether a wall crosses the straight way between two places."""
        ends1, ends2, way = self.walls[:, :2] - first, self.walls[:, 2:] - first, second - first
        straddles = _cross(way, ends1) * _cross(way, ends2) <= 0
        parts = _cross(ends1, ends2) * _cross(ends1 - way, ends2 - way) < 0
        return bool((straddles & parts).any())

    def crossings(self, y: float) -> np.ndarray:
        """The x at which each wall crosses a level line, in rising order."""
        x1, y1, x2, y2 = self.walls[(self.walls[:, 1] <= y) != (self.walls[:, 3] <= y)].T
        return np.sort(x1 + (y - y1) / (y2 - y1) * (x2 - x1))

    def is_solid(self, point: np.ndarray) -> bool:
        """Whether (x, y) lies outside the free space, in a maze of `outlines`."""
        return self.outlines and (self.crossings(point[1]) <= point[0]).sum() % 2 == 0

    def _in_solid(self, point: np.ndarray) -> str:
        (left, right), (top, bottom) = self.bounds
        if left <= point[0] <= right and top <= point[1] <= bottom:
            return f"inside a solid wall, at ({point[0]:g}, {point[1]:g})"
        return f"outside the maze, whose x runs to {right:g} and whose y runs to {bottom:g}"

    def start_fault(
        self, point: np.ndarray, radius: float, names: Sequence[str] = (), scale: float = 1
    ) -> str | None:
        """Where (x, y) is, such as "inside wall 3", if a robot of this radius cannot start there.

        Args:
            point: The robot's centre.
            radius: The robot's radius.
            names: What to call each wall, in place of its index.
            scale: The `scale` that the maze has had, for advice on a better one.
        """
        if self.is_solid(point):
            return self._in_solid(point)
        distances = self.wall_distances(point)
        if not (distances < radius).any():
            return None
        wall, size = int(distances.argmin()), np.ptp(self.bounds, axis=1).max()
        fault = (
            f"inside {names[wall] if names else f'wall {wall}'} (the robot's radius is {radius:g})"
        )
        if size < 10 * radius and distances[wall] > size / 50:
            # The classic mazes are about 25 radii across.
            wanted = scale * max(25 * radius / size, 3 * radius / distances[wall])
            digits = -math.floor(math.log10(wanted))
            fault += f"; the maze is only {size:g} across, so try scale={round(wanted, digits):g}"
        return fault

    def to_dict(self) -> dict[str, Any]:
        """The constructor's arguments, fit for JSON."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}
