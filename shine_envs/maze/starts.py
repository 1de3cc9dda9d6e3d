"""Where and which way robots start: the options of `reset`, and `start_noise`."""

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.maze.geometry import MAX_COORDINATE, Maze
from shine_envs.maze.robots import Robot

_TRIES = 100


def start_places(
    maze: Maze, robot: Robot, seeds: np.ndarray, given: ArrayLike | None
) -> np.ndarray:
    """(seeds, 2): the maze's start, or those given, each moved by the robot's `start_noise`."""
    places = maze.start[None].repeat(len(seeds), axis=0)
    if given is not None:
        places = _for_each("start", given, places.shape, "(x, y)")
        for place in np.unique(places, axis=0):
            if fault := maze.start_fault(place, robot.radius):
                raise ValueError(f"The start ({place[0]:g}, {place[1]:g}) is {fault}.")
    if not robot.start_noise:
        return places
    # An evaluation gives one seed to its whole batch.
    cases = [(seed, *place) for seed, place in zip(seeds.tolist(), places.tolist(), strict=True)]
    moved = {case: _moved(maze, robot, case[0], np.array(case[1:])) for case in set(cases)}
    return np.array([moved[case] for case in cases])


def start_headings(maze: Maze, count: int, given: ArrayLike | None) -> np.ndarray:
    """(count,), in turns."""
    if given is None:
        return np.full(count, maze.heading % 360 / 360)
    return _for_each("heading", given, (count,), "a number of degrees") % 360 / 360


def _for_each(name: str, given: ArrayLike, shape: tuple[int, ...], form: str) -> np.ndarray:
    try:
        values = np.array(given, float)
    except TypeError, ValueError:
        values = np.array(np.nan)
    if values.shape not in (shape, shape[1:]) or not (np.abs(values) <= MAX_COORDINATE).all():
        raise ValueError(f"{name} must be {form}, within +-{MAX_COORDINATE:,}, not {given!r}.")
    return np.broadcast_to(values, shape)


def _moved(maze: Maze, robot: Robot, seed: int, place: np.ndarray) -> np.ndarray:
    """The first draw at which the robot fits, with no wall between it and `place`."""
    for draw in place + np.random.default_rng(seed).normal(0, robot.start_noise, (_TRIES, 2)):
        if (maze.wall_distances(draw) > robot.radius).all() and not maze.has_wall_between(
            place, draw
        ):
            return draw
    return place
