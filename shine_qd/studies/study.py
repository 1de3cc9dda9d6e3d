"""Studies: a grid of runs that survives a crash and ends in a report."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import loky
import pandas as pd
from tqdm import tqdm

from shine_envs.checks import whole_number
from shine_qd.experiments.files import FolderError, is_unused, locked, write_csv
from shine_qd.studies.conditions import Condition, conditions
from shine_qd.studies.dispatch import Dispatcher, is_full_disk
from shine_qd.studies.executors import Cluster, Processes
from shine_qd.studies.listing import EARLIER_RUNS, RUNS, earlier_runs, runs_table
from shine_qd.studies.manifest import MANIFEST, Manifest, seeds_in
from shine_qd.studies.outputs import remove_report
from shine_qd.studies.study_file import Study, read_study
lazy from shine_qd.studies.report import report_on

_log = logging.getLogger(__name__)


def run_study(
    study: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    seeds: int | None = None,
    generations: int | None = None,
    report: bool = True,
    progress: bool = False,
) -> pd.DataFrame:
    """Carries out a study's runs that are not finished yet, and writes its report.

    A stored run that today's code would not give is moved aside whole, and run again.

    Args:
        study: A study file, or a dict of the same shape. In a dict, an environment may be a
            `Problem`, an algorithm an `Algorithm`, and the settings `descriptor`, `objective` and
            `reporting` may be functions or `Descriptor`s.
        out: A new or empty folder, or this study's, to go on with it.
        workers: Local processes; by default one for each core.
        cluster: The address of a Dask scheduler, to use in their place.
        seeds: Use only this many of the study's seeds.
        generations: Replaces the study's.
        report: Whether to write the report. `runs.csv` is always written.
        progress: Whether to show a progress bar.

    Returns:
        The table of `runs.csv`, with a row for each run. One that failed has the cause in the
        column `error`.

    Raises:
        ValueError: If the study has a mistake. No run has started then.
        FolderError: If `out` is in use, or holds something else.
        OSError: If the disk is full. The same call goes on from there.
    """
    if workers is not None and cluster is not None:
        raise ValueError("Give workers or a cluster, not both.")
    workers = whole_number("workers", loky.cpu_count() if workers is None else workers, 1)
    if isinstance(study, Mapping):
        values, source, base = study, "study", Path()
    else:
        values, source, base = read_study(study), str(study), Path(study).parent
    parsed = _scaled(Study.parse(values, source), seeds, generations)
    path = Path(out)
    imports = contextlib.nullcontext() if isinstance(study, Mapping) else _importing_from(base)
    with imports, _explaining_a_full_disk(path):
        try:
            grid = conditions(parsed, base)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
        if (path / MANIFEST).exists():
            Manifest.read(path)  # One that is too new or damaged is refused untouched.
        elif not is_unused(path):
            raise FolderError(f"{path} is neither empty nor a study's folder.")
        with locked(path):
            manifest = _carry_out(path, parsed, grid, workers, cluster, progress)
            return _write_results(path, manifest, report)


def _scaled(study: Study, seeds: int | None, generations: int | None) -> Study:
    if seeds is not None:
        study.seeds = study.seeds[: whole_number("seeds", seeds, 1)]
    if generations is not None:
        study.generations = generations
        for env in study.envs:
            env.generations = None
    return study


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """A `module:name` in a study file may be in a module beside it. Workers inherit the path."""
    entry = str(folder.resolve())
    sys.path.insert(0, entry)
    try:
        yield
    finally:
        sys.path.remove(entry)


@contextlib.contextmanager
def _explaining_a_full_disk(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_full_disk(error):
            raise
        message = f"The disk is full. Make room, and the study in {out} can go on from here."
        raise OSError(error.errno, message) from error


def _carry_out(
    out: Path,
    study: Study,
    grid: list[Condition],
    workers: int,
    cluster: str | None,
    progress: bool,
) -> Manifest:
    before = Manifest.read(out) if (out / MANIFEST).exists() else None
    manifest = _updated(out, study, grid, before)
    dispatcher = Dispatcher(out, manifest, grid)
    known = set() if before is None else set(earlier_runs(out, before)["folder"])
    manifest.write(out)
    left, total = len(dispatcher.waiting), len(grid) * len(manifest.seeds)
    try:
        with tqdm(
            total=total, initial=total - left, unit="run", smoothing=0, disable=not progress
        ) as bar:
            if left:
                modules = dict.fromkeys(m for condition in grid for m in condition.code.modules)
                executor = Cluster(cluster, modules) if cluster else Processes(min(workers, total))
                with executor:
                    dispatcher.carry_out(executor, bar)
    finally:
        manifest.write(out)
        _list_earlier_runs(out, manifest, known)
    return manifest


def _updated(out: Path, study: Study, grid: list[Condition], before: Manifest | None) -> Manifest:
    """Today's manifest. Runs that other code made, or that may lack an archive, are unchecked."""
    old = {entry.folder: entry for entry in (*before.earlier, *before.conditions)} if before else {}
    entries = [condition.entry for condition in grid]
    for entry in entries:
        last = old.pop(entry.folder, None)
        if last and last.code == entry.code and last.keeps_archives >= entry.keeps_archives:
            entry.unchecked = list(last.unchecked)
        else:
            entry.unchecked = seeds_in(out / "runs" / entry.folder)
    seeds = [study.first_seed + seed for seed in study.seeds]
    earlier = [entry for entry in old.values() if (out / "runs" / entry.folder).exists()]
    return Manifest(title=study.title, seeds=seeds, conditions=entries, earlier=earlier)


def _list_earlier_runs(out: Path, manifest: Manifest, known: set[str]) -> None:
    """Lists the runs that the study no longer uses, and tells of those that are not `known`."""
    earlier = earlier_runs(out, manifest)
    if len(earlier):
        write_csv(earlier, out / EARLIER_RUNS)
    else:
        (out / EARLIER_RUNS).unlink(missing_ok=True)
    for why, count in earlier.loc[~earlier["folder"].isin(known), "why"].value_counts().items():
        runs = "1 earlier run was" if count == 1 else f"{count} earlier runs were"
        _log.warning("%s set aside whole, because %s. See %s.", runs, why, out / EARLIER_RUNS)


def _write_results(out: Path, manifest: Manifest, report: bool) -> pd.DataFrame:
    runs = runs_table(out, manifest)
    before = (out / RUNS).read_bytes() if (out / RUNS).exists() else None
    write_csv(runs, out / RUNS)
    if report:
        report_on(out, manifest, runs, trust=True)
    elif (out / RUNS).read_bytes() != before:
        remove_report(out)
    return runs
