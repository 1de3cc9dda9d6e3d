"""`Search`: a plan's problem and scheduler, taken through one generation at a time."""

import functools
import warnings
from collections.abc import Mapping

import numpy as np
from threadpoolctl import ThreadpoolController

from shine_qd.experiments.champions import Champions, Generation
from shine_qd.experiments.elites import Elites
from shine_qd.experiments.evaluating import checked_evaluation
from shine_qd.experiments.files import FolderError, versions
from shine_qd.experiments.folder import RunFolder
from shine_qd.experiments.lineage import lineage_of
from shine_qd.experiments.plan import Plan
from shine_qd.experiments.record import RESULTS
from shine_qd.experiments.referee import Referee
from shine_qd.experiments.seeds import first_seed
from shine_qd.experiments.starting import begin_from
from shine_qd.experiments.summary import cells_for
from shine_qd.problems.base import Evaluation

_native_threads = functools.cache(ThreadpoolController)


def one_blas_thread() -> ThreadpoolController:
    """BLAS splits its sums by thread count, which would change the course of CMA-ES."""
    return _native_threads().limit(limits=1)


class DivergenceError(FolderError):
    """Today's code does not give the run that a folder holds.

    Attributes:
        cause: What differs, without the advice.
    """

    cause = ""

    @classmethod
    def of(cls, folder: RunFolder, what: str, suspect: str) -> DivergenceError:
        changed = [
            f"{name} was {old} and is {versions().get(name)}"
            for name, old in folder.versions.items()
            if old != versions().get(name)
        ]
        if folder.format == 1:
            changed = ["an earlier release began it, whose algorithms draw other random numbers"]
        why = "; ".join(changed) or f"{suspect}, the settings or the type of CPU has changed"
        error = cls(
            f"{folder.path} cannot go on: {what} ({why}). The folder is unchanged, and can still "
            f"be read. To build on its solutions, begin a new run with --start-from {folder.path}"
        )
        error.cause = f"{what} ({why})"
        return error


def are_same(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> bool:
    """Whether two sets of results differ by no more than another CPU's rounding might."""
    return all(
        name in second
        and first[name].shape == second[name].shape
        and np.allclose(first[name], second[name], rtol=1e-9, atol=1e-12)
        for name in RESULTS
        if name in first
    )


class Search:
    """The state of a run. It writes no file.

    Attributes:
        done: The number of generations so far.
        is_repeatable: False once the problem has given two results under one seed.
        referee, elites: None unless the problem is noisy.

    Raises:
        ValueError: If the plan cannot be carried out.
    """

    def __init__(self, plan: Plan, threads: int | None = 1) -> None:
        self.plan, run = plan, plan.run
        self.problem = problem = plan.problem(threads)
        self.facts = facts = plan.facts(problem)
        with one_blas_thread():
            self.cells = cells_for(run.judging, facts.reporting.ranges)
            self.scheduler = scheduler = plan.scheduler(problem)
            self._seeding = begin_from(plan.start, problem, scheduler, run.population)
        self.lineage, self.champions = lineage_of(scheduler), Champions(len(problem.targets))
        self.referee = Referee(problem, run, scheduler, self.lineage) if facts.is_noisy else None
        self.elites = None
        if facts.is_noisy and self.cells is not None and run.judging.reevaluations:
            self.elites = Elites(self.cells, problem)
        self.done = 0
        self._first_seed, self._population = first_seed(run.seed), 0
        self._wanted = list(scheduler.archive.field_list)
        self._optional = [name for name in problem.optional_fields if name in self._wanted]
        spaces = {"measures": facts.searching, "reported": facts.reporting}
        self._widths = {name: len(space.ranges) for name, space in spaces.items() if space.ranges}
        self.is_repeatable = True

    @property
    def solved_at(self) -> list[int]:
        """For each target, the generation in which it was solved, or 0."""
        return (self.referee or self.champions).solved_at

    @property
    def is_over(self) -> bool:
        run = self.plan.run
        return self.done >= run.generations or (run.stop_when_solved and all(self.solved_at))

    def ask(self) -> tuple[np.ndarray, np.ndarray]:
        """The next batch, and its parents' numbers."""
        is_seeding = self.done < len(self._seeding)
        solutions = self._seeding[self.done] if is_seeding else self.scheduler.ask()
        self._population = self._population or len(solutions)
        if len(solutions) != self._population or not len(solutions):
            raise ValueError(
                f"{self.plan.run.algorithm} asked for {len(solutions)} solutions in generation "
                f"{self.done + 1}. It must ask for the population's size each time."
            )
        return solutions, self.lineage.parents(solutions, self.done * len(solutions))

    def evaluate(self, solutions: np.ndarray) -> Evaluation:
        seed = self._first_seed + self.done
        return checked_evaluation(self.problem, solutions, seed, self._optional, self._widths)

    def tell(self, solutions: np.ndarray, evaluation: Evaluation) -> None:
        generation = Generation(self.done + 1, self._first_seed + self.done, solutions, evaluation)
        if not self.done:
            spaces = evaluation.keys() & {"measures", "reported"}
            self._widths = {name: evaluation[name].shape[1] for name in spaces}
        self.champions.update(generation)
        fields = {name: evaluation[name] for name in self._wanted if name in evaluation}
        if self.done < len(self._seeding):
            for archive in dict.fromkeys([self.scheduler.archive, self.scheduler.result_archive]):
                archive.add(solution=solutions, **fields)
        else:
            self.scheduler.tell(**fields)
        self.done += 1
        if self.elites is not None:
            self.elites.update(generation)
        if self.referee is not None:
            self.referee.update(generation)

    def replay(self, folder: RunFolder, row: np.void, is_checked: bool) -> None:
        """Takes the next generation's results from its row of the record.

        Args:
            is_checked: Whether to evaluate it again too, which shows a change in the problem.

        Raises:
            DivergenceError: If the solutions, or the results, are not the recorded ones.
        """
        solutions, _ = self.ask()
        if self.problem.digest(solutions) != row["digest"]:
            what = f"in generation {self.done + 1} the algorithm asks for other solutions"
            raise DivergenceError.of(folder, what, "its code")
        names = row.dtype.names or ()
        evaluation = {name: np.array(row[name]) for name in RESULTS if name in names}
        if self._optional or (is_checked and self.is_repeatable):
            fresh = self.evaluate(solutions)
            if not are_same(fresh, evaluation) and self._repeats(solutions, fresh):
                what = f"the solutions of generation {self.done + 1} get other results than before"
                raise DivergenceError.of(folder, what, "the code of the problem or a descriptor")
            evaluation = fresh | evaluation
        self.tell(solutions, evaluation)

    def _repeats(self, solutions: np.ndarray, evaluation: Evaluation) -> bool:
        """A problem that ignores its seed never gives the recorded results, changed or not."""
        if self.is_repeatable and not are_same(self.evaluate(solutions), evaluation):
            self.is_repeatable = False
            warnings.warn(
                f"{self.problem.name} gives different results under one seed, so its runs cannot "
                "be repeated, and a change in its code cannot be noticed.",
                stacklevel=2,
            )
        return self.is_repeatable
