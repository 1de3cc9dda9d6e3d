"""Behaviour descriptors, and the wrapper that reports them at the end of an episode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import bounds, look_up


class Outcome(NamedTuple):
    """How a batch of n episodes went."""

    objective: np.ndarray  # (n,)
    measures: np.ndarray  # (n, measures)
    assessments: np.ndarray  # (n, targets): one score for each exit or gate
    solved: np.ndarray  # (n, targets), bool


@dataclass
class Trajectory:
    """One episode. `observations` and `infos` start with those of the reset."""

    observations: list[Any]
    infos: list[dict[str, Any]]
    actions: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Descriptor:
    """A way to sum up a behaviour in a few numbers, the measures.

    Attributes:
        function: Takes a `Trajectory` and returns the measures. None in a domain's own
            descriptors, which its simulator computes.
        ranges: A (low, high) pair for each measure, if they are known.
        metric: The distance between two behaviours.
        labels: What plots call the measures.
    """

    function: Callable[[Trajectory], ArrayLike] | None = None
    ranges: Sequence[tuple[float, float]] | None = None
    metric: Literal["euclidean", "hamming"] = "euclidean"
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        look_up("metric", self.metric, dict.fromkeys(["euclidean", "hamming"]))
        if self.ranges is not None:
            object.__setattr__(self, "ranges", [tuple(r) for r in bounds(self.ranges).tolist()])

    def measure(self, trajectory: Trajectory) -> np.ndarray:
        assert self.function is not None
        measures = np.atleast_1d(np.array(self.function(trajectory), dtype=float))
        expected = (len(self.ranges or measures),)
        if measures.shape != expected:
            raise ValueError(
                f"The descriptor gave measures of shape {measures.shape}, not {expected}."
            )
        if not np.isfinite(measures).all():
            raise ValueError(f"The descriptor gave measures that are NaN or infinite: {measures}.")
        return measures


DescriptorLike = str | Descriptor | Callable[[Trajectory], ArrayLike] | None


def descriptors_of(env: gym.Env) -> dict[str, Descriptor]:
    """The named trajectory descriptors of any environment; the first is its default."""
    space = env.observation_space
    flat = gym.spaces.flatten_space(space)
    ranges = None
    if isinstance(flat, gym.spaces.Box):
        # Some environments write "unbounded" as the largest float.
        is_bounded = np.abs([flat.low, flat.high]).max() < 1e30 and (flat.low < flat.high).all()
        ranges = list(zip(flat.low, flat.high, strict=True)) if is_bounded else None

    def final(trajectory: Trajectory) -> Any:
        return gym.spaces.flatten(space, trajectory.observations[-1])

    def mean(trajectory: Trajectory) -> Any:
        rows = np.array([gym.spaces.flatten(space, seen) for seen in trajectory.observations])
        return rows.mean(axis=0)

    own = env.unwrapped.descriptors if hasattr(env.unwrapped, "outcome_info") else {}  # type: ignore[attr-defined]
    return own | {
        "final-observation": Descriptor(final, ranges),
        "mean-observation": Descriptor(mean, ranges),
    }


class BehaviourDescriptor(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds `measures`, `objective`, `assessments` and `solved` to the info of the last step.

    Args:
        env: Any Gymnasium environment. Outside this package's domains the objective is the sum of
            the rewards, and `solved` says whether it reached the spec's `reward_threshold`.
        descriptor: None for the environment's default, a descriptor's name, a function of a
            `Trajectory`, or a `Descriptor`.
    """

    def __init__(self, env: gym.Env, descriptor: DescriptorLike = None) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, descriptor=descriptor)
        gym.Wrapper.__init__(self, env)
        self._name = None
        if descriptor is None or isinstance(descriptor, str):
            named = descriptors_of(env)
            name = next(iter(named)) if descriptor is None else descriptor
            self.descriptor = look_up("descriptor", name, named)
            self._name = None if self.descriptor.function else name
        else:
            is_whole = isinstance(descriptor, Descriptor)
            self.descriptor = descriptor if is_whole else Descriptor(descriptor)  # type: ignore[assignment, arg-type]
            if not callable(self.descriptor.function):
                raise ValueError(f"A descriptor is a name or a function, not {descriptor!r}.")
        self._trajectory = Trajectory([], [])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._trajectory = Trajectory([_snapshot(observation)], [info])
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._name is None:
            self._trajectory.observations.append(_snapshot(observation))
            self._trajectory.infos.append(info)
            self._trajectory.actions.append(_snapshot(action))
            self._trajectory.rewards.append(float(reward))
        if terminated or truncated:
            info = info | self._report()
        return observation, reward, terminated, truncated, info

    def _report(self) -> dict[str, Any]:
        env: Any = self.unwrapped
        if hasattr(env, "outcome_info"):
            report = env.outcome_info(self._name)
        else:
            total = sum(self._trajectory.rewards)
            goal = env.spec.reward_threshold if env.spec else None
            solved = np.array([goal is not None and total >= goal])
            report = {"objective": total, "assessments": np.array([total]), "solved": solved}
        if self._name is None:
            report["measures"] = self.descriptor.measure(self._trajectory)
        return report


def _snapshot(value: Any) -> Any:
    """Environments and policies may reuse their arrays."""
    return value.copy() if isinstance(value, np.ndarray) else value
