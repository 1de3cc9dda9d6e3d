"""What this package's archives share: pyribs' interface over a `Store`, and checks of input."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from ribs.archives import ArchiveBase, ArchiveStats

from shine_envs.checks import whole_number
from shine_qd.archives.store import Batch, Store

type Seed = int | np.integer | np.random.SeedSequence | None
type Shape = int | tuple[int, ...]
type ExtraFields = Mapping[str, tuple[Shape, DTypeLike]]


class StoredArchive(ArchiveBase):
    """The arguments are those of pyribs' own archives."""

    def __init__(
        self,
        *,
        solution_dim: Shape,
        measure_dim: int,
        qd_score_offset: float = 0.0,
        seed: Seed = None,
        solution_dtype: DTypeLike | None = None,
        objective_dtype: DTypeLike | None = None,
        measures_dtype: DTypeLike | None = None,
        dtype: DTypeLike | None = None,
        extra_fields: ExtraFields | None = None,
    ) -> None:
        whole_number("measure_dim", measure_dim, 1)
        super().__init__(solution_dim=solution_dim, objective_dim=(), measure_dim=measure_dim)
        dtypes = (solution_dtype, objective_dtype, measures_dtype)
        if dtype is not None and any(each is not None for each in dtypes):
            raise ValueError("Give either dtype or the dtypes of the separate fields, not both.")
        shapes = {"solution": solution_dim, "objective": (), "measures": measure_dim}
        self._fields: dict[str, tuple[Any, Any]] = {
            name: (shape, np.dtype(dtype if own is None else own))
            for (name, shape), own in zip(shapes.items(), dtypes, strict=True)
        }
        for name, description in (extra_fields or {}).items():
            if name in (*shapes, "index") or not name.isidentifier():
                raise ValueError(f"{name!r} cannot be the name of an extra field.")
            self._fields[name] = description
        self.qd_score_offset = qd_score_offset
        self._rng = np.random.default_rng(seed)
        self._changes = 0
        self.clear()

    @abstractmethod
    def _add(self, batch: Batch) -> Batch:
        """Adds a checked batch, and gives it the field `index`."""

    @abstractmethod
    def _rows_at(self, measures: np.ndarray) -> np.ndarray:
        """The row that `retrieve` gives for each point, or -1."""

    @abstractmethod
    def _cell_objectives(self) -> tuple[np.ndarray, float, int]:
        """The objective of each occupied cell, the coverage, and the number of cells."""

    def _draw_rows(self, count: int, replace: bool) -> np.ndarray:
        return self._rng.choice(self._store.rows(), count, replace=replace)

    def clear(self) -> None:
        """Empties the archive, and forgets all that it has seen."""
        self._store = Store(self._fields | {"index": ((), np.int32)})
        self._best_elite: dict[str, Any] | None = None
        self._changes += 1

    @property
    def measure_dim(self) -> int:
        return int(super().measure_dim)

    @property
    def field_list(self) -> list[str]:
        return list(self._store.columns)

    @property
    def dtypes(self) -> dict[str, np.dtype]:
        return {name: column.dtype for name, column in self._store.columns.items()}

    @property
    def empty(self) -> bool:
        return not len(self._store)

    @property
    def best_elite(self) -> dict[str, Any] | None:
        """The best solution ever added, whether or not it is still held."""
        return self._best_elite

    @property
    def stats(self) -> ArchiveStats:
        """Coverage, QD-score and the like, as pyribs names them."""
        objectives, coverage, cells = self._cell_objectives()
        number = self.dtypes["objective"].type
        qd_score = number((objectives - self.qd_score_offset).sum())
        return ArchiveStats(
            num_elites=len(objectives),
            coverage=number(coverage),
            qd_score=qd_score,
            norm_qd_score=number(qd_score / max(cells, 1)),
            obj_max=self._best_elite["objective"] if self._best_elite else None,
            obj_mean=number(objectives.mean()) if len(objectives) else None,
        )

    def __len__(self) -> int:
        return len(self._store)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        changes, held = self._changes, self.data()
        for index in range(len(self)):
            if changes != self._changes:
                raise RuntimeError("The archive was changed during iteration.")
            yield member(held, index)

    def add(
        self,
        solution: ArrayLike,
        objective: ArrayLike | None,
        measures: ArrayLike,
        **fields: ArrayLike,
    ) -> Batch:
        """Offers a batch of solutions.

        Args:
            solution: (batch, *solution_dim) the solutions.
            objective: (batch,) their objectives, or None for zeros.
            measures: (batch, measure_dim) their measures.
            **fields: (batch, ...) each of the `extra_fields`.

        Returns:
            `status`, `value`, and any other (batch,) arrays that the class's docstring names.

        Raises:
            ValueError: A field is missing or unknown, has the wrong shape, or is not finite. The
                archive is then unchanged.
        """
        batch = self._checked_batch(solution, objective, measures, fields)
        self._changes += 1
        info = self._add(batch)
        if len(batch["objective"]):
            best = int(batch["objective"].argmax())
            if not self._best_elite or batch["objective"][best] > self._best_elite["objective"]:
                self._best_elite = member(batch, best)
        return info

    def add_single(
        self, solution: object, objective: ArrayLike | None, measures: ArrayLike, **fields: object
    ) -> dict[str, Any]:
        """`add` for one solution: the arguments and the results have no batch axis."""
        batch: dict[str, Any] = {
            "solution": solution,
            "objective": objective,
            "measures": measures,
            **fields,
        }
        for name, value in batch.items():
            column = self._store.columns.get(name)
            if column is not None and column.dtype == object and column.ndim == 1:
                batch[name] = np.fromiter([value], object)  # Even if it looks like a sequence.
            elif value is not None:
                batch[name] = [value]
        return member(self.add(**batch), 0)

    def retrieve(self, measures: ArrayLike) -> tuple[np.ndarray, Batch]:
        """Looks up the solution that stands for each of some points.

        Args:
            measures: (batch, measure_dim) the points.

        Returns:
            (batch,) flags for whether there is one, and their data. Where there is none, the data
            are None, NaN or 0, and the index is -1, as in pyribs.

        Raises:
            ValueError: The measures have the wrong shape, or are not finite.
        """
        rows = self._rows_at(self._checked("measures", measures))
        found = self._store.take(rows)
        for name, values in found.items():
            blank = {"O": None, "f": np.nan}.get(values.dtype.kind, -1 if name == "index" else 0)
            values[rows < 0] = blank
        return rows >= 0, found

    def retrieve_single(self, measures: ArrayLike) -> tuple[bool, dict[str, Any]]:
        """`retrieve` for one point, of shape (measure_dim,)."""
        occupied, found = self.retrieve(np.asarray(measures)[None])
        return bool(occupied[0]), member(found, 0)

    def data(
        self, fields: str | Collection[str] | None = None, return_type: str | None = None
    ) -> Any:
        """Copies of all that is held.

        Args:
            fields: A name from `field_list`, or several; by default all.
            return_type: "dict", "tuple", "pandas", or "single", which is the default for one name.

        Returns:
            A (len(archive), ...) array for each field, in the form asked for.

        Raises:
            ValueError: A field or the form is unknown.
        """
        return self._store.take(self._store.rows(), fields, return_type)

    def sample_elites(self, n: int | np.integer, replace: bool = True) -> Batch:
        """Draws parents.

        Args:
            n: How many.
            replace: Whether one may be drawn twice.

        Returns:
            An (n, ...) array for each field.

        Raises:
            IndexError: The archive is empty.
            ValueError: It holds fewer than `n`, and `replace` is false.
        """
        if self.empty:
            raise IndexError("No elements in archive.")
        if not replace and n > len(self):
            raise ValueError(f"Cannot draw {n} of {len(self)} elites without replacement.")
        return self._store.take(self._draw_rows(whole_number("n", n, 0), replace))

    def _checked_batch(
        self, solution: Any, objective: Any, measures: Any, fields: Mapping[str, Any]
    ) -> Batch:
        solution = self._checked("solution", solution)
        objective = np.zeros(len(solution)) if objective is None else objective
        given = {"objective": objective, "measures": measures, **fields}
        misfits = (given.keys() | {"solution"}) ^ self._fields.keys()
        if misfits:
            name = min(misfits)
            cause = "is not one of the archive's extra_fields" if name in given else "is missing"
            raise ValueError(f"The field {name!r} {cause}.")
        checked = {name: self._checked(name, given[name], len(solution)) for name in given}
        return {"solution": solution, **checked}

    def _checked(self, name: str, values: Any, count: int | None = None) -> np.ndarray:
        column = self._store.columns[name]
        try:
            array = np.asarray(values, column.dtype)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} cannot be read as an array of {column.dtype}.") from error
        if not array.ndim or array.shape[1:] != column.shape[1:] or count not in (None, len(array)):
            wanted = ", ".join(map(str, ("batch" if count is None else count, *column.shape[1:])))
            raise ValueError(f"{name} must have shape ({wanted}), not {array.shape}.")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite, but has a NaN or an infinity.")
        return array


def member(batch: Batch, index: int) -> dict[str, Any]:
    """One member of a batch, sharing no array with it."""
    return {
        name: values[index].copy() if values.ndim > 1 else values[index]
        for name, values in batch.items()
    }
