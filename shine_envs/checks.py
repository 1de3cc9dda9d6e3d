"""Checks of users' arguments, with messages that name the cause."""

import difflib
import math
import numbers
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    """The message for a name that is not among the known ones."""
    nearest = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(known)}." if 0 < len(known) <= 30 else ""
    return f"Unknown {kind} {name!r}.{hint}{choices}"


def look_up(kind: str, name: str, table: Mapping[str, Value]) -> Value:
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
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.ndim != 2 or table.shape[1] != 2 or not len(table):
        raise ValueError(f"ranges must be one (low, high) pair for each measure, not {ranges!r}.")
    for index, (low, high) in enumerate(table):
        if not (np.isfinite(high - low) and low < high):
            raise ValueError(
                f"ranges[{index}] is ({low}, {high}): a range must be finite and not empty."
            )
    return table
