"""Where a study's runs are carried out: in local processes, or on a Dask cluster."""

import functools
import os
import uuid
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import cast

import loky

from shine_qd.experiments.files import locked
from shine_qd.studies import jobs
from shine_qd.studies.jobs import Job
from shine_qd.studies.lifeline import serve

# A Dask worker sends its record home about this often, which bounds what its loss can cost.
SEGMENT_SECONDS = 15.0
_ONE_THREAD = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",  # Apple's Accelerate, which threadpoolctl cannot limit.
}


class Processes(AbstractContextManager["Processes"]):
    """Workers write straight to the run folders."""

    def __init__(self, workers: int) -> None:
        self.slots = workers
        self._pool = self._new_pool()

    def _new_pool(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            self.slots, initializer=serve, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    def submit(self, job: Job, path: Path) -> Future:
        try:
            return self._pool.submit(jobs.carry_out, job, path)
        except BrokenExecutor:
            self._pool = self._new_pool()
            return self._pool.submit(jobs.carry_out, job, path)

    def collect(self, path: Path, future: Future) -> None:
        """Raises what the job raised, or `BrokenExecutor` if a worker died."""
        future.result()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._pool.shutdown(kill_workers=error_type is not None)


class Cluster(AbstractContextManager["Cluster"]):
    """No file system is shared: a run's files go out with each segment of it, and come back.

    Args:
        address: Of a Dask scheduler.
        modules: The user's. Each that is a single file is sent to the workers, present and future,
            in place of any copy that they have imported before.
    """

    def __init__(self, address: str, modules: Iterable[ModuleType]) -> None:
        try:
            import distributed
        except ImportError:
            raise ValueError(
                "--cluster needs Dask: install shine-qd with its [dask] extra."
            ) from None
        self._client = distributed.Client(address, set_as_default=False)
        self._killed = distributed.KilledWorker
        self._uploads = [module for module in modules if not module.__package__]

    def __enter__(self) -> Cluster:
        from distributed import UploadFile

        for module in self._uploads:
            upload = UploadFile(str(module.__file__))
            self._client.register_plugin(upload, f"shine-{module.__name__}")
        return self

    @property
    def slots(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, job: Job, path: Path) -> Future:
        # As a partial, so that Dask does not look for its own keys among the arguments.
        task = functools.partial(jobs.carry_out_remotely, job, jobs.packed(path), SEGMENT_SECONDS)
        # Dask's futures have the same methods as the standard library's.
        return cast(Future, self._client.submit(task, key=f"shine-{uuid.uuid4()}"))

    def collect(self, path: Path, future: Future) -> None:
        """Stores the job's files, or raises as `Processes.collect` does."""
        try:
            contents = future.result()
        except self._killed as error:
            raise BrokenExecutor from error
        if contents is not None:
            with locked(path, jobs.LOCK_PATIENCE):
                jobs.unpack(contents, path)

    def __exit__(self, *_: object) -> None:
        self._client.close()
