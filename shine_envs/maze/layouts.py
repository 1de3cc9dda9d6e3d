"""The named mazes. Each function returns a maze and the robot that runs in it.

The hard and medium walls are Joel Lehman's (mazerobot-python, MIT licence). Diverge, Subset and
Scaled are reconstructions from the prose of thesis sections 4.4.1 and 4.5.1.
"""

import math
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from shine_envs.checks import look_up, number
from shine_envs.maze.backtracker import random_maze
from shine_envs.maze.files import read_maze
from shine_envs.maze.geometry import Maze
from shine_envs.maze.robots import CLASSIC, ROBOTS, THESIS, Robot

Layout = tuple[Maze, Robot]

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
# fmt: on
_CENTRE = (500, 500)


def _stretched(maze: Maze, width: float, height: float) -> Maze:
    def moved(points: np.ndarray) -> np.ndarray:
        shares = (points.reshape(-1, 2) - maze.bounds[:, 0]) / np.ptp(maze.bounds, axis=1)
        return (shares * (width, height)).reshape(points.shape)

    return Maze(moved(maze.walls), moved(maze.start), moved(maze.exits), heading=maze.heading)


def _border(low: float = 0, high: float = 1000) -> list[tuple[float, ...]]:
    corners = [(high, high), (low, high), (low, low), (high, low), (high, high)]
    return [(*corners[side], *corners[side + 1]) for side in range(4)]


def _around_centre(rows: Sequence[tuple[float, ...]], copies: int) -> list[Any]:
    """Evenly turned copies of points or walls that are given relative to the centre."""
    points = np.array(rows, float).view(complex)
    turned = [points * np.exp(1j * math.tau * copy / copies) for copy in range(copies)]
    return (np.vstack(turned) + complex(*_CENTRE)).view(float).round(1).tolist()


def _diverge(bounded: bool) -> Layout:
    """Eight rooms around a hall. In each, a baffle hides the exit from the centre."""
    dividers = [(140, -58, 500, -207), (140, 58, 500, 207)]
    baffles = [(320, -132.6, 320, 50), (132.6, 320, 262, 191)]
    walls = _around_centre([*dividers, *baffles], 4) + (_border() if bounded else [])
    exits = _around_centre([(430, 0), (400, 400)], 4)
    return Maze(walls, _CENTRE, exits, heading=-90, bounds=[(0, 1000)] * 2), THESIS


def _subset(bounded: bool) -> Layout:
    """Seven bays in the walled top-left quarter, whose door is behind the robot."""
    half = [(500, 0, 500, 400), (140, 0, 140, 80), (260, 0, 260, 80), (380, 0, 380, 80)]
    mirrored = [(y1, x1, y2, x2) for x1, y1, x2, y2 in half]
    border = _border()
    if not bounded:
        border[3:] = [(1000, 0, 1000, 700), (1000, 800, 1000, 1000)]
    walls = [*half, *mirrored, (220, 360, 360, 220), *border]
    exits = [(50, 440), (50, 320), (50, 200), (50, 50), (200, 50), (320, 50), (440, 50)]
    return Maze(walls, (600, 600), exits, heading=45), THESIS


def _scaled(bounded: bool, width: float = 1000) -> Layout:
    """Six cups in a ring, open towards the border, with an exit at the bottom of each."""
    half = number("width", width, 1000, 100_000) / 2
    cup = [(230, -60, 230, 60), (230, -60, 370, -60), (230, 60, 370, 60)]
    walls = _around_centre(cup, 6) + (_border(500 - half, 500 + half) if bounded else [])
    bounds = [(500 - half, 500 + half)] * 2
    return Maze(walls, _CENTRE, _around_centre([(270, 0)], 6), heading=-90, bounds=bounds), THESIS


def _random(maze_seed: int = 0, size: int = 4, path_length: int | None = None) -> Layout:
    return random_maze(maze_seed, size, path_length), CLASSIC


def _custom(maze: Any = None, robot: str = "classic") -> Layout:
    body = look_up("robot", robot, ROBOTS)
    if isinstance(maze, str | os.PathLike):
        maze = read_maze(maze, radius=body.radius)
    elif isinstance(maze, dict):
        maze = Maze(**maze)
    if not isinstance(maze, Maze):
        raise ValueError(f"maze must be a file's path or a shine_envs.Maze, not {maze!r}.")
    return maze, body


LAYOUTS: dict[str, Callable[..., Layout]] = {
    "hard": lambda: (_stretched(_HARD, 1000, 1000), THESIS),
    "medium": lambda: (_stretched(_MEDIUM, 1000, 450), THESIS),
    "classic-hard": lambda: (_HARD, CLASSIC),
    "classic-medium": lambda: (_MEDIUM, CLASSIC),
    "diverge": partial(_diverge, True),
    "diverge-u": partial(_diverge, False),
    "subset": partial(_subset, True),
    "subset-u": partial(_subset, False),
    "scaled": partial(_scaled, True),
    "scaled-u": partial(_scaled, False),
    "random": _random,
    "custom": _custom,
}
