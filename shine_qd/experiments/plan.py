"""`Plan`: everything that fixes a run's result, and the way from there to a scheduler."""

import functools
import inspect
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from ribs.schedulers import Scheduler

from shine_envs.behaviour import Descriptor
from shine_envs.checks import bounds, look_up, unknown
from shine_qd.algorithms.algorithm import NETWORK_SETTINGS, Algorithm, Setup
from shine_qd.algorithms.defaults import default_algorithm, default_population
from shine_qd.algorithms.table import ALGORITHMS
from shine_qd.experiments import sources
from shine_qd.experiments.settings import (
    COMMON_SETTINGS,
    ENVIRONMENT_SETTINGS,
    Facts,
    Ranges,
    RunSettings,
    Space,
    flattened,
    is_common,
)
from shine_qd.experiments.starting import StartFrom, begin_from, checksum, packed_start
from shine_qd.experiments.summary import cells_for
from shine_qd.problems.base import Problem


@dataclass(frozen=True)
class Plan:
    """A run's settings, and the Python objects that they can only name.

    Attributes:
        objects: The `problem`, `descriptor`, `objective` and `reporting` that were given as such.
        start: The packed solutions that the run begins from.
        reason: Why this algorithm was chosen, if the user named none.
        registration: For worker processes, which have not registered a user's environment.
    """

    run: RunSettings
    algorithm: Algorithm
    objects: Mapping[str, Any] = field(default_factory=dict)
    start: Mapping[str, np.ndarray] | None = None
    reason: str | None = None
    registration: EnvSpec | None = None

    def with_(self, **changes: object) -> Plan:
        """The plan with other values for some fields of its `RunSettings`."""
        return replace(self, run=RunSettings.parse(self.run.model_dump() | changes, ""))

    def problem(self, threads: int | None = 1) -> Problem:
        sources.register(self.registration)
        return sources.stored_problem(self.run, self.objects, threads)

    def scheduler(self, problem: Problem) -> Scheduler:
        run, algorithm = self.run, self.algorithm
        own = {key: run.settings[key] for key in algorithm.setting_names if key in run.settings}
        settings = run.settings | algorithm.checked(own, problem, stored=True)
        seeds = np.random.SeedSequence(run.seed)
        setup = Setup(problem, run.population, settings, _ranges(problem, settings), seeds)
        try:
            return algorithm.build(setup)
        except ValueError as error:
            raise ValueError(f"{run.algorithm} on {run.env}: {error}") from error

    def facts(self, problem: Problem) -> Facts:
        settings = self.run.settings
        searching = reporting = _space(problem.descriptor, _ranges(problem, settings))
        if problem.reporting is not None:
            own = problem.reporting.ranges
            ranges = _given_ranges(settings, "reporting_ranges", len(own) if own else None)
            reporting = _space(problem.reporting, ranges or own)
        return Facts(
            targets=list(problem.targets),
            is_noisy=bool(problem.is_noisy),
            episodes=problem.episodes,
            goal=problem.goal,
            searching=searching,
            reporting=reporting,
        )


def _given_ranges(settings: Mapping[str, Any], key: str, count: int | None) -> Ranges | None:
    if settings.get(key) is None:
        return None
    ranges = [(low, high) for low, high in bounds(settings[key]).tolist()]
    if count not in (None, len(ranges)):
        raise ValueError(f"{key} needs a pair for each of {count} measures.")
    return ranges


def _ranges(problem: Problem, settings: Mapping[str, Any]) -> Any:
    if settings.get("ranges") is None:
        return problem.ranges
    return _given_ranges(settings, "ranges", problem.measure_dim)


def _space(descriptor: Descriptor, ranges: Any) -> Space:
    return Space(
        name=descriptor.name or _identity(descriptor.function),
        ranges=ranges,
        labels=list(descriptor.labels),
        is_place=descriptor.is_place,
    )


def _identity(function: object) -> str:
    """A user's function by name, with a checksum that tells apart two lambdas or two closures."""
    parts: list[object] = []
    while isinstance(function, functools.partial):
        parts += [*function.args, *function.keywords.items()]
        function = function.func
    if inspect.isfunction(function):
        code = function.__code__
        parts += [code.co_code, code.co_names, *code.co_consts, function.__defaults__]
        parts += inspect.getclosurevars(function).nonlocals.values()
    lasting = [text for text in map(repr, parts) if " at 0x" not in text]
    name = getattr(function, "__qualname__", type(function).__qualname__)
    return f"{name} {zlib.crc32(repr(lasting).encode()):08x}" if function else ""


