"""Rows of solutions and their data. Unlike pyribs' `ArrayStore`, it can drop a row and reuse it."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from ribs.archives import ArchiveDataFrame

from shine_envs.checks import look_up

Batch = dict[str, np.ndarray]


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """`array` if it has `length` rows or more; else a longer copy, padded with zeros."""
    if len(array) >= length:
        return array
    longer = np.zeros((max(length, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


class Store:
    def __init__(self, fields: Mapping[str, tuple[Any, Any]]) -> None:
        """Takes a (shape, dtype) for each field, as pyribs' `extra_fields` does."""
        self.columns = {
            name: np.zeros((1, *np.empty(shape, bool).shape), dtype)
            for name, (shape, dtype) in fields.items()
        }
        self._live = np.zeros(1, bool)
        self._free: list[int] = []
        self._used = 0

    def __len__(self) -> int:
        return self._used - len(self._free)

    def rows(self) -> np.ndarray:
        return np.flatnonzero(self._live)

    def put(self, batch: Batch, chosen: Any = slice(None)) -> np.ndarray:
        """Stores the chosen members of a batch that has every field, and returns their rows."""
        values = {name: batch[name][chosen] for name in self.columns}
        count = len(values["objective"])
        kept = max(len(self._free) - count, 0)
        reused, self._free[kept:] = self._free[kept:], []
        first, self._used = self._used, self._used + count - len(reused)
        rows = np.array([*reused, *range(first, self._used)], int)
        if self._used > len(self._live):
            self._live = grown(self._live, self._used)
            self.columns = {name: grown(old, self._used) for name, old in self.columns.items()}
        self._live[rows] = True
        for name, column in self.columns.items():
            column[rows] = values[name]
        return rows

    def drop(self, rows: list[int]) -> None:
        indices = np.array(rows, int)
        self._live[indices] = False
        self._free += rows
        for column in self.columns.values():
            if column.dtype == object:
                column[indices] = None

    def take(
        self,
        rows: np.ndarray,
        fields: str | Collection[str] | None = None,
        return_type: str | None = None,
    ) -> Any:
        """Copies of rows, in the forms of pyribs' `ArchiveBase.data`."""
        is_single = isinstance(fields, str)
        names = self.columns if fields is None else [fields] if isinstance(fields, str) else fields
        taken = [(name, look_up("field", name, self.columns)[rows]) for name in names]
        form = return_type or ("single" if is_single else "dict")
        if form == "single" and is_single:
            return taken[0][1]
        if form == "dict":
            return dict(taken)
        if form == "tuple":
            return tuple(values for _, values in taken)
        if form != "pandas":
            raise ValueError(f"return_type cannot be {return_type!r} for the fields {fields!r}.")
        flat = {}
        for name, values in taken:
            if values.ndim > 2:
                raise ValueError(f"The field {name!r} has too many axes for a data frame.")
            if values.ndim == 1:
                flat[name] = values
            else:
                flat |= {f"{name}_{index}": part for index, part in enumerate(values.T)}
        return ArchiveDataFrame(flat, copy=False)
