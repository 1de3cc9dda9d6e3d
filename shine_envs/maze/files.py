"""Maze files in the four forms of Lehman's simulators: a header, then walls as x1 y1 x2 y2."""

import math
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from shine_envs.maze.geometry import MAX_COORDINATE, MAX_WALLS, Maze
from shine_envs.maze.robots import CLASSIC

MAX_BYTES = 4_000_000

_COMMON = ("walls", "x", "y", "heading", "exit_x", "exit_y")
_POINT_OF_INTEREST = ("unused_x", "unused_y")
_HEADERS = (
    _COMMON,
    (*_COMMON, *_POINT_OF_INTEREST),
    ("steps", *_COMMON, *_POINT_OF_INTEREST),
    ("freezes", "steps", *_COMMON, *_POINT_OF_INTEREST),
)


class _Number(NamedTuple):
    value: float
    line: int


class _BadLineError(Exception):
    """Its arguments are the line and the cause."""


def read_maze(path: str | os.PathLike[str], *, radius: float = CLASSIC.radius) -> Maze:
    """Reads a maze file, for a robot of the given radius.

    Raises:
        ValueError: With the file, the line and the cause.
    """
    file = Path(path)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file}: a maze file may have {MAX_BYTES:,} bytes, {MAX_WALLS:,} walls.")
    try:
        return _build(_numbers(file.read_text("utf-8-sig", errors="replace")), radius)
    except _BadLineError as error:
        raise ValueError(f"{file}, line {error.args[0]}: {error.args[1]}.") from None


def _numbers(text: str) -> list[_Number]:
    numbers = []
    for line, content in enumerate(text.split("\n"), 1):
        if "\0" in content:
            raise _BadLineError(line, "this is not UTF-8 text; save the file as UTF-8")
        for word in content.partition("#")[0].split():
            try:
                value = float(word)
            except ValueError:
                value = math.nan
            if math.isnan(value):
                hint = "; write decimals as 1.5, with spaces between numbers" * ("," in word)
                raise _BadLineError(line, f"{word[:40]!r} is not a number{hint}")
            if abs(value) > MAX_COORDINATE:
                raise _BadLineError(line, f"{word[:40]} is beyond +-{MAX_COORDINATE:,}")
            numbers.append(_Number(value, line))
    return numbers


def _header(numbers: list[_Number]) -> dict[str, _Number]:
    """The header whose wall count accounts for the rest of the file."""
    if len(numbers) < len(_COMMON):
        cause = f"the file is too short: {len(numbers)} numbers, and a header takes at least 6"
        raise _BadLineError(numbers[-1].line if numbers else 1, cause)
    readings = [
        dict(zip(form, numbers, strict=False)) for form in _HEADERS if len(form) <= len(numbers)
    ]

    def surplus(header: dict[str, _Number]) -> float:
        return len(numbers) - len(header) - 4 * header["walls"].value

    header = min(readings, key=lambda header: abs(surplus(header)))
    count, lines = header["walls"], [number.line for number in numbers[len(header) :]]
    if surplus(header):
        cause = (
            f"the header counts {count.value:g} walls, which take {4 * count.value:g} numbers, "
            f"but {len(lines)} follow it, up to line {numbers[-1].line}"
        )
        raise _BadLineError(count.line, cause)
    # Two numbers too many or too few fit another form, but then the walls straddle their lines.
    sizes = Counter(lines)
    uneven = [line for line, size in sizes.items() if size % 4]
    if uneven and 2 * len(uneven) <= len(sizes):
        cause = f"a wall takes 4 numbers, and this line has {sizes[uneven[-1]]}"
        raise _BadLineError(uneven[-1], cause)
    return header


def _build(numbers: list[_Number], radius: float) -> Maze:
    header = _header(numbers)
    value = {name: number.value for name, number in header.items()}
    for name, low, high in (
        ("walls", 0, MAX_WALLS),
        ("steps", 1, MAX_COORDINATE),
        ("freezes", 0, 1),
    ):
        if name in value and not (value[name].is_integer() and low <= value[name] <= high):
            cause = f"{name!r} must be a whole number from {low} to {high:,}, not {value[name]:g}"
            raise _BadLineError(header[name].line, cause)
    body = numbers[len(header) :]
    maze = Maze(
        [[number.value for number in body[i : i + 4]] for i in range(0, len(body), 4)],
        (value["x"], value["y"]),
        [(value["exit_x"], value["exit_y"])],
        heading=value["heading"],
        steps=int(value["steps"]) if "steps" in value else None,
        freezes=bool(value.get("freezes")),
    )
    wall = maze.wall_at_start(radius)
    if wall is not None:
        cause = (
            f"the start is inside the wall on line {body[4 * wall].line} "
            f"(the robot's radius is {radius:g})"
        )
        raise _BadLineError(header["x"].line, cause)
    return maze
