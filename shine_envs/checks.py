"""Checks of users' arguments, with messages that name the cause."""

import difflib
import inspect
import math
import numbers
import os
import sysconfig
import traceback
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib", "scripts")),
    *(str(Path(__file__).parents[1] / name) + os.sep for name in ("shine_envs", "shine_qd")),
)


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    """The message for a name that is not among the known ones."""
    nearest = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(known)}." if 0 < len(known) <= 30 else ""
    return f"Unknown {kind} {name!r}.{hint}{choices}"


def look_up[Value](kind: str, name: str, table: Mapping[str, Value]) -> Value:
    if not isinstance(name, str) or name not in table:
        raise ValueError(unknown(kind, name, table))
    return table[name]


def number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """`value`, if it is a finite number in [low, high]."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a number {span}, not {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if not isinstance(value, numbers.Integral):
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    number(name, value, low, high)
    return int(value)


def bounds(ranges: Any) -> np.ndarray:
    """`ranges` as an (n, 2) array of finite, non-empty intervals."""
    try:
        table = np.array(ranges, dtype=float)
    except TypeError, ValueError:
        table = np.empty(0)
    if table.ndim != 2 or table.shape[1] != 2 or not len(table):
        raise ValueError(f"ranges must be one (low, high) pair for each measure, not {ranges!r}.")
    for index, (low, high) in enumerate(table):
        if not (np.isfinite(high - low) and low < high):
            raise ValueError(
                f"ranges[{index}] is ({low}, {high}): a range must be finite and not empty."
            )
    return table


class UserCodeError(ValueError):
    """A user's function raised, or gave a value that cannot be used."""


def name_of(function: Any) -> str:
    """What messages call a user's function: its name, file and line."""
    if isinstance(function, str):
        return function
    function = inspect.unwrap(getattr(function, "func", function))  # A partial has `func`.
    name = getattr(function, "__name__", type(function).__name__)
    code = getattr(function, "__code__", None)
    return f"{name} ({code.co_filename}, line {code.co_firstlineno})" if code else name


def call_users[Value](
    role: str, function: Callable[..., Value], *arguments: Any, **keywords: Any
) -> Value:
    """Calls a user's function. If it raises, the error gives the role, the file and the line."""
    try:
        return function(*arguments, **keywords)
    except UserCodeError:
        raise
    except Exception as error:
        raise UserCodeError(f"The {role} {blame(error, function)}") from error


def is_users_file(path: str) -> bool:
    """Whether a source file lies outside Python and the installed packages."""
    return not (path.startswith(("<frozen", *_LIBRARY_FOLDERS)) or path.endswith(".pyx"))


def users_frame(error: BaseException) -> traceback.FrameSummary | None:
    """The innermost line that `error` passed through outside the installed packages."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users_file(frame.filename):
            return frame
    return None


def blame(error: BaseException, function: Any) -> str:
    """Says which function raised what, and where."""
    frame = users_frame(error) or traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"{name_of(function).partition(' (')[0]} raised {type(error).__name__} "
        f"({frame.filename}, line {frame.lineno}): {error}"
    )