def _why_idle(
    key: str, env: str | Problem, given: Mapping[str, Any], problem: Problem
) -> str | None:
    """Why one of the common settings would do nothing, whatever the algorithm."""
    if (key in ENVIRONMENT_SETTINGS or key.startswith("neat.")) and not sources.is_environment(env):
        return "it applies only where the problem is given as an environment's id"
    if key in ("reevaluations", "solved_share") and not problem.is_noisy:
        return "the problem has no noise"
    if key == "solved_share" and problem.goal is not None:
        return f"the problem is solved by a mean of {problem.goal:g}"
    if key == "reporting_ranges" and problem.reporting is None:
        return "there is no reporting descriptor"
    if key in ("metrics_grid", "metrics_cells", "qd_offset", "reevaluations"):
        ranges_key = "ranges" if problem.reporting is None else "reporting_ranges"
        if not (problem.reporting or problem).ranges and given.get(ranges_key) is None:
            return f"the measures have no ranges, so set {ranges_key} too"
    return None


def applies(
    key: str, env: str | Problem, algorithm: Algorithm, given: Mapping[str, Any], problem: Problem
) -> bool:
    """Whether a setting would do anything beside the `given` ones. `problem` is `env`, built."""
    if key not in algorithm.setting_names and _why_idle(key, env, given, problem):
        return False
    return algorithm.applies(key, given, problem) if _concerns(algorithm, key) else is_common(key)


def _concerns(algorithm: Algorithm, key: str) -> bool:
    """Whether the algorithm has a say in a setting: one of its own, or one of the networks."""
    return key in (*algorithm.setting_names, *NETWORK_SETTINGS) or key.startswith("neat.")


def _checked_settings(
    env: str | Problem, algorithm: Algorithm, given: Mapping[str, Any], problem: Problem
) -> dict[str, Any]:
    """The given settings, and the algorithm's defaults."""
    own = algorithm.setting_names
    common = {key: value for key, value in given.items() if key not in own}
    for key in common:
        if not is_common(key):
            raise ValueError(unknown(f"setting of {algorithm.name}", key, [*own, *COMMON_SETTINGS]))
    common = {key: value for key, value in common.items() if value is not None}
    for key in common:
        if reason := _why_idle(key, env, given, problem):
            raise ValueError(f"The setting {key} would do nothing, because {reason}.")
    concerning = {key: given[key] for key in given if key in own or key in common}
    concerning = {key: value for key, value in concerning.items() if _concerns(algorithm, key)}
    return algorithm.checked(concerning, problem) | common


def make_plan(
    env: str | Problem,
    algorithm: str | Algorithm | None,
    *,
    seed: int,
    generations: int,
    population: int | None,
    env_args: Mapping[str, Any],
    settings: Mapping[str, Any],
    stop_when_solved: bool,
    start_from: StartFrom | None = None,
    try_out: bool = True,
) -> Plan:
    """Reads the files that the arguments name, which are those of `shine_qd.run`.

    Args:
        try_out: Whether to build the scheduler once, to be sure that a later start will work.

    Raises:
        ValueError: If the run cannot start.
    """
    given, reason = flattened(settings), None
    problem = sources.make_problem(env, env_args, given)
    if algorithm is None:
        algorithm, reason = default_algorithm(problem, given)
    if not isinstance(algorithm, Algorithm):
        algorithm = look_up("algorithm", algorithm, ALGORITHMS)
    checked = _checked_settings(env, algorithm, given, problem)
    start = None if start_from is None else packed_start(start_from, problem)
    values = sources.stored_form(env, env_args, checked, problem) | {
        "algorithm": algorithm.name,
        "seed": seed,
        "generations": generations,
        "population": default_population(problem, algorithm) if population is None else population,
        "stop_when_solved": stop_when_solved,
        "start_from": None if start is None else checksum(start),
    }
    try:
        run = RunSettings.parse(json.loads(json.dumps(values, default=_plain)), "")
    except TypeError as error:
        raise ValueError(f"A run's settings must fit in JSON: {error}") from None
    objects = sources.python_objects(env, given)
    plan = Plan(run, algorithm, objects, start, reason, sources.registration(env))
    if try_out:
        cells_for(run.judging, plan.facts(problem).reporting.ranges)
        begin_from(start, problem, plan.scheduler(problem), run.population)
    return plan


def _plain(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"{value!r} does not.")
    return value.tolist()
