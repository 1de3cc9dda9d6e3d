"""`Algorithm`: a named way to build a scheduler, with its settings."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
lazy from ribs.schedulers import Scheduler

from shine_envs.checks import unknown
from shine_qd.algorithms.settings import Settings
from shine_qd.problems.base import Problem

# An alias is not evaluated until it is needed, so listing the algorithms does not import pyribs.
type Build = Callable[[Setup], Scheduler]

# The settings of an environment's networks, beside those that start with "neat.".
NETWORK_SETTINGS = ("hidden", "neat_config")


class Setup(NamedTuple):
    """What an algorithm is built from.

    Attributes:
        problem: What is searched.
        population: How many solutions the scheduler must ask for in each generation.
        settings: The algorithm's settings, with the defaults filled in.
        ranges: A (low, high) pair for each measure, or None if they are not known.
        seeds: The run's source of seeds.
    """

    problem: Problem
    population: int
    settings: Mapping[str, Any]
    ranges: Sequence[tuple[float, float]] | None
    seeds: np.random.SeedSequence

    @property
    def evaluator(self) -> Problem:
        """Another name for `problem`."""
        return self.problem

    def seed(self) -> int:
        """A new seed for each call."""
        return int(self.seeds.spawn(1)[0].generate_state(1)[0])


@dataclass(frozen=True)
class Algorithm:
    """A row of the table of algorithms, or a user's own.

    Attributes:
        name: What runs and reports call it.
        build: Makes a scheduler that asks for `setup.population` solutions in each generation.
            An archive with a field `assessments` gets them.
        settings: The default of each setting.
        about: One line for `shine list`.
        model: If given, it checks the settings' types, and knows which would do nothing.
        population: If given, its default population, in place of the problem's.
    """

    name: str
    build: Build
    settings: Mapping[str, Any] = field(default_factory=dict)
    about: str = ""
    model: type[Settings] | None = None
    population: int | None = None

    @classmethod
    def typed(cls, name: str, builder: str, defaults: Settings, about: str) -> Self:
        """An algorithm whose settings are a model.

        Args:
            name: What runs and reports call it.
            builder: "module:function". The function takes a `Setup` and the checked model, and is
                imported only when it is needed.
            defaults: The model, with this algorithm's defaults.
            about: One line for `shine list`.
        """
        model = type(defaults)
        settings = defaults.model_dump(mode="json", by_alias=True)
        return cls(name, _Builder(builder, model), settings, about, model, model.population)

    @property
    def setting_names(self) -> list[str]:
        """The keys of its own settings."""
        return list(self.settings)

    def checked(
        self, given: Mapping[str, Any], problem: Problem, *, stored: bool = False
    ) -> dict[str, Any]:
        """All of this algorithm's settings, with the defaults filled in.

        Args:
            given: Some of its settings. `hidden`, `neat_config` and `neat.KEY` may be among them:
                they are refused if they would do nothing, and are left out of the result.
            problem: What it will search.
            stored: Whether `given` comes from a run folder. That holds every default, so none is
                refused for doing nothing.

        Raises:
            ValueError: If a setting is unknown, has a wrong value, or would do nothing.
        """
        for key in given:
            if key not in self.settings and not is_for_networks(key):
                raise ValueError(unknown(f"setting of {self.name}", key, self.setting_names))
        values = {key: given.get(key, default) for key, default in self.settings.items()}
        if self.model is not None:
            values |= self.model.among(values, self.name).model_dump(mode="json", by_alias=True)
        if not stored:
            for key in given:
                if reason := self._why_idle(key, values, problem):
                    raise ValueError(f"{self.name}: {key} would do nothing, because {reason}.")
        return values

    def applies(self, key: str, given: Mapping[str, Any], problem: Problem) -> bool:
        """Whether a setting would do anything beside the given ones.

        Args:
            key: A setting's name. The answer is False for any but this algorithm's own, `hidden`,
                `neat_config` and `neat.KEY`.
            given: The other settings. Those that are not this algorithm's are passed over.
            problem: What it will search.

        Raises:
            ValueError: If one of this algorithm's settings has a wrong value in `given`.
        """
        is_known = key in self.settings or is_for_networks(key)
        return is_known and self._why_idle(key, {**self.settings, **given}, problem) is None

    def _why_idle(self, key: str, values: Mapping[str, Any], problem: Problem) -> str | None:
        if key not in self.settings and problem.neat_config is None:
            return f"{problem.name} has no networks"
        if self.model is None or (key == "neat.pop_size" and self.population is None):
            return None  # pop_size is the default population, of vectors too.
        idle = self.model.among(values, self.name).idle(problem)
        return idle.get(key) or (idle.get("neat.*") if key.startswith("neat.") else None)


@dataclass(frozen=True)
class _Builder:
    function: str
    model: type[Settings]

    def __call__(self, setup: Setup) -> Scheduler:
        return pkgutil.resolve_name(self.function)(setup, self.model.among(setup.settings, ""))


def is_for_networks(key: str) -> bool:
    return key in NETWORK_SETTINGS or str(key).startswith("neat.")
