"""The named mazes. Each has a function that builds it, and a usual robot.

The hard and medium walls are Joel Lehman's (mazerobot-python, MIT licence). Diverge, Subset and
Scaled are reconstructions from the prose of thesis sections 4.4.1 and 4.5.1. Their second
versions were drawn so that random selection takes at least twice as long as novelty search, and
novelty search as nearly as long as it did there as that allows. The three Kheperax maps are those
of Kheperax 0.2 (Adaptive and Intelligent Robotics Lab, MIT licence).
"""

import inspect
import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import look_up, number
from shine_envs.maze.backtracker import random_maze
from shine_envs.maze.files import read_maze
from shine_envs.maze.geometry import Maze
from shine_envs.maze.robots import CALIBRATED, CLASSIC, KHEPERAX, THESIS, Robot

# fmt: off
_HARD = Maze(
    [(41, 5, 3, 8), (3, 8, 4, 49), (4, 49, 57, 53), (4, 49, 7, 202), (7, 202, 195, 198),
     (195, 198, 186, 8), (186, 8, 39, 5), (56, 54, 56, 157), (57, 106, 158, 162),
     (77, 201, 108, 164), (6, 80, 33, 121), (192, 146, 87, 91), (56, 55, 133, 30)],
    start=(36, 184), exits=[(31, 20)],
)
_MEDIUM = Maze(
    [(293, 7, 289, 130), (289, 130, 6, 134), (6, 134, 8, 5), (8, 5, 292, 7), (241, 130, 58, 65),
     (114, 7, 73, 42), (130, 91, 107, 46), (196, 8, 139, 51), (219, 122, 182, 63),
     (267, 9, 214, 63), (271, 129, 237, 88)],
    start=(30, 22), exits=[(270, 100)],
)
# The walls inside the unit square, and the exit.
_KHEPERAX_MAPS = {
    "standard": (
        [(0.25, 0.25, 0.25, 0.75), (0.14, 0.45, 0, 0.65), (0.25, 0.75, 0, 0.8),
         (0.25, 0.75, 0.66, 0.875), (0.355, 0, 0.525, 0.185), (0.25, 0.5, 0.75, 0.215),
         (1, 0.25, 0.435, 0.55)],
        (0.15, 0.9),
    ),
    "pointmaze": ([(0, 0.25, 0.75, 0.25), (0.25, 0.6, 1, 0.6)], (0.9, 0.9)),
    "snake": (
        [(0.2, 0, 0.2, 0.8), (0.2, 0.8, 0.8, 0.8), (0.4, 0.6, 1, 0.6), (0.2, 0.4, 0.8, 0.4),
         (0.4, 0.2, 1, 0.2)],
        (0.9, 0.1),
    ),
}
# fmt: on
_CENTRE = (500, 500)
_DIVIDERS = [(140, -58, 500, -207), (140, 58, 500, 207)]  # Of two of Diverge's rooms.
_LEAST_RADIUS = 4e-6  # As a share of the largest coordinate, of which float32 resolves 1e-7.


def _stretched(maze: Maze, width: float, height: float) -> Maze:
    def moved(points: np.ndarray) -> np.ndarray:
        shares = (points.reshape(-1, 2) - maze.bounds[:, 0]) / np.ptp(maze.bounds, axis=1)
        return (shares * (width, height)).reshape(points.shape)

    return Maze(moved(maze.walls), moved(maze.start), moved(maze.exits), heading=maze.heading)


def _border(low: float = 0, high: float = 1000) -> list[tuple[float, ...]]:
    corners = [(high, high), (low, high), (low, low), (high, low), (high, high)]
    return [(*corners[side], *corners[side + 1]) for side in range(4)]


def _around_centre(rows: Sequence[tuple[float, ...]], copies: int) -> list[Sequence[float]]:
    """Evenly turned copies of points or walls that are given relative to the centre."""
    points = np.array(rows, float).view(complex)
    turned = [points * np.exp(1j * math.tau * copy / copies) for copy in range(copies)]
    return (np.vstack(turned) + complex(*_CENTRE)).view(float).round(1).tolist()


