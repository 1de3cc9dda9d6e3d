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
        self._free = np.zeros(1, np.int64)  # A stack of the rows not in use, `_spare` high.
        self._spare = 1

    def __len__(self) -> int:
        return len(self._live) - self._spare

    def rows(self) -> np.ndarray:
        return np.flatnonzero(self._live)

    def put(self, batch: Batch, chosen: Any = slice(None)) -> np.ndarray:
        """Stores the chosen members of a batch that has every field, and returns their rows."""
        values = {name: batch[name][chosen] for name in self.columns}
        count = len(values["objective"])
        if count > self._spare:
            old, free = len(self._live), self._free[: self._spare]
            self._live = grown(self._live, old + count)
            new = len(self._live)
            self.columns = {name: grown(column, new) for name, column in self.columns.items()}
            self._free = grown(np.r_[new - 1 : old - 1 : -1, free], new)
            self._spare += new - old
        self._spare -= count
        rows = self._free[self._spare : self._spare + count][::-1].copy()
        self._live[rows] = True
        for name, column in self.columns.items():
            column[rows] = values[name]
        return rows

    def drop(self, rows: np.ndarray) -> None:
        self._live[rows] = False
        self._free[self._spare : self._spare + len(rows)] = rows
        self._spare += len(rows)
        for column in self.columns.values():
            if column.dtype.hasobject:
                column[rows] = None

    def take(
        self,
        rows: np.ndarray,
        fields: str | Collection[str] | None = None,
        return_type: str | None = None,
    ) -> Any:
        """Copies of rows, in the forms of pyribs' `ArchiveBase.data`."""
        is_single = isinstance(fields, str)
        names = self.columns if fields is None else [fields] if isinstance(fields, str) else fields
        taken = [(name, look_up("field", name, self.columns).take(rows, axis=0)) for name in names]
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
