"""Shortens the first run after installing: a second process compiles the algorithm's kernels into
numba's cache, while the run's own process compiles the problem's."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shine_envs.registry import ENVIRONMENTS
from shine_qd.algorithms.table import ALGORITHMS
from shine_qd.experiments import sources
from shine_qd.experiments.folder import RunFolder
from shine_qd.experiments.plan import Plan
from shine_qd.experiments.stepping import Search
from shine_qd.networks.mutations import mutate_batch


@contextlib.contextmanager
def shared_compiling(path: Path, search: Search) -> Iterator[None]:
    """Surrounds a run whose settings have been written to `path`."""
    if not _would_help(search):
        yield
        return
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            search.evaluate(np.zeros((1, search.problem.solution_dim)))
            yield
        finally:
            helper.kill()


def _would_help(search: Search) -> bool:
    """A user's code is never run a second time, since it may have effects of its own."""
    plan, run = search.plan, search.plan.run
    is_ours = run.env in ENVIRONMENTS and plan.algorithm is ALGORITHMS.get(run.algorithm)
    if not is_ours or plan.objects or sources.imports(run):
        return False
    breeds_genomes = search.scheduler.archive.solution_dim == ()
    has_spare_core = getattr(search.problem, "threads", 1) > 1
    return breeds_genomes and has_spare_core and not mutate_batch.is_cached()


def rehearse(path: Path) -> None:
    """Takes the run's algorithm through two generations, with made-up results. Writes nothing."""
    run = RunFolder(path).settings.model_copy(update={"start_from": None})
    plan, rng = Plan(run, ALGORITHMS[run.algorithm]), np.random.default_rng(0)
    problem = plan.problem()
    scheduler = plan.scheduler(problem)
    fields = {
        "objective": ((), float),
        "measures": ((problem.measure_dim,), float),
        "assessments": ((len(problem.targets),), float),
        "solved": ((len(problem.targets),), bool),
        **problem.optional_fields,
    }
    for _ in range(2):
        count = len(scheduler.ask())
        results = {
            name: rng.random((count, *np.empty(shape).shape)).astype(dtype)
            for name, (shape, dtype) in fields.items()
            if name in scheduler.archive.field_list
        }
        scheduler.tell(**results)


if __name__ == "__main__":
    rehearse(Path(sys.argv[1]))