def _rooms(inner: list[Sequence[float]], exits: list[tuple[float, ...]], bounded: bool) -> Maze:
    """Eight rooms around a hall. `exits` are those of the first two, relative to the centre."""
    walls = inner + (_border() if bounded else [])
    return Maze(walls, _CENTRE, _around_centre(exits, 4), heading=-90, bounds=[(0, 1000)] * 2)


def _diverge(bounded: bool) -> Maze:
    """In each room, a baffle hides the exit from the centre."""
    baffles = [(320, -132.6, 320, 50), (132.6, 320, 262, 191)]
    return _rooms(_around_centre([*_DIVIDERS, *baffles], 4), [(430, 0), (400, 400)], bounded)


def _diverge_v1(bounded: bool) -> Maze:
    """Each room has a narrow door, and then a baffle on the door's side."""
    door_and_baffle = [(230, -55.27, 230, 95.27), (350, -144.97, 350, -25.03)]
    walls = _around_centre(_DIVIDERS, 4) + _around_centre(door_and_baffle, 8)
    return _rooms(walls, [(430, -80), (400, 290)], bounded)


def _subset(border: Sequence[tuple[float, ...]]) -> Maze:
    """Seven bays in the walled top-left quarter, whose door is behind the robot."""
    half = [(500, 0, 500, 400), (140, 0, 140, 80), (260, 0, 260, 80), (380, 0, 380, 80)]
    mirrored = [(y1, x1, y2, x2) for x1, y1, x2, y2 in half]
    walls = [*half, *mirrored, (220, 360, 360, 220), *border]
    exits = [(50, 440), (50, 320), (50, 200), (50, 50), (200, 50), (320, 50), (440, 50)]
    return Maze(walls, (600, 600), exits, heading=45)


_BOTTOM, _LEFT, _TOP, _RIGHT = _border()
_GAP_AHEAD = [_BOTTOM, _LEFT, _TOP, (1000, 0, 1000, 700), (1000, 800, 1000, 1000)]
_GAP_IN_LAST_BAY = [_BOTTOM, _LEFT, (0, 0, 465, 0), (500, 0, 1000, 0), _RIGHT]


class _Cup(NamedTuple):
    """Distances from the centre of the maze, and half of the cup's width."""

    bottom: float
    exit: float
    rim: float
    side: float


_NARROW_CUP = _Cup(bottom=230, exit=270, rim=370, side=60)
_WIDE_CUP = _Cup(bottom=340, exit=385, rim=410, side=170)


def _scaled(cup: _Cup, bounded: bool, width: float = 1000) -> Maze:
    """Six cups in a ring, open towards the border, with an exit at the bottom of each."""
    half = number("width", width, 1000, 100_000) / 2
    bottom, _, rim, side = cup
    sides = [(bottom, -side, bottom, side), (bottom, -side, rim, -side), (bottom, side, rim, side)]
    walls = _around_centre(sides, 6) + (_border(500 - half, 500 + half) if bounded else [])
    bounds = [(500 - half, 500 + half)] * 2
    return Maze(walls, _CENTRE, _around_centre([(cup.exit, 0)], 6), heading=-90, bounds=bounds)


def _scaled_v1(bounded: bool, width: float = 1000) -> Maze:
    """The robot starts in a six-sided hall, which has a narrow door at each corner."""
    cups = _scaled(_WIDE_CUP, bounded, width)
    walls = _around_centre([(103.92, 0, 63.96, 69.22)], 6) + cups.walls.tolist()
    return Maze(walls, cups.start, cups.exits, heading=cups.heading, bounds=cups.bounds)


def _random(maze_seed: int = 0, size: int = 4, path_length: int | None = None) -> Maze:
    return random_maze(maze_seed, size, path_length)


