"""The run folder (docs/run-format.md). It holds no pickle, and opening it executes nothing."""

import contextlib
import functools
import json
import os
import platform
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from tokenize import TokenError
from typing import Any

import filelock
import numpy as np
import pandas as pd

from shine_qd.experiments.plan import RunSettings
from shine_qd.experiments.record import read_record, replacing
from shine_qd.networks.genes import GeneBatch, Genes, Layout, starts_of
from shine_qd.networks.genome import ArrayGenome

FORMAT = 1
SETTINGS, RECORD, SUMMARY = "settings.json", "record.npy", "summary.json"
CURVES, MAPS, ARCHIVE, CHAMPIONS = "generations.csv", "maps.npz", "archive.npz", "champions.npz"
LOCK = ".lock"
_PARTS_AT_ONCE = 4096
_SUMMARY_KEYS = {"env", "algorithm", "seed", "generations", "best_objective", "solved_at"}


class FolderError(ValueError):
    """A folder is missing, damaged, too new, or in use."""


@functools.cache
def versions() -> dict[str, str]:
    names = ("shine-qd", "numpy", "numba", "scipy", "ribs", "neat-python", "gymnasium")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(content, indent=1).encode() + b"\n")


def write_csv(table: pd.DataFrame, file: Path) -> None:
    """A spreadsheet would run a label that starts like a formula; an apostrophe keeps it text."""
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{name: table[name].map(_as_text) for name in texts})
    with replacing(file) as stream:
        safe.to_csv(stream, index=False)


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def is_unused(path: Path) -> bool:
    """Whether `path` is absent, or a folder with at most the litter of an interrupted start."""
    if not path.is_dir():
        return not path.exists()
    return all(item.name == LOCK or item.name.endswith(".json.partial") for item in path.iterdir())


@contextlib.contextmanager
def locked(path: Path, patience: float = 0) -> Iterator[None]:
    """The right to write a folder. The system takes it back when a process dies."""
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / LOCK)
    try:
        lock.acquire(timeout=patience)
    except filelock.Timeout:
        raise FolderError(f"{path} is in use: another process is writing to it.") from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def reading(file: Path) -> Iterator[Path]:
    """Turns any failure to make sense of a file into a `FolderError` that names it."""
    try:
        yield file
    except FolderError:
        raise
    except FileNotFoundError:
        raise FolderError(f"{file.parent} is damaged: {file.name} is missing.") from None
    except (ValueError, LookupError, TypeError, EOFError, TokenError, zipfile.BadZipFile) as error:
        raise FolderError(f"{file} is damaged: {error}") from None


def read_versioned(file: Path) -> dict[str, Any]:
    with reading(file):
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise FolderError(
                f"{file.parent} has format {stored['format']}, which is newer than this release "
                f"reads ({FORMAT}). Upgrade shine-qd."
            )
        return stored


class RunFolder:
    """Reads a run folder.

    Attributes:
        settings: What fixes the run's result.
        versions: Of the packages that started it, or last extended it.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if not (self.path / SETTINGS).is_file():
            raise FolderError(f"{self.path} is not a run folder: it has no {SETTINGS}.")
        stored = read_versioned(self.path / SETTINGS)
        with reading(self.path / SETTINGS):
            self.settings = RunSettings.parse(stored["run"], "")
            self.versions = dict(stored["versions"])

    @classmethod
    def write_settings(cls, path: Path, settings: RunSettings) -> "RunFolder":
        content = {"format": FORMAT, "versions": versions(), "run": settings.model_dump()}
        write_json(path / SETTINGS, content)
        return cls(path)

    @property
    def has_results(self) -> bool:
        return (self.path / SUMMARY).exists()

    def is_finished(self, generations: int) -> bool:
        if not self.has_results:
            return False
        summary = self.summary()
        stopped = self.settings.stop_when_solved and summary["solved_at"] is not None
        return stopped or summary["generations"] >= generations

    def _result(self, name: str) -> contextlib.AbstractContextManager[Path]:
        if not self.has_results:
            raise FolderError(f"{self.path} is unfinished. Run: shine resume {self.path}")
        return reading(self.path / name)

    def summary(self) -> dict[str, Any]:
        with self._result(SUMMARY) as file:
            summary = json.loads(file.read_bytes())
            if missing := _SUMMARY_KEYS - set(summary):
                raise ValueError(f"it lacks {', '.join(sorted(missing))}")
            return summary

    def record(self) -> np.ndarray:
        """A row a generation, with `objective`, `measures`, `assessments` and `solved`."""
        with reading(self.path / RECORD) as file:
            rows = read_record(file)
            if self.has_results and len(rows) < self.summary()["generations"]:
                raise ValueError(f"it has {len(rows)} generations, fewer than the summary")
            return rows

    def curves(self) -> pd.DataFrame:
        """The measures of progress, a row a generation."""
        with self._result(CURVES) as file:
            return pd.read_csv(file)

    def arrays(self, name: str, prefix: str = "") -> dict[str, np.ndarray]:
        """The arrays of one of the `.npz` files, as stored, or those whose names start so."""
        with self._result(name) as file, np.load(file, allow_pickle=False) as stored:
            return {key: stored[key] for key in stored if key.startswith(prefix)}

    def archive(self) -> dict[str, np.ndarray]:
        """The archive's data. `solution` holds genomes or float vectors."""
        return self._with_solutions(ARCHIVE)

    def champions(self) -> dict[str, np.ndarray]:
        """Row 0 is the best by objective, and row 1 + i the best at assessment i."""
        return self._with_solutions(CHAMPIONS)

    def _with_solutions(self, name: str) -> dict[str, np.ndarray]:
        arrays = self.arrays(name)
        with self._result(name):
            if "solution" not in arrays:
                batch = GeneBatch(*(arrays.pop(f"gene_{part}") for part in GeneBatch._fields))
                inputs, outputs, mode, time_step, settle_steps = arrays.pop("gene_layout").tolist()
                layout = Layout(int(inputs), int(outputs), int(mode), time_step, int(settle_steps))
                keys = range(len(arrays["objective"]))
                genomes = (ArrayGenome.from_genes(key, batch.genes(key), layout) for key in keys)
                arrays["solution"] = np.fromiter(genomes, object)
        return arrays


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray | Sequence[np.ndarray]]) -> None:
    """An `.npz` file. A sequence of arrays is stored end to end, with no second copy in memory."""
    with replacing(path) as file, zipfile.ZipFile(file, "w") as bundle:
        for name, value in arrays.items():
            parts = [value] if isinstance(value, np.ndarray) else value
            shape = (sum(map(len, parts)), *parts[0].shape[1:])
            header = {"descr": parts[0].dtype.str, "fortran_order": False, "shape": shape}
            with bundle.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                for first in range(0, len(parts), _PARTS_AT_ONCE):
                    member.write(np.concatenate(parts[first : first + _PARTS_AT_ONCE]).tobytes())


def gene_arrays(genes: list[Genes], layout: Layout) -> dict[str, Any]:
    parts = [*zip(*genes, strict=True), *starts_of(genes), np.array(layout, float)]
    names = (f"gene_{name}" for name in (*GeneBatch._fields, "layout"))
    return dict(zip(names, parts, strict=True))
