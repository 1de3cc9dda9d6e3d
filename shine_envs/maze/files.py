"""`read_maze`: tells a maze's form, reads it, and checks that a robot can start in it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.maze.forms import blocks, micromouse, wall_list
from shine_envs.maze.forms.draft import Draft, FormError
from shine_envs.maze.geometry import MAX_WALLS, Maze, checked_scale
from shine_envs.maze.robots import CLASSIC
lazy from shine_envs.maze.forms import picture

MAX_BYTES = 4_000_000
PICTURES = (".png", ".pbm", ".pgm", ".ppm", ".bmp", ".gif", ".jpg", ".jpeg")

type MazeSource = str | os.PathLike[str] | Sequence[Sequence[int | str]] | np.ndarray


def read_maze(
    path: MazeSource,
    *,
    start: ArrayLike | None = None,
    exits: ArrayLike | None = None,
    scale: float = 1.0,
    radius: float = CLASSIC.radius,
) -> Maze:
    """Reads a list of walls, a block grid, a micromouse maze or a picture.

    Args:
        path: The file. Or the maze itself: text of several lines, a list of such lines, or
            nested lists of 1, 0, "r" and "g".
        start: (x, y), in place of the maze's own. A pixel is one unit, and a cell is 50.
        exits: (x, y) for each exit, in place of the maze's own.
        scale: Multiplies every coordinate, those of `start` and `exits` too.
        radius: That of the robot, which must fit at the start.

    Returns:
        The maze, with each straight run of a grid or a picture as one wall.

    Raises:
        ValueError: With the file, the line and the cause.
        OSError: If the file cannot be opened.
    """
    scale = checked_scale(scale)
    is_file = isinstance(path, os.PathLike) or (isinstance(path, str) and "\n" not in path)
    name = str(path) if is_file else "maze"
    try:
        if isinstance(path, str | os.PathLike):
            draft = _read_file(Path(path), radius / scale) if is_file else _read_text(str(path))
        elif len(path) and all(isinstance(row, str) for row in path):
            draft = _read_text("\n".join(str(row).rstrip("\r\n") for row in path))
        else:
            draft = blocks.read_lists(path)
        return _finish(draft, start, exits, scale, radius)
    except FormError as error:
        unit = "line" if isinstance(path, str | os.PathLike) else "row"
        place = "" if error.line is None else f", {unit} {error.line}"
        raise ValueError(f"{name}{place}: {error.cause}.") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _read_file(file: Path, radius: float) -> Draft:
    size = file.stat().st_size
    if file.suffix.lower() in PICTURES:
        return picture.read(file, tolerance=radius / 2)
    if size > MAX_BYTES:
        raise FormError(None, f"a maze file may have {MAX_BYTES:,} bytes, {MAX_WALLS:,} walls")
    return _read_text(file.read_text("utf-8-sig", errors="replace"))


def _read_text(text: str) -> Draft:
    lines = re.split(r"\r\n?|\n", text.replace("\N{NO-BREAK SPACE}", " "))
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            cause = "this is not UTF-8 text; save it as UTF-8, or if it is a picture, as .png"
            raise FormError(number, cause)
    # In a list of walls or of cells, # starts a comment. In a block grid it is a wall.
    bare = [content for line in lines if (content := line.partition("#")[0].strip())]
    if any(map(micromouse.BORDER.match, lines)):
        return micromouse.read(lines)
    if bare and re.match(r"(\w+\s*=\s*)?\[\s*(\[|$)|1([\s,;]+1){2,}$", bare[0]):
        return blocks.read_table(lines)
    has_numbers = any(re.fullmatch(r"[-+.\d\s]*", line) and line.strip(". ") for line in bare)
    if not has_numbers and any(re.search("[#█]{3}", line) for line in lines):
        return blocks.read_text(lines)
    return wall_list.read(lines)


def _finish(
    draft: Draft, start: ArrayLike | None, exits: ArrayLike | None, scale: float, radius: float
) -> Maze:
    line = None
    if start is None:
        if not draft.starts:
            raise FormError(draft.last_line, _missing("start", 'S or "r"', "start=(x, y)", draft))
        if len(draft.starts) > 1:
            cause = "this is a second start; mark only one, or choose with start=(x, y)"
            raise FormError(draft.start_lines[1], cause)
        start, line = draft.starts[0], draft.start_lines[0]
    if exits is None and not draft.exits:
        raise FormError(draft.last_line, _missing("exit", 'G or "g"', "exits=[(x, y)]", draft))
    maze = Maze(
        draft.walls,
        start,
        draft.exits if exits is None else exits,
        heading=draft.heading,
        bounds=draft.bounds,
        steps=draft.steps,
        freezes=draft.freezes,
        outlines=draft.outlines,
    )
    if draft.sets_route:
        maze = maze.replace(route=maze.longest_route())
    maze = maze.scaled(scale)
    names = [f"the wall on line {number}" for number in draft.wall_lines]
    if fault := maze.start_fault(maze.start, radius, names, scale):
        raise FormError(line, f"the start is {fault}")
    return maze


def _missing(what: str, mark: str, argument: str, draft: Draft) -> str:
    if draft.last_line is None:
        return f"a picture marks no {what}; give {argument} in pixels"
    return f"the grid ends with no {what}; mark a cell {mark}, or give {argument}"
