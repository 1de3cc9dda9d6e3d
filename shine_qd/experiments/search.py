"""Carrying a run on in its folder, so that it can stop at any moment."""

import contextlib
import math
import time
from pathlib import Path

import numpy as np

from shine_qd.experiments import files
from shine_qd.experiments.compiling import shared_compiling
from shine_qd.experiments.evaluating import checked_evaluation
from shine_qd.experiments.files import FolderError
from shine_qd.experiments.folder import RunFolder
from shine_qd.experiments.plan import Plan
from shine_qd.experiments.progress_bar import ProgressBar
from shine_qd.experiments.record import Recorder
from shine_qd.experiments.results import Snapshots, write_results, write_settings
from shine_qd.experiments.stepping import DivergenceError, Search, are_same, one_blas_thread
from shine_qd.problems.base import Problem

_QUICK_CHECK_GENERATIONS = 4


def advance(
    path: Path,
    plan: Plan,
    *,
    threads: int | None = 1,
    progress: bool = False,
    seconds: float = math.inf,
    keep_archive: bool = True,
) -> None:
    """Starts or continues the run in a folder whose lock the caller holds.

    Args:
        seconds: Stops after about this much new work, or four times what restoring the run took.
        keep_archive: If false, no archive is stored, unless the folder has one already.

    Raises:
        DivergenceError: If the code has changed since the folder's generations were run.
    """
    carry_on(path, Search(plan, threads), progress, seconds, keep_archive)


def carry_on(
    path: Path, search: Search, progress: bool, seconds: float = math.inf, keep_archive: bool = True
) -> None:
    """`advance`, for a search that has been built and has not begun."""
    if files.is_unused(path):
        write_settings(path, search)
    folder, began = RunFolder(path), time.monotonic()
    record, run = folder.record(), search.plan.run
    if len(record) > run.generations:
        raise FolderError(f"{path} has {len(record)} generations already; ask for no fewer.")
    keep_archive = keep_archive or folder.has_archive

    with one_blas_thread():
        with ProgressBar(search, len(record), progress) as bar, shared_compiling(path, search):
            _restore(folder, record, search, bar)
            (path / files.SUMMARY).unlink(missing_ok=True)
            if folder.format == 1 or (run, search.facts) != (folder.settings, folder.facts):
                write_settings(path, search)
            deadline = time.monotonic() + max(seconds, 4 * (time.monotonic() - began))
            with Recorder(path / files.RECORD, record) as recorder:
                snapshots = Snapshots(path, search, recorder, keep_archive)
                _run_until(deadline, search, recorder, snapshots, bar)
                recorder.sync()
        if search.is_over:
            write_results(path, search, keep_archive)


def _run_until(
    deadline: float, search: Search, recorder: Recorder, snapshots: Snapshots, bar: ProgressBar
) -> None:
    try:
        while not search.is_over:
            solutions, parents = search.ask()
            digest = search.problem.digest(solutions)
            try:
                evaluation = search.evaluate(solutions)
            except Exception:
                # Mending the problem may change its results, and then only these can be built on.
                snapshots.save_archive()
                raise
            recorder.append(evaluation, parents, digest)
            search.tell(solutions, evaluation)
            snapshots.take_due()
            bar.update()
            if time.monotonic() > deadline:
                break
    finally:
        with contextlib.suppress(OSError):  # It must not hide what stopped the run.
            if search.done:
                snapshots.save_champions()


def _restore(folder: RunFolder, record: np.ndarray, search: Search, bar: ProgressBar) -> None:
    """Feeds the record through ask and tell, which restores any scheduler.

    Generations 1, 4, 16, ..., the best one and the last are also evaluated again.
    """
    if not len(record):
        return
    if search.referee is not None:
        search.referee.trials.load(folder.path / files.TRIALS)
    best = record["objective"].max(axis=1).argmax() + 1
    checked = {*(4**power for power in range(12)), best, len(record)}
    for number, row in enumerate(record, 1):
        search.replay(folder, row, number in checked)
        bar.update()


def check(folder: RunFolder, plan: Plan, *, thorough: bool = False) -> None:
    """Makes sure that today's code would give the run that a folder holds. It writes nothing.

    Args:
        thorough: Whether to go through every generation, as resuming does. Otherwise only the
            first few are asked for again. Either way the champions are evaluated again.

    Raises:
        DivergenceError: If it would not.
    """
    search, record = Search(plan), folder.record()
    search.referee = search.elites = None
    with one_blas_thread():
        rows = record if thorough else record[:_QUICK_CHECK_GENERATIONS]
        _restore(folder, rows, search, ProgressBar(search, len(rows), is_shown=False))
        # Under noise a function may draw for a whole batch at once, and differ for a part of it.
        if folder.finished and not search.problem.is_noisy and search.is_repeatable:
            _check_champions(folder, search.problem)


def _check_champions(folder: RunFolder, problem: Problem) -> None:
    champions = folder.champions()
    for row, seed in enumerate(champions["seed"].tolist()):
        one = {name: values[row : row + 1] for name, values in champions.items()}
        if not are_same(one, checked_evaluation(problem, one["solution"], seed, (), {})):
            what = "its champions get other results than before"
            raise DivergenceError.of(folder, what, "the code of the problem or a descriptor")