def _kheperax(name: str) -> Maze:
    walls, goal = _KHEPERAX_MAPS[name]
    return Maze([*walls, *_border(0, 1)], (0.15, 0.15), [goal], heading=90)


def _custom(maze: object = None) -> Maze:
    """`laid_out` has read any maze that needs reading."""
    if isinstance(maze, Mapping):
        try:
            maze = Maze(**maze)
        except TypeError as error:
            raise ValueError(f"maze must have the arguments of shine_envs.Maze: {error}.") from None
    if not isinstance(maze, Maze):
        raise ValueError(f"maze must be a file's path, a grid or a shine_envs.Maze, not {maze!r}.")
    return maze


class Layout(NamedTuple):
    build: Callable[..., Maze]
    robot: Robot


LAYOUTS = {
    "hard": Layout(lambda: _stretched(_HARD, 1000, 1000), THESIS),
    "medium": Layout(lambda: _stretched(_MEDIUM, 1000, 450), THESIS),
    "classic-hard": Layout(lambda: _HARD, CLASSIC),
    "classic-medium": Layout(lambda: _MEDIUM, CLASSIC),
    "diverge": Layout(partial(_diverge, True), THESIS),
    "diverge-u": Layout(partial(_diverge, False), THESIS),
    "subset": Layout(partial(_subset, _border()), THESIS),
    "subset-u": Layout(partial(_subset, _GAP_AHEAD), THESIS),
    "scaled": Layout(partial(_scaled, _NARROW_CUP, True), THESIS),
    "scaled-u": Layout(partial(_scaled, _NARROW_CUP, False), THESIS),
    "diverge-v1": Layout(partial(_diverge_v1, True), CALIBRATED),
    "diverge-u-v1": Layout(partial(_diverge_v1, False), CALIBRATED),
    "subset-v1": Layout(partial(_subset, _border()), CALIBRATED),
    "subset-u-v1": Layout(partial(_subset, _GAP_IN_LAST_BAY), CALIBRATED),
    "scaled-v1": Layout(partial(_scaled_v1, True), CALIBRATED),
    "scaled-u-v1": Layout(partial(_scaled_v1, False), CALIBRATED),
    "random": Layout(_random, CLASSIC),
    **{f"kheperax-{name}": Layout(partial(_kheperax, name), KHEPERAX) for name in _KHEPERAX_MAPS},
    "custom": Layout(_custom, CLASSIC),
}


class Placing(NamedTuple):
    """`MazeEnv`'s arguments that move any maze, and the radius of the robot that must fit."""

    start: ArrayLike | None
    exits: ArrayLike | None
    heading: float | None
    scale: float
    radius: float


def usual_robot(layout: str) -> Robot:
    return look_up("layout", layout, LAYOUTS).robot


def laid_out(layout: str, placing: Placing, arguments: Mapping[str, Any]) -> Maze:
    """The maze of a layout, given those of its own `arguments` that are not None."""
    build = look_up("layout", layout, LAYOUTS).build
    given = {name: value for name, value in arguments.items() if value is not None}
    foreign = sorted(given.keys() - inspect.signature(build).parameters.keys())
    if foreign:
        raise ValueError(f"Unknown argument {foreign[0]!r}: the {layout} maze does not take it.")
    start, exits, heading, scale, radius = placing
    if isinstance(given.get("maze"), str | os.PathLike | list | tuple | np.ndarray):
        maze = read_maze(given["maze"], start=start, exits=exits, scale=scale, radius=radius)
    else:
        maze = build(**given).replace(start=start, exits=exits).scaled(scale)
    if fault := maze.start_fault(maze.start, radius, scale=scale):
        raise ValueError(f"The start is {fault}.")
    farthest = np.abs(maze.walls).max(initial=0)
    if radius < _LEAST_RADIUS * farthest:
        raise ValueError(
            f"radius must be at least {_LEAST_RADIUS * farthest:g} with walls as far out as "
            f"{farthest:g}, or rounding could take the robot through one."
        )
    return maze.replace(heading=heading)
