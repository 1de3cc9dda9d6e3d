"""What the figures share: a grid of panels, a style for each label, and a legend.

Margins are fixed, in inches: having Matplotlib work them out would take most of a report's time.
"""

import math
import textwrap
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

WIDTH = 11
LINE_HEIGHT = 0.15
LETTER_WIDTH = 0.072
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222831")
_DASHES_AND_MARKERS = (("-", "o"), ("--", "s"), (":", "D"), ("-.", "P"))
# Keywords of `Axes.plot`.
type Style = dict[str, Any]
_STYLES: list[Style] = [
    {"color": colour, "ls": dash, "marker": marker}
    for dash, marker in _DASHES_AND_MARKERS
    for colour in _COLOURS
]
MOST_LINES = len(_STYLES)
MOST_PANELS = 24


class Picture(NamedTuple):
    """A figure, with the end of its file's name, and its caption."""

    name: str
    caption: str
    figure: Figure


class Margins(NamedTuple):
    """The inches round a grid of panels, and between them."""

    left: float = 0.85
    right: float = 0.25
    top: float = 0.2
    bottom: float = 0.55
    across: float = 0.95
    down: float = 0.75


def styles_of(labels: Iterable[str]) -> dict[str, Style]:
    return dict(zip(dict.fromkeys(labels), cycle(_STYLES)))


def wrapped(text: str, width: int, most_lines: int) -> str:
    """Labels often differ only at their ends, so one that is too long loses its middle."""
    lines = textwrap.wrap(text, width)
    if len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], "…" + text[1 - width :]]
    return "\n".join(lines)


def axis_title(heading: str, group: str) -> str:
    """A measure's heading, above the name of the runs that its panel compares."""
    return f"{heading}\n{wrapped(group, 32, 2)}".strip()


def first_of(shown: int, total: int, things: str) -> str:
    """A caption's sentence about what a figure has no room for."""
    return f" The first {shown} of {total} {things} are shown." if shown < total else ""


def short_numbers() -> FuncFormatter:
    """Ticks such as 250k and 1.5M."""

    def text(value: float, _: int) -> str:
        if abs(value) >= 1e6:
            return f"{value / 1e6:.8g}M"
        return f"{value / 1e3:.8g}k" if abs(value) >= 1e3 else f"{value:.8g}"

    return FuncFormatter(text)


def grid(count: int, columns: int, height: float, margins: Margins) -> tuple[Figure, list[Axes]]:
    """`count` panels, each `height` inches high."""
    rows = math.ceil(count / columns)
    inches = margins.top + rows * height + (rows - 1) * margins.down + margins.bottom
    width = (WIDTH - margins.left - margins.right - (columns - 1) * margins.across) / columns
    figure = Figure(figsize=(WIDTH, inches))
    places = figure.add_gridspec(
        rows,
        columns,
        left=margins.left / WIDTH,
        right=1 - margins.right / WIDTH,
        top=1 - margins.top / inches,
        bottom=margins.bottom / inches,
        wspace=margins.across / width,
        hspace=margins.down / height,
    )
    return figure, [figure.add_subplot(places[index]) for index in range(count)]


def grid_with_legend(
    titles: list[str], styles: Mapping[str, Style], margins: Margins
) -> tuple[Figure, list[Axes]]:
    """A panel for each title of a vertical axis, above a legend of the labels."""
    keys = [wrapped(label, 66, 3) for label in styles]
    longest = max(len(line) for key in keys for line in key.split("\n"))
    columns = min(len(keys), max(int(WIDTH / (longest * LETTER_WIDTH + 0.8)), 2))
    key_height = 0.07 + LINE_HEIGHT * max(key.count("\n") + 1 for key in keys)
    title_width = LINE_HEIGHT * max(title.count("\n") for title in titles)
    margins = margins._replace(
        left=margins.left + title_width,
        across=margins.across + title_width,
        bottom=margins.bottom + 0.2 + math.ceil(len(keys) / columns) * key_height,
    )
    across = 2 if len(titles) in (1, 2, 4) else 3
    figure, panels = grid(len(titles), across, 2.3, margins)
    for title, axes in zip(titles, panels, strict=True):
        axes.set_ylabel(title)
        axes.yaxis.set_major_formatter(short_numbers())
    handles = [Line2D([], [], ms=4, **style) for style in styles.values()]
    figure.legend(handles, keys, loc="lower center", ncols=columns, handlelength=3)
    return figure, panels
