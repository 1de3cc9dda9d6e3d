"""`record.npy`: the results of every evaluation, a row a generation, only ever added to."""

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from shine_envs.behaviour import Outcome
from shine_qd.networks.genes import GeneBatch

_CHECKSUM_BYTES = 4


def digest(batch: GeneBatch) -> int:
    """Tells whether a resumed run asks for the solutions that it asked for before."""
    value = 0
    for array in batch:
        value = zlib.crc32(array.data, value)
    return value


def _checksum(row: np.ndarray) -> int:
    return zlib.crc32(row.view(np.uint8)[:-_CHECKSUM_BYTES].data)


def read_record(path: Path) -> np.ndarray:
    """The complete rows, mapped from the file. A half-written last row is left out.

    Raises:
        ValueError: If the file is damaged.
    """
    if not path.exists():
        return np.empty(0)
    with path.open("rb") as file:
        npy.read_magic(file)
        (count,), _, dtype = npy.read_array_header_1_0(file)
        start = file.tell()
    if dtype.hasobject or dtype.names != (*Outcome._fields, "digest", "checksum"):
        raise ValueError("its rows do not have a record's fields")
    count = min(count, (path.stat().st_size - start) // dtype.itemsize)
    if not count:
        return np.empty(0, dtype)
    rows = np.asarray(np.memmap(path, dtype, "r", start, (count,)))
    for index, checksum in enumerate(rows["checksum"].tolist()):
        if _checksum(rows[index : index + 1]) != checksum:
            raise ValueError(f"generation {index + 1} fails its checksum")
    return rows


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Recorder(contextlib.AbstractContextManager["Recorder"]):
    """Appends to a record that has `count` complete rows.

    A row counts once the header says so, and the header is written after it. So the file is a valid
    `.npy` whenever the process stops.
    """

    def __init__(self, path: Path, count: int) -> None:
        self._path, self._count = path, count
        self._file: BinaryIO | None = None

    def append(self, outcome: Outcome, asked: int) -> None:
        if self._file is None:
            self._file = self._open(outcome)
        row = self._row
        if outcome.objective.shape != row["objective"].shape[1:]:
            raise ValueError("The algorithm must ask for the same number of solutions each time.")
        row[0] = (*outcome, asked, 0)
        row["checksum"] = _checksum(row)
        self._file.seek(self._start + self._count * row.itemsize)
        self._file.write(row.view(np.uint8).data)
        self._count += 1
        self._write_header(self._file)

    def _open(self, outcome: Outcome) -> BinaryIO:
        fields = [(name, part.dtype, part.shape) for name, part in outcome._asdict().items()]
        self._row = np.zeros(1, [*fields, ("digest", "<u4"), ("checksum", "<u4")])
        self._header = npy.header_data_from_array_1_0(self._row)
        if not self._count:
            with replacing(self._path) as file:
                self._write_header(file)
        file = self._path.open("r+b")
        self._write_header(file)
        self._start = file.tell()  # NumPy pads the header, so that it never has to grow.
        return file

    def _write_header(self, file: BinaryIO) -> None:
        file.seek(0)
        npy.write_array_header_1_0(file, self._header | {"shape": (self._count,)})
        file.flush()

    def __exit__(self, *_: Any) -> None:
        if self._file is not None:
            self._file.close()
